// The list of stored runs.

import { badge } from "../answer.js";
import { empty, h, table } from "../dom.js";
import { count, moment } from "../format.js";
import { pager } from "../forms.js";
import { Slot } from "../slot.js";
import { runView } from "./run.js";

export const title = "Stored runs";
export const summary =
  "Move the thresholds to see the verdicts change. No model is called, and the run stays as it is.";

export function create() {
  const slot = new Slot();
  const tuned = new Map();

  function list(offset) {
    slot.load(
      (call) => call("page/runs", { offset }),
      (page) => {
        if (!page.items.length) return empty("There are no runs", "`synapse-decisions map FILE` makes one.");
        const rows = table(["Run", "Input", "Rows", "Model", "Started"], page.items.map(cells));
        return [h("div", { class: "card" }, rows), pager(page, list)];
      },
    );
  }

  function open(run) {
    if (!tuned.has(run)) tuned.set(run, new Map());
    const policy = { questions: Object.fromEntries(tuned.get(run)) };
    slot.load(
      (call) => call("page/runs/rows", { run, policy }),
      (first) => runView(first, tuned.get(run)),
    );
  }

  return { element: slot.element, enter: (run) => (run ? open(run) : list(0)) };
}

function cells({ run, state, input, rows, provider, created_at }) {
  const link = h("a", { href: `#runs/${run}`, class: "code" }, run);
  const file = input ? h("span", { title: input }, input.split("/").at(-1)) : "Not a file";
  return [[link, " ", state !== "finished" && badge(state)], file, count(rows), provider, moment(created_at)];
}
