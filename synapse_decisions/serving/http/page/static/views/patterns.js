// The pattern packs: choosing one, and running it.

import { badge } from "../answer.js";
import { announce, empty, facts, fill, fold, h, json, reveal, table } from "../dom.js";
import { text } from "../format.js";
import { field, form, select, submitRow, textArea } from "../forms.js";
import { Slot } from "../slot.js";
import { receiptView } from "./receipt.js";

export const title = "Patterns";
export const summary =
  "Worked rulesets. The model answers, the rules propose a route, and gates can only make it stricter.";

export function create() {
  const slot = new Slot();
  let shown;

  function enter(name) {
    if (name && name === shown) return;
    shown = undefined;
    const request = (call) =>
      Promise.all([call("page/patterns", {}), name && call("page/patterns/show", { pack: name })]);
    slot.load(request, ([{ packs, models }, pack]) => {
      shown = name;
      return pack ? packView(pack, models) : h("ul", { class: "tiles" }, packs.map(tile));
    });
  }

  return { element: slot.element, enter };
}

function tags({ primitive, status }) {
  return h("span", { class: "row" }, badge(primitive), status !== "stable" && badge(status, "none"));
}

function tile(pack) {
  const content = [h("strong", {}, pack.id), h("span", { class: "muted" }, pack.description), tags(pack)];
  return h("li", {}, h("a", { class: "card", href: `#patterns/${pack.id}` }, content));
}

function packView(pack, models) {
  return [
    h("a", { href: "#patterns" }, "← All patterns"),
    h(
      "div",
      {},
      h("div", { class: "row" }, h("h2", {}, pack.id), tags(pack)),
      h("p", { class: "muted" }, pack.description),
    ),
    pack.fixtures ? trial(pack, models) : empty("This pack is unavailable", "It can be read, but not run."),
  ];
}

function trial(pack, models) {
  const fixture = select(
    pack.fixtures.map(({ id, kind }) => [id, `${id} (${kind})`]),
    { onchange: reset },
  );
  const model = select([["", "The recording"], ...models.map((name) => [name, `The model: ${name}`])], {
    onchange: reset,
  });
  const input = textArea(9, { class: "code", required: true });
  const inputField = field("Input", input, " ");
  const result = new Slot();
  const original = () => JSON.stringify(pack.fixtures[fixture.selectedIndex].input, null, 2);

  function reset(event) {
    if (event?.target !== model || !model.value) input.value = original();
    input.readOnly = !model.value;
    const hint = model.value
      ? "Edit it to try your own."
      : "A recording holds synthetic answers to this input alone.";
    const { subject } = pack.fixtures[fixture.selectedIndex];
    fill(inputField.lastChild, hint, subject && ` The fixture's subject is ${text(subject)}.`);
    result.show(empty("Not run yet", "Run the fixture to see its route, and what decided it."));
  }

  function run() {
    const chosen = input.value === original() ? { fixture: fixture.value } : { input: input.value };
    const body = { pack: pack.id, model: model.value || null, ...chosen };
    announce("Running.");
    reveal(output);
    result.load(
      (call) => call("page/patterns/run", body),
      (reply) => receiptView(reply, pack),
    );
  }

  reset();
  const inputs = form(
    run,
    h("div", { class: "fields wide" }, field("Fixture", fixture), field("Answers from", model)),
    inputField,
    submitRow("Run"),
  );
  const output = h("section", { class: "card", "aria-label": "Route" }, result.element);
  return [h("div", { class: "halves" }, inputs, output), about(pack)];
}

function about(pack) {
  const conditions = (when) =>
    Object.entries(when).map(([alias, wanted]) => `${alias} is ${[wanted].flat().map(text).join(" or ")}`);
  const rule = ({ when, route, reason }) => [conditions(when).join(", and "), badge(route), reason];
  const limits = [
    ...pack.limitations.map((limitation) => ["limitation", limitation]),
    ["candidates", pack.candidate_policy],
    ["on failure", pack.failure_path],
    ["rollback", pack.rollback],
  ];
  return h(
    "div",
    { class: "stack tight" },
    fold("Rules", () => table(["When", "Route", "Reason"], pack.rules.map(rule))),
    pack.gates.length > 0 && fold("Gates", () => json(pack.gates)),
    fold("Questions", () => json(pack.questions)),
    fold("Limits", () => facts(limits)),
  );
}
