// The form for one question.

import { fill, h } from "../dom.js";
import { button, field, select, textArea, textInput } from "../forms.js";

const TYPES = [
  ["noul", "Yes or no"],
  ["choice", "Choice"],
  ["score", "Score"],
];
const CRITERIA = {
  choice: ["Options", "One a line. To describe one, write `name: description`."],
  score: ["Levels", "One a line, from low to high."],
};

const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

function option(line) {
  const [name, ...description] = line.split(": ");
  return [name.trim(), description.join(": ").trim() || null];
}

export function questionEditor(given, remove) {
  const type = select(TYPES, { onchange: adapt });
  const instructions = textInput({ required: true, dir: "auto", value: given.instructions });
  const criteria = textArea(3, { required: true, dir: "auto", oninput: refuseRepeats });
  const [legend, extra] = [h("legend"), h("div")];
  const remover = button("Remove", () => remove(editor), { class: "quiet" });

  function adapt() {
    const wording = CRITERIA[type.value];
    fill(extra, wording && field(wording[0], criteria, wording[1]));
    refuseRepeats();
  }

  // In an object, the second of two options with one name would silently replace the first.
  function refuseRepeats() {
    const names = type.value === "choice" ? lines(criteria.value).map((line) => option(line)[0]) : [];
    criteria.setCustomValidity(
      new Set(names).size < names.length ? "An option is there twice. Remove the repeat." : "",
    );
  }

  const editor = {
    element: h(
      "fieldset",
      { class: "question stack tight" },
      legend,
      remover,
      h("div", { class: "fields lead" }, field("Type", type), field("Wording", instructions)),
      extra,
    ),
    focus: () => type.focus(),
    place(number, total) {
      fill(legend, `Question ${number}`);
      remover.ariaLabel = `Remove question ${number}`;
      remover.hidden = total === 1;
    },
    question() {
      const listed = lines(criteria.value);
      const byType = { choice: Object.fromEntries(listed.map(option)), score: listed };
      return { type: type.value, instructions: instructions.value, criteria: byType[type.value] };
    },
  };
  type.value = given.type ?? "noul";
  criteria.value = given.criteria ?? "";
  adapt();
  return editor;
}
