// The form for one question. What it cannot show of a loaded question is kept as it was.

import { MAX_LEVELS, MAX_OPTIONS } from "../constants.js";
import { fill, h, prose } from "../dom.js";
import { text } from "../format.js";
import { button, field, select, showFault, textArea, textInput } from "../forms.js";

const TYPES = [
  ["noul", "Yes or no"],
  ["choice", "Choice"],
  ["score", "Score"],
];
const CRITERIA = {
  choice: {
    label: "Options",
    hint: "One a line. To describe one, write `name: description`.",
    most: MAX_OPTIONS,
  },
  score: { label: "Levels", hint: "One a line, from low to high.", most: MAX_LEVELS },
};

const lines = (typed) =>
  typed
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
const oneLine = (value) => text(value).replace(/\s+/g, " ");

function option(line) {
  const [name, ...description] = line.split(": ");
  return [name.trim(), description.join(": ").trim() || null];
}

/** A question's options or levels, each with the line that shows it. An unedited line keeps its exact value. */
function shownCriteria({ type, criteria }) {
  if (type === "score") return criteria.map((level) => [oneLine(level).trim(), level]);
  const options = Object.entries(type === "choice" ? criteria : {});
  return options.map((parts) => [parts.filter(Boolean).map(oneLine).join(": ").trim(), parts]);
}

/** `given` is a question as a file has it. `isTaken` says whether another question has that name. */
export function questionEditor([id, given], { remove, isTaken }) {
  const name = textInput({ value: id, dir: "auto" });
  const type = select(TYPES, { onchange: adapt });
  const instructions = textInput({ dir: "auto", value: oneLine(given.instructions ?? "") });
  const criteria = textArea(3, { dir: "auto" });
  const [legend, extra] = [h("legend"), h("div", { class: "stack tight" })];
  const remover = button("Remove", () => remove(editor), { class: "quiet" });
  criteria.defaultValue = shownCriteria(given)
    .map(([line]) => line)
    .join("\n");
  const isEdited = (control) => control.value !== control.defaultValue;
  const kept = () => (type.value === given.type ? given : {});

  function entries() {
    const known = new Map(shownCriteria(kept()));
    return lines(criteria.value).map(
      (line) => known.get(line) ?? (type.value === "choice" ? option(line) : line),
    );
  }

  function question() {
    const asked = { type: type.value, ...kept() };
    asked.instructions = isEdited(instructions) ? instructions.value.trim() || undefined : given.instructions;
    if (CRITERIA[type.value] && (isEdited(criteria) || !asked.criteria)) {
      asked.criteria = type.value === "choice" ? Object.fromEntries(entries()) : entries();
    }
    return asked;
  }

  function adapt() {
    const wording = CRITERIA[type.value];
    const shown = ["type", "instructions", wording && "criteria"];
    const hidden = Object.keys(kept()).filter((key) => !shown.includes(key));
    fill(
      extra,
      wording && field(wording.label, criteria, wording.hint, criteriaFault),
      hidden.length > 0 && h("small", {}, prose(`Kept from the file: \`${hidden.join("`, `")}\`.`)),
    );
  }

  function criteriaFault() {
    if (kept().criteria && !isEdited(criteria)) return null;
    const { label, most } = CRITERIA[type.value];
    const names = entries().map((entry) => (type.value === "choice" ? entry[0] : text(entry)));
    const repeated = names.find((each, index) => names.indexOf(each) < index);
    if (names.length < 2) return `Write at least two ${label.toLowerCase()}, one a line.`;
    if (names.length > most) return `There are ${names.length} ${label.toLowerCase()}. Keep at most ${most}.`;
    if (names.includes("")) return "A line has a description but no name. Write the name before the colon.";
    return repeated && `“${repeated}” is there twice. Remove the repeat.`;
  }

  function nameFault(typed) {
    if (!typed.trim()) return "Give the question a short name.";
    return isTaken(editor) && "Another question has this name. Change one.";
  }

  function wordingFault(typed) {
    const { criteria, hypotheses } = question();
    return (
      !typed.trim() && !criteria && !hypotheses && "Write the question, such as “Was the delivery late?”"
    );
  }

  const editor = {
    element: h(
      "fieldset",
      { class: "question stack tight" },
      legend,
      remover,
      h("div", { class: "fields lead" }, field("Type", type), field("Name", name, null, nameFault)),
      field("Wording", instructions, null, wordingFault),
      extra,
    ),
    focus: () => type.focus(),
    showFault: (fault) => showFault(instructions, fault),
    place(number, total) {
      fill(legend, `Question ${number}`);
      remover.ariaLabel = `Remove question ${number}`;
      remover.hidden = total === 1;
    },
    name: () => name.value,
    question,
  };
  type.value = given.type;
  adapt();
  return editor;
}
