// The pattern packs: choosing one, and running it.

import { badge } from "../answer.js";
import { empty, facts, fill, fold, h, json, table } from "../dom.js";
import { drafts } from "../drafts.js";
import { text } from "../format.js";
import { field, form, needed, select, submitRow, textArea } from "../forms.js";
import { Outcome } from "../outcome.js";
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
  const input = textArea(9, { class: "code" });
  const inputField = field("Input", input, " ", needed("Write the input as JSON, as the fixtures do."));
  const original = () => JSON.stringify(pack.fixtures[fixture.selectedIndex].input, null, 2);
  const unrun = () => empty("Not run yet", "Run the fixture to see its route, and what decided it.");
  const result = new Outcome("Route", unrun(), () => [fixture.value, model.value, input.value]);
  let editedOn = "";
  const draft = drafts(
    () => input.value,
    (typed) => {
      input.value = typed;
      if (typed !== original()) model.value ||= editedOn;
      describe();
    },
  );

  function describe() {
    editedOn = model.value || editedOn;
    input.readOnly = !model.value;
    const hint = model.value
      ? "Edit it to try your own."
      : "A recording holds synthetic answers to this input alone.";
    const { subject } = pack.fixtures[fixture.selectedIndex];
    fill(inputField.lastChild, hint, subject && ` The fixture's subject is ${text(subject)}.`);
  }

  function reset(event) {
    if (event?.target !== model || !model.value) draft.replace(original());
    describe();
    result.clear(unrun());
  }

  function run() {
    const chosen = input.value === original() ? { fixture: fixture.value } : { input: input.value };
    const body = { pack: pack.id, model: model.value || null, ...chosen };
    result.send(
      "Running.",
      (call) => call("page/patterns/run", body),
      (reply) => receiptView(reply, pack),
    );
  }

  reset();
  const inputs = form(
    run,
    h("div", { class: "fields wide" }, field("Fixture", fixture), field("Answers from", model)),
    inputField,
    h("div", { class: "row spread" }, submitRow("Run"), draft.element),
  );
  return [h("div", { class: "halves" }, result.watch(inputs), result.element), about(pack)];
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
