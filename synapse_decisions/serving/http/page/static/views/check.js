// A claim against a source.

import { answerView, badge, bars, coverageNote, provenance, valueName } from "../answer.js";
import { announce, empty, h, prose, reveal } from "../dom.js";
import { exampleRow, field, form, select, submitRow, textArea } from "../forms.js";
import { highlighted } from "../highlight.js";
import { modelPicker } from "../models.js";
import { Slot } from "../slot.js";
import { CLAIMS } from "./examples.js";

export const title = "Check a claim";
export const summary =
  "Does the source support it, contradict it, or say too little? If the model is unsure, it abstains.";

export function create() {
  const source = textArea(9, { required: true, dir: "auto", placeholder: "A passage or a whole document" });
  const claim = textArea(2, { required: true, dir: "auto", placeholder: "One sentence, or several" });
  const reading = select([
    ["verify", "By passage"],
    ["classify", "As one pair"],
  ]);
  const threshold = h("input", { type: "number", min: 0, max: 1, step: "any", placeholder: "Default" });
  const model = modelPicker();
  const result = new Slot(empty("No verdict yet", "Paste a source and a claim, or try an example."));

  function check() {
    const text = source.value;
    const asked = {
      claim: claim.value,
      model: model.chosen(),
      threshold: threshold.value ? +threshold.value : null,
    };
    const [path, body] =
      reading.value === "verify"
        ? ["v1/verify", { ...asked, sources: { source: text } }]
        : ["v1/classify", { ...asked, source: text }];
    announce("Checking.");
    reveal(output);
    result.load(
      (call) => call(path, body),
      (decision) => verdict(decision, text, asked.claim, !body.sources),
    );
  }

  function use(example) {
    source.value = example.source;
    claim.value = example.claim;
    check();
  }

  const inputs = form(
    check,
    exampleRow(CLAIMS, use),
    field("Source", source),
    field("Claim", claim),
    h("div", { class: "fields" }, model.element, field("Reading", reading), field("Threshold", threshold)),
    submitRow("Check"),
  );
  const output = h("section", { class: "card", "aria-label": "Verdict" }, result.element);
  return { element: [model.notice, h("div", { class: "halves" }, inputs, output)], enter: model.load };
}

function verdict(decision, source, claim, asPair) {
  const answer = { ...decision.answers.relation };
  if (asPair && answer.reason === "input_too_long")
    answer.detail = "The source and the claim are too long for one pair. Under Reading, choose “By passage”.";
  const sentences = answer.sentences ?? [];
  announce(`Verdict: ${valueName(answer)}.`);
  return [
    h("h2", { class: "unseen" }, "Verdict"),
    answerView(answer),
    sentences.length ? bySentence(sentences) : h("p", { class: "claim", dir: "auto" }, claim),
    highlighted(
      source,
      [answer, ...sentences].flatMap(({ evidence }) => evidence),
    ),
    coverageNote(answer),
    provenance(decision),
  ];
}

function bySentence(sentences) {
  const item = (sentence) =>
    h(
      "li",
      {},
      h(
        "details",
        {},
        h("summary", {}, h("span", { dir: "auto" }, sentence.text), badge(sentence.value ?? sentence.status)),
        h(
          "div",
          { class: "stack tight" },
          sentence.probabilities && bars({ ...sentence, type: "relation" }),
          sentence.reason && h("p", { class: "muted" }, prose(sentence.detail ?? valueName(sentence))),
          sentence.evidence.map(({ quote, line }) => h("p", { class: "muted" }, `Line ${line}: “${quote}”`)),
        ),
      ),
    );
  return h("div", {}, h("h3", {}, "By sentence"), h("ol", { class: "sentences" }, sentences.map(item)));
}
