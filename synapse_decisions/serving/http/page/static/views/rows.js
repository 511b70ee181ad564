// A page of a run's rows, each of which opens to its answers.

import { answerView, badge, provenance, valueName } from "../answer.js";
import { empty, facts, fold, h } from "../dom.js";
import { count } from "../format.js";
import { pager } from "../forms.js";

const MOST_IN_BRIEF = 3;

export function rowsView({ page, questions }, go) {
  if (!page.items.length) return [empty("No rows match", "Change a filter or a threshold."), pager(page, go)];
  const shown = questions.slice(0, MOST_IN_BRIEF).map(({ id }) => id);
  const item = (row) =>
    h(
      "li",
      {},
      fold(
        [
          h("span", { class: "record" }, row.record_id ?? `Row ${row.index}`),
          h(
            "span",
            { class: "muted" },
            row.error ?? shown.map((id) => brief(id, row.answers[id], questions.length)).join(" · "),
          ),
          h(
            "span",
            { class: "row" },
            row.verdict !== row.stored_verdict && h("small", {}, `was ${row.stored_verdict}`),
            badge(row.verdict),
          ),
        ],
        () => rowDetails(row, questions),
      ),
    );
  return [h("ol", { class: "records" }, page.items.map(item)), pager(page, go)];
}

function brief(id, answer, questions) {
  const share = answer.value !== null && answer.probabilities?.[answer.value];
  const value = answer.value === null ? "abstained" : valueName(answer);
  return `${questions > 1 ? `${id}: ` : ""}${value}${share ? ` ${share.toFixed(2)}` : ""}`;
}

function rowDetails(row, questions) {
  const kept = Object.entries(row.text);
  const answer = ({ id }) =>
    h(
      "div",
      { class: "answer stack tight" },
      h("div", { class: "row spread" }, h("h3", {}, id), badge(row.verdicts[id])),
      answerView(row.answers[id]),
    );
  return [
    facts([["line", count(row.line)], ...kept]),
    questions.map(answer),
    row.provenance.steps.length > 0 && provenance(row),
  ];
}
