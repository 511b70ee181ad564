// Typed questions about a text.

import { answerView, coverageNote, provenance, valueName } from "../answer.js";
import { MAX_QUESTIONS_BYTES } from "../constants.js";
import { announce, empty, facts, fill, fold, h } from "../dom.js";
import { drafts } from "../drafts.js";
import { chooser, dropZone, jsonFile, upload } from "../files.js";
import { plural, text } from "../format.js";
import { button, exampleRow, field, form, needed, submitRow, textArea } from "../forms.js";
import { highlighted } from "../highlight.js";
import { modelPicker } from "../models.js";
import { Outcome } from "../outcome.js";
import { Slot } from "../slot.js";
import { QUESTIONS } from "./examples.js";
import { questionEditor } from "./question-editor.js";

export const title = "Ask typed questions";
export const summary = "Is it true, which option fits, and where on a scale does it sit?";

const unasked = () => empty("No answers yet", "Write a text and a question, or try an example.");

export function create() {
  const state = textArea(4, { dir: "auto", placeholder: "A message, a ticket or a document" });
  const list = h("div", { class: "stack" });
  const model = modelPicker();
  const loading = new Slot();
  const file = jsonFile("questions.json", {});
  const adder = button("Add a question", () => add().focus());
  let editors = [];
  const owner = {
    isTaken: (editor) => editors.some((other) => other !== editor && other.name() === editor.name()),
    remove(editor) {
      setEditors(editors.filter((other) => other !== editor));
      adder.focus();
    },
  };
  const read = () => ({
    state: state.value,
    questions: editors.map((each) => [each.name(), each.question()]),
  });
  const showFile = () => file.show(Object.fromEntries(read().questions));
  const again = () => inputs.requestSubmit();

  function write(content) {
    state.value = content.state;
    setEditors(content.questions.map((question) => questionEditor(question, owner)));
  }

  function setEditors(changed) {
    editors = changed;
    editors.forEach((editor, index) => editor.place(index + 1, editors.length));
    fill(
      list,
      editors.map(({ element }) => element),
    );
    showFile();
  }

  function add() {
    let number = editors.length + 1;
    while (editors.some((editor) => editor.name() === `q${number}`)) number++;
    setEditors([...editors, questionEditor([`q${number}`, { type: "noul" }], owner)]);
    return editors.at(-1);
  }

  async function ask() {
    loading.show();
    const questions = Object.fromEntries(read().questions);
    const body = { state: state.value, questions, long: true, model: model.chosen() };
    const error = await result.send(
      "Asking.",
      (call) => call("v1/ask", body),
      (decision) => answers(decision, body, { model, again }),
    );
    // What only the server can check, such as a file's examples, is named beside its question too.
    for (const editor of error?.status === 422 ? editors : []) {
      const fault = error.message.split(`the question '${editor.name()}': `)[1];
      if (!fault) continue;
      result.clear(unasked());
      editor.showFault(fault);
    }
  }

  function use(example) {
    draft.replace(example);
    again();
  }

  function load([chosen]) {
    loading.load(
      async (call) => call("page/questions", await upload(chosen, MAX_QUESTIONS_BYTES)),
      (questions) => {
        draft.replace({ state: state.value, questions }, { isOwn: true });
        result.compare();
        announce(`Loaded ${plural(questions.length, "question")}.`);
      },
    );
  }

  add();
  const draft = drafts(read, write);
  const result = new Outcome("Answers", unasked(), () => [read(), model.chosen()]);
  const inputs = form(
    ask,
    exampleRow(QUESTIONS, use, draft.element),
    field("Text", state, null, needed("Write or paste the text to ask about.")),
    list,
    h("div", { class: "row" }, adder, chooser("Load a questions file", load, { accept: ".json,.yaml,.yml" })),
    loading.element,
    h("details", {}, h("summary", {}, "As a questions file"), file.element),
    h("div", { class: "fields" }, model.element),
    submitRow("Ask"),
  );
  inputs.addEventListener("input", showFile);
  dropZone(result.watch(inputs), load);
  return {
    element: [model.notice, h("div", { class: "halves" }, inputs, result.element)],
    enter: model.load,
  };
}

function answers(decision, body, actions) {
  const all = Object.entries(decision.answers);
  announce(`Answers: ${all.map(([, answer]) => valueName(answer)).join("; ")}.`);
  const blocks = all.map(([id, answer]) =>
    h(
      "article",
      { class: "answer stack tight" },
      h("h2", { dir: "auto" }, text(body.questions[id].instructions ?? id)),
      answerView(answer, actions),
      highlighted(body.state, answer.evidence),
      coverageNote(answer),
      answer.hypotheses && fold("What the model tested", () => facts(Object.entries(answer.hypotheses))),
    ),
  );
  return [blocks, provenance(decision)];
}
