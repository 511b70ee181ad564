// One stored run: its tallies and rows, which the server judges again whenever the policy changes.

import { badge, toneOf } from "../answer.js";
import { announce, fill, h, prose } from "../dom.js";
import { count, moment, plural } from "../format.js";
import { field, select } from "../forms.js";
import { Slot } from "../slot.js";
import { policyEditor } from "./policy.js";
import { rowsView } from "./rows.js";

export function runView(first) {
  const { run, questions, summary: stored } = first;
  const filter = (tally) =>
    select([["", "Any"], ...Object.keys(tally).map((name) => [name, name])], { onchange: () => go(0) });
  const [verdict, status] = [filter(stored.verdicts), filter(stored.statuses)];
  const editor = policyEditor(questions, () => go(0));
  const tallies = h("div", { class: "stack tight" }, talliesView(stored, stored));
  const rows = new Slot(rowsView(first, go));
  let tallied = "null";

  function go(offset) {
    const policy = editor.policy();
    const stated = JSON.stringify(policy);
    const chosen = (control) => (control.value ? [control.value] : []);
    const body = {
      run,
      policy,
      offset,
      verdict: chosen(verdict),
      status: chosen(status),
      tally: stated !== tallied,
    };
    tallies.classList.toggle("stale", body.tally);
    rows.load(
      (call) => call("page/runs/rows", body),
      (reply) => {
        if (reply.summary) {
          tallied = stated;
          fill(tallies, talliesView(reply.summary, stored)).classList.remove("stale");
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

  const about = [first.input, plural(stored.rows, "row"), first.provider, moment(first.created_at)];
  return [
    h("a", { href: "#runs" }, "← All runs"),
    h(
      "div",
      {},
      h("div", { class: "row" }, h("h2", {}, `Run ${run}`), first.state !== "finished" && badge(first.state)),
      h("p", { class: "muted" }, about.filter(Boolean).join(" · ")),
    ),
    h("div", { class: "card totals" }, tallies),
    h(
      "div",
      { class: "sidebar" },
      editor.element,
      h(
        "section",
        { class: "card stack", "aria-label": "Rows" },
        stored.problems.map(problem),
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

function talliesView({ verdicts }, stored) {
  const tally = ([name, rows]) => {
    const change = rows - stored.verdicts[name];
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
