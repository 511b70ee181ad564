// A claim, or a whole answer, against its sources.

import { empty, h } from "../dom.js";
import { drafts } from "../drafts.js";
import { dropZone } from "../files.js";
import { exampleRow, field, form, needed, select, submitRow, textArea, textInput } from "../forms.js";
import { modelPicker } from "../models.js";
import { Outcome } from "../outcome.js";
import { CLAIMS } from "./examples.js";
import { gather, sourceEditor } from "./source-editor.js";
import { verdictView } from "./verdict.js";

export const title = "Check a claim";
export const summary =
  "Do the sources support it, contradict it, or say too little? If the model is unsure, it abstains.";

const MOST_FOR_API = 100_000;

export function create() {
  const sources = sourceEditor();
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

  /** It sends what the form held when it was submitted, even if files are still being read. */
  function check() {
    const { chunks, files } = sources.read();
    const isPair = reading.value === "classify";
    const asked = {
      claim: claim.value,
      model: model.chosen(),
      threshold: threshold.value ? +threshold.value : null,
    };
    const answering = { ...asked, question: question.value };
    const byPassage = () => {
      reading.value = "verify";
      again();
    };
    let given;

    async function request(call) {
      await sources.settled();
      given = gather(chunks, files);
      if (isPair) return call("v1/classify", { ...asked, source: chunks[0] });
      // The page's own route takes files, and more text than the API does.
      if (files.length || chunks.join("").length > MOST_FOR_API)
        return call("page/verify", { ...answering, ...given });
      const texts = Object.fromEntries(given.sources.map(({ id, text }) => [id, text]));
      return call("v1/verify", { ...answering, sources: texts });
    }

    const actions = { model, again, byPassage: isPair && byPassage };
    result.send("Checking.", request, (decision) =>
      verdictView(decision, { ...given, claim: asked.claim }, actions),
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
