// How a run of a pack reached its route: the answers, the rules, then the gates.

import { causeOf } from "../advice.js";
import { badge, bars, headline, toneOf } from "../answer.js";
import { announce, fold, h, prose } from "../dom.js";
import { jsonFile } from "../files.js";
import { text, words } from "../format.js";

/** An evaluation of a ruleset, with its question where that is known. */
export function findingView(alias, finding, question = {}) {
  const { status, reason, acceptance } = finding;
  const needs = acceptance.threshold != null && status !== "skipped" && `needs ${acceptance.threshold}`;
  const state = [reason ? words(reason) : status, needs].filter(Boolean).join(" · ");
  const legend = question.type === "score" ? question.criteria : null;
  return h(
    "div",
    { class: "stack tight" },
    h("div", { class: "row spread" }, h("strong", {}, alias), h("small", {}, state)),
    question.instructions && h("p", { class: "asked", dir: "auto" }, text(question.instructions)),
    question.claim &&
      h("p", { class: "asked", dir: "auto" }, `Does the input support this? ${question.claim}`),
    bars({ ...finding, type: question.type, legend }),
  );
}

export function receiptView({ receipt, deciding_gate: deciding }, pack) {
  const { route, reason, selected, result, expected } = receipt;
  const evaluated = result.result;
  const gate = evaluated?.gates[deciding];
  const byRules = !gate && evaluated?.proposed.reason === reason;
  const decider = gate
    ? `the ${gate.kind} gate`
    : byRules
      ? "the rules"
      : "a check outside the rules and gates";
  const origin =
    receipt.actual_model ??
    (receipt.mode === "recorded" ? "Recorded, synthetic answers; no model" : "No model");
  announce(`Route: ${route}, decided by ${decider}.`);
  return [
    headline(route, toneOf(route), selected === null ? reason : `${reason}: ${text(selected)}`),
    h("p", {}, h("strong", {}, `Decided by ${decider}.`), " ", prose(causeOf(result))),
    evaluated && steps(evaluated, pack, deciding, byRules),
    h(
      "footer",
      { class: "provenance" },
      expected &&
        h(
          "small",
          {},
          `${receipt.as_expected ? "As" : "Not as"} the fixture expects: ${expected.route} (${expected.reason}).`,
        ),
      h("small", {}, `${origin} · nothing was executed`),
      fold("JSON", () => jsonFile("receipt.json", receipt).element),
    ),
  ];
}

function steps({ evaluations, proposed, gates }, pack, deciding, byRules) {
  const line = (name, word, decided) =>
    h(
      "li",
      { class: decided ? "row decided" : "row" },
      h("span", {}, name),
      decided && h("strong", {}, "decided"),
      badge(word),
    );
  const gateLine = (gate, index) =>
    line([gate.reason, " ", h("small", {}, gate.kind)], gate.status, index === deciding);
  const step = (name, ...content) => h("div", { class: "stack tight" }, h("h3", {}, name), content);
  return [
    step(
      "1. Answers",
      Object.entries(evaluations).map(([alias, finding]) =>
        findingView(alias, finding, pack.questions[alias]),
      ),
    ),
    step("2. Rules", h("ul", { class: "checks" }, line(proposed.reason, proposed.route, byRules))),
    step(
      "3. Gates",
      gates.length
        ? h("ul", { class: "checks" }, gates.map(gateLine))
        : h("small", {}, "This pack has none."),
    ),
  ];
}
