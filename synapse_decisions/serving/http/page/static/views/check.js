// A claim, or a whole answer, against its sources.

import { empty, h } from "../dom.js";
import { drafts } from "../drafts.js";
import { dropZone } from "../files.js";
import { exampleRow, field, form, needed, select, submitRow, textArea, textInput } from "../forms.js";
import { modelPicker } from "../models.js";
import { Outcome } from "../outcome.js";
import { CLAIMS } from "./examples.js";
import { sourceEditor } from "./source-editor.js";
import { verdictView } from "./verdict.js";

export const title = "Check a claim";
export const summary =
  "Do the sources support it, contradict it, or say too little? If the model is unsure, it abstains.";

export function create() {
  const sources = sourceEditor(() => result.compare());
  const question = textInput({ dir: "auto", placeholder: "What the claim answers. It is never evidence." });
  const claim = textArea(3, { dir: "auto", placeholder: "One sentence, or a whole answer" });
  const reading = select([
    ["verify", "By passage"],
    ["classify", "As one pair"],
  ]);
  const threshold = h("input", { type: "number", min: 0, max: 1, step: "any", placeholder: "Default" });
  const model = modelPicker();
  const read = () => ({ ...sources.read(), question: question.value, claim: claim.value });
  const draft = drafts(read, write);
  const result = new Outcome(
    "Verdict",
    empty("No verdict yet", "Give a source and a claim, or try an example."),
    () => [read(), reading.value, threshold.value, model.chosen()],
  );
  const again = () => inputs.requestSubmit();

  function write(content) {
    sources.write(content);
    question.value = content.question ?? "";
    claim.value = content.claim;
    offerReadings();
  }

  /** A pair is one pasted source and the claim, with nothing else. */
  function offerReadings() {
    const { chunks, files } = sources.read();
    reading.disabled = chunks.length > 1 || files.length > 0 || question.value.trim() !== "";
    if (reading.disabled) reading.value = "verify";
  }

  function request(given) {
    const asked = {
      claim: claim.value,
      model: model.chosen(),
      threshold: threshold.value ? +threshold.value : null,
    };
    if (reading.value === "classify") return ["v1/classify", { ...asked, source: given.sources[0].text }];
    asked.question = question.value;
    if (sources.read().files.length) return ["page/verify", { ...asked, ...given }];
    return [
      "v1/verify",
      { ...asked, sources: Object.fromEntries(given.sources.map(({ id, text }) => [id, text])) },
    ];
  }

  function check() {
    if (sources.read().files.some(({ waiting }) => waiting)) return sources.settled().then(again);
    const given = sources.gather();
    const [path, body] = request(given);
    const byPassage = () => {
      reading.value = "verify";
      again();
    };
    const actions = { model, again, byPassage: path === "v1/classify" && byPassage };
    result.send(
      "Checking.",
      (call) => call(path, body),
      (decision) => verdictView(decision, { claim: body.claim, sources: given.sources }, actions),
    );
  }

  function use(example) {
    draft.replace(example);
    again();
  }

  const outOfRange = () => !threshold.validity.valid && "Give a number from 0 to 1, or leave it empty.";
  const inputs = form(
    check,
    exampleRow(CLAIMS, use, draft.element),
    sources.element,
    field("Question (optional)", question),
    field("Claim", claim, null, needed("Write the claim or the answer to check.")),
    h(
      "div",
      { class: "fields" },
      model.element,
      field("Reading", reading),
      field("Threshold", threshold, null, outOfRange),
    ),
    submitRow("Check"),
  );
  for (const type of ["input", "click"]) inputs.addEventListener(type, offerReadings);
  dropZone(result.watch(inputs), sources.add);
  return {
    element: [model.notice, h("div", { class: "halves" }, inputs, result.element)],
    enter: model.load,
  };
}
