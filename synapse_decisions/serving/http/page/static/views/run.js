// One stored run: its tallies and rows, which the server judges again whenever the policy changes.

import { badge, toneOf } from "../answer.js";
import { announce, fill, h, prose } from "../dom.js";
import { save } from "../files.js";
import { count, moment, plural } from "../format.js";
import { button, field, select } from "../forms.js";
import { Slot } from "../slot.js";
import { policyEditor } from "./policy.js";
import { rowsView } from "./rows.js";

const FORMATS = ["csv", "jsonl"];

/** `tuned` holds the rules that were tried on this run, so that they outlast the view. */
export function runView(first, tuned) {
  const { run, questions } = first;
  const filter = (tally) =>
    select([["", "Any"], ...Object.keys(tally).map((name) => [name, name])], { onchange: () => go(0) });
  const [verdict, status] = [filter(first.summary.verdicts), filter(first.summary.statuses)];
  const editor = policyEditor(questions, tuned, () => go(0));
  const [heading, problems] = [h("div"), h("div", { class: "stack tight" })];
  const tallies = h("div", { class: "stack tight" });
  const rows = new Slot(rowsView(first, go));
  const savings = Object.fromEntries(FORMATS.map((format) => [format, new Slot()]));
  const refresher = button("Refresh", () => go(shown.offset));
  const downloaders = FORMATS.map((format) =>
    button(`Download ${format.toUpperCase()}`, () => download(format)),
  );
  const shown = { offset: 0 };

  /** The heading, the problems and the tallies come from one reply, as the rows beside them do. */
  function showSummary(reply, policy) {
    const { summary, state } = reply;
    const isFinished = state === "finished";
    const size = plural(summary.rows, "row") + (isFinished ? "" : " so far");
    const about = [reply.input, size, reply.provider, moment(reply.created_at)];
    fill(
      heading,
      h("div", { class: "row" }, h("h2", {}, `Run ${run}`), !isFinished && badge(state)),
      h("p", { class: "muted" }, about.filter(Boolean).join(" · ")),
    );
    fill(problems, summary.problems.map(problem));
    fill(tallies, talliesView(summary.verdicts, reply.stored_verdicts)).classList.remove("stale");
    refresher.hidden = isFinished;
    for (const each of downloaders) each.hidden = !isFinished;
    Object.assign(shown, { policy, tallied: reply.tallied });
  }

  function go(offset) {
    const policy = structuredClone(editor.policy());
    const stated = JSON.stringify(policy);
    const chosen = (control) => (control.value ? [control.value] : []);
    const tallied = stated === shown.policy ? shown.tallied : null;
    const body = { run, policy, offset, verdict: chosen(verdict), status: chosen(status), tallied };
    tallies.classList.toggle("stale", tallied === null);
    rows.load(
      (call) => call("page/runs/rows", body),
      (reply) => {
        shown.offset = offset;
        if (reply.summary) {
          showSummary(reply, stated);
          announce(
            Object.entries(reply.summary.verdicts)
              .map(([name, rows]) => `${count(rows)} ${name}`)
              .join(", "),
          );
        } else announce(`${plural(reply.page.items.length, "row")} shown.`);
        return rowsView(reply, go);
      },
    );
  }

  function download(format) {
    savings[format].send(
      (call) => call("page/runs/export", { run, policy: editor.policy(), format }),
      (blob) => save(`run-${run}.${format}`, blob),
    );
  }

  showSummary(first, JSON.stringify(editor.policy()));
  return [
    h("a", { href: "#runs" }, "← All runs"),
    h("div", { class: "row spread" }, heading, h("div", { class: "row" }, refresher, downloaders)),
    FORMATS.map((format) => savings[format].element),
    h("div", { class: "card totals" }, tallies),
    h(
      "div",
      { class: "sidebar" },
      editor.element,
      h(
        "section",
        { class: "card stack", "aria-label": "Rows" },
        problems,
        h("div", { class: "fields" }, field("Verdict", verdict), field("Status", status)),
        rows.element,
      ),
    ),
  ];
}

function problem({ rows, first_line, detail }) {
  return h(
    "p",
    { class: "muted" },
    `Not judged: ${plural(rows, "row")}, first on line ${first_line}. `,
    prose(detail),
  );
}

function talliesView(verdicts, stored) {
  const tally = ([name, rows]) => {
    const change = rows - stored[name];
    const difference = change !== 0 && h("small", {}, `${change > 0 ? "+" : "−"}${count(Math.abs(change))}`);
    return h(
      "li",
      { "data-tone": toneOf(name) },
      h("span", {}, name),
      h("strong", {}, count(rows)),
      difference,
    );
  };
  const share = ([name, rows]) => {
    const part = h("span", { "data-tone": toneOf(name) });
    part.style.flexGrow = rows;
    return rows > 0 && part;
  };
  return [
    h("ul", { class: "tallies", "aria-label": "Tallies" }, Object.entries(verdicts).map(tally)),
    h("div", { class: "shares", "aria-hidden": "true" }, Object.entries(verdicts).map(share)),
  ];
}
