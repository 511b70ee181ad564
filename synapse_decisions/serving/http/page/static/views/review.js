// The review queue.

import { badge } from "../answer.js";
import { announce, empty, facts, fill, h, prose } from "../dom.js";
import { moment, text } from "../format.js";
import { button, field, pager, select, textInput } from "../forms.js";
import { Slot } from "../slot.js";
import { findingView } from "./receipt.js";

export const title = "Review queue";
export const summary =
  "What rulesets left to a person. A ruling is final: it erases the item's input, and executes nothing.";

const STATUSES = ["pending", "approved", "rejected", "expired"];

export function create() {
  const status = select([...STATUSES.map((name) => [name, name]), ["", "all"]], { onchange: () => list(0) });
  const reviewer = textInput({ required: true, maxlength: 200, autocomplete: "name" });
  const slot = new Slot();

  function list(offset) {
    const body = { status: status.value || null, offset };
    slot.load(
      (call) => call("page/reviews", body),
      (page) => {
        const none = body.status ? `There are no ${body.status} items` : "There are no items";
        const advice = "To try the queue, run `synapse-decisions patterns run durable-review --queue`.";
        if (!page.items.length)
          return [empty(offset ? "There are no more" : none, advice), pager(page, list)];
        // Items that were ruled on have left the pending list, and moved the later ones up.
        let gone = 0;
        const cards = page.items.map((item) => card(item, reviewer, () => gone++));
        return [cards, pager(page, (to) => list(to > offset && body.status === "pending" ? to - gone : to))];
      },
    );
  }

  const controls = h(
    "div",
    { class: "fields narrow" },
    field("Status", status),
    field("Your name", reviewer),
  );
  return { element: [controls, slot.element], enter: () => list(0) };
}

function card(item, reviewer, ruled) {
  const element = h("article", {
    class: "card stack",
    tabindex: -1,
    "aria-label": `Item ${item.id.slice(0, 12)}`,
  });
  const note = textInput({ maxlength: 4000 });
  const progress = new Slot();

  function rule(ruling) {
    if (progress.element.ariaBusy || !reviewer.reportValidity()) return;
    const body = {
      item: item.id,
      ruling,
      reviewer: reviewer.value,
      note: note.value.trim() ? note.value : null,
    };
    progress.load(
      (call) => call("page/reviews/resolve", body),
      (resolved) => {
        const hadFocus = element.contains(document.activeElement);
        fill(element, itemView(resolved));
        if (hadFocus) element.focus();
        announce(`The item is ${resolved.status}. Nothing was executed.`);
        ruled();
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
  const given = Object.entries(input ?? {}).map(([pointer, value]) =>
    h(
      "div",
      { class: "stack tight" },
      h("h3", {}, pointer),
      h("blockquote", { class: "source", dir: "auto" }, value),
    ),
  );
  const details = facts([
    ["reason", [h("strong", {}, about.reason), about.detail && [". ", prose(about.detail)]]],
    ["action", about.action],
    ["selected", about.selected === null ? null : text(about.selected)],
    ["expires", expires_at && moment(expires_at)],
    ["reviewer", resolution && `${resolution.reviewer}, ${moment(resolution.at)}`],
    ["note", resolution?.note],
    ["effect", effect?.status],
  ]);
  const findings = Object.entries(about.evaluations).map(([alias, finding]) => findingView(alias, finding));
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
      h("div", { class: "stack" }, given, details),
      h("div", { class: "stack" }, findings),
    ),
  ];
}
