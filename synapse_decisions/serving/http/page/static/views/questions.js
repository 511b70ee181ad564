// Typed questions about a text.

import { answerView, coverageNote, provenance, valueName } from "../answer.js";
import { announce, empty, facts, fill, fold, h, json, reveal } from "../dom.js";
import { button, exampleRow, field, form, submitRow, textArea } from "../forms.js";
import { highlighted } from "../highlight.js";
import { modelPicker } from "../models.js";
import { Slot } from "../slot.js";
import { QUESTIONS } from "./examples.js";
import { questionEditor } from "./question-editor.js";

export const title = "Ask typed questions";
export const summary = "Is it true, which option fits, and where on a scale does it sit?";

export function create() {
  const state = textArea(4, {
    required: true,
    dir: "auto",
    placeholder: "A message, a ticket or a document",
  });
  const list = h("div", { class: "stack" });
  const model = modelPicker();
  const result = new Slot(empty("No answers yet", "Write a text and a question, or try an example."));
  const adder = button("Add a question", () => add().focus());
  let editors = [];

  function setEditors(changed) {
    editors = changed;
    editors.forEach((editor, index) => editor.place(index + 1, editors.length));
    fill(
      list,
      editors.map(({ element }) => element),
    );
  }

  function remove(editor) {
    setEditors(editors.filter((other) => other !== editor));
    adder.focus();
  }

  function add() {
    setEditors([...editors, questionEditor({}, remove)]);
    return editors.at(-1);
  }

  function ask() {
    const questions = Object.fromEntries(
      editors.map((editor, index) => [`q${index + 1}`, editor.question()]),
    );
    const body = { state: state.value, questions, long: true, model: model.chosen() };
    announce("Asking.");
    reveal(output);
    result.load(
      (call) => call("v1/ask", body),
      (decision) => answers(decision, body),
    );
  }

  function use(example) {
    state.value = example.state;
    setEditors(example.questions.map((question) => questionEditor(question, remove)));
    ask();
  }

  add();
  const inputs = form(
    ask,
    exampleRow(QUESTIONS, use),
    field("Text", state),
    list,
    h("div", {}, adder),
    h("div", { class: "fields" }, model.element),
    submitRow("Ask"),
  );
  const output = h("section", { class: "card", "aria-label": "Answers" }, result.element);
  return { element: [model.notice, h("div", { class: "halves" }, inputs, output)], enter: model.load };
}

function answers(decision, body) {
  const all = Object.entries(decision.answers);
  announce(`Answers: ${all.map(([, answer]) => valueName(answer)).join("; ")}.`);
  const blocks = all.map(([id, answer]) =>
    h(
      "article",
      { class: "answer stack tight" },
      h("h2", { dir: "auto" }, body.questions[id].instructions),
      answerView(answer),
      highlighted(body.state, answer.evidence),
      coverageNote(answer),
      answer.hypotheses && fold("What the model tested", () => facts(Object.entries(answer.hypotheses))),
    ),
  );
  const footer = provenance(decision);
  footer.append(fold("As a questions file", () => json(body.questions)));
  return [blocks, footer];
}
