// The review queue.

import { causeOf } from "../advice.js";
import { badge } from "../answer.js";
import { announce, empty, facts, fill, h, prose } from "../dom.js";
import { moment, text } from "../format.js";
import { button, field, needed, pager, select, textInput, validate } from "../forms.js";
import { Slot } from "../slot.js";
import { findingView } from "./receipt.js";

export const title = "Review queue";
export const summary =
  "What rulesets left to a person. A ruling is final: it erases the item's input, and executes nothing.";

const STATUSES = ["pending", "approved", "rejected", "expired"];

export function create() {
  const status = select([...STATUSES.map((name) => [name, name]), ["", "all"]], { onchange: () => list([]) });
  const reviewer = textInput({ required: true, maxlength: 200, autocomplete: "name" });
  const signature = field(
    "Your name",
    reviewer,
    null,
    needed("Write your name. It is kept with the ruling."),
  );
  const slot = new Slot();
  const notes = new Map();

  /** `trail` has the last item of each earlier page. Positions would shift as items are ruled on. */
  function list(trail) {
    const body = { status: status.value || null, after: trail.at(-1)?.id, offset: trail.at(-1)?.passed ?? 0 };
    slot.load(
      (call) => call("page/reviews", body),
      (page) => {
        const none = body.status ? `There are no ${body.status} items` : "There are no items";
        const advice = "To try the queue, run `synapse-decisions patterns run durable-review --queue`.";
        const turn = (passed) =>
          list(passed > page.offset ? [...trail, { id: page.items.at(-1).id, passed }] : trail.slice(0, -1));
        const cards = page.items.map((item) => card(item, { reviewer, signature, notes }));
        return [
          cards.length ? cards : empty(trail.length ? "There are no more" : none, advice),
          pager(page, turn),
        ];
      },
    );
  }

  const controls = h("div", { class: "fields narrow" }, field("Status", status), signature);
  return { element: [controls, slot.element], enter: () => list([]) };
}

/** `notes` holds what was typed for each item, so that it outlasts the list. */
function card(item, { reviewer, signature, notes }) {
  const element = h("article", {
    class: "card stack",
    tabindex: -1,
    "aria-label": `Item ${item.id.slice(0, 12)}`,
  });
  const note = textInput({
    maxlength: 4000,
    value: notes.get(item.id),
    oninput: () => notes.set(item.id, note.value),
  });
  const progress = new Slot();

  function rule(ruling) {
    if (progress.element.ariaBusy || !validate(signature)) return;
    const body = {
      item: item.id,
      ruling,
      reviewer: reviewer.value,
      note: note.value.trim() ? note.value : null,
    };
    progress.send(
      (call) => call("page/reviews/resolve", body),
      (resolved) => {
        const hadFocus = element.contains(document.activeElement);
        const late = `It was already ${resolved.status}, so your ruling was not recorded.`;
        const notice = h("p", { class: "notice", "data-tone": "unsure", role: "alert" }, late);
        fill(element, itemView(resolved), resolved.is_earlier && notice);
        if (hadFocus) element.focus();
        announce(`The item is ${resolved.status}. Nothing was executed.`);
        notes.delete(item.id);
      },
    );
  }

  const controls = h(
    "div",
    { class: "ruling" },
    field("Note (optional, and kept for good)", note),
    h(
      "div",
      { class: "row" },
      button("Approve", () => rule("approve"), { "data-tone": "good" }),
      button("Reject", () => rule("reject"), { "data-tone": "bad" }),
    ),
  );
  return fill(element, itemView(item), item.status === "pending" && [controls, progress.element]);
}

function itemView({ id, status, created_at, expires_at, case: about, input, resolution, effect }) {
  const isArgument = ([pointer]) => about.arguments.includes(pointer);
  const shown = ([pointer, value]) =>
    h(
      "div",
      { class: "stack tight" },
      h("h3", {}, pointer),
      h("blockquote", { class: "source", dir: "auto" }, value),
    );
  const parts = Object.entries(input ?? {});
  const given = parts.filter((part) => !isArgument(part)).map(shown);
  const argued = parts.filter(isArgument).map(shown);
  const action =
    argued.length > 0 &&
    h(
      "section",
      { class: "action stack tight", "aria-label": "Arguments" },
      h("strong", {}, `Approving lets ${about.action ?? "the action"} run with`),
      argued,
    );
  const details = facts([
    ["reason", [h("strong", {}, about.reason), about.detail && [". ", prose(causeOf(about))]]],
    ["action", about.action],
    ["selected", about.selected === null ? null : text(about.selected)],
    ["expires", expires_at && moment(expires_at)],
    ["reviewer", resolution && `${resolution.reviewer}, ${moment(resolution.at)}`],
    ["note", resolution?.note],
    ["effect", effect?.status],
  ]);
  const findings = Object.entries(about.evaluations).map(([alias, finding]) =>
    findingView(alias, finding, about.questions[alias]),
  );
  return [
    h(
      "header",
      {},
      h("div", { class: "row spread" }, h("h2", {}, about.subject), badge(status)),
      h("small", {}, `${about.ruleset} · ${moment(created_at)} · ${id.slice(0, 12)}`),
    ),
    h(
      "div",
      { class: "halves" },
      h("div", { class: "stack" }, given, action, details),
      h("div", { class: "stack" }, findings),
    ),
  ];
}
