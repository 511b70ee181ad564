// Labelled controls, and forms that Ctrl+Enter submits.

import { announce, fill, h, prose, reveal } from "./dom.js";
import { count } from "./format.js";

let fields = 0;
const CHECKS = new WeakMap();

/** `check` is given the control's value, and says what is wrong with it, if anything. */
export function field(label, control, hint, check) {
  control.id = `field-${++fields}`;
  control.setAttribute("aria-describedby", `${control.id}-fault ${control.id}-hint`);
  if (check) CHECKS.set(control, check);
  control.oninput = () => markFault(control, "");
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    h("small", { id: `${control.id}-fault`, class: "fault" }),
    hint && h("small", { id: `${control.id}-hint` }, prose(hint)),
  );
}

export const needed = (fault) => (value) => !value.trim() && fault;

function markFault(control, fault) {
  control.ariaInvalid = fault ? "true" : null;
  fill(control.nextSibling, fault ? prose(fault) : null);
}

/** Names a mistake beside its field, and moves the focus there. */
export function showFault(control, fault) {
  markFault(control, fault);
  control.focus();
  announce(fault);
}

/** Whether the fields inside the element pass their checks. Those that do not, say why. */
export function validate(element) {
  const controls = [...element.querySelectorAll("input, textarea")].filter((each) => CHECKS.has(each));
  const faults = controls.map((control) => [control, CHECKS.get(control)(control.value) || ""]);
  faults.forEach((pair) => markFault(...pair));
  const first = faults.find(([, fault]) => fault);
  if (first) showFault(...first);
  return !first;
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    event.stopPropagation(); // A form may hold the one that asks for a key.
    if (validate(event.currentTarget)) submit();
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  };
  return h("form", { class: "stack", autocomplete: "off", novalidate: true, onsubmit, onkeydown }, children);
}

/** Spelling is not checked, since some browsers send the text to a service for that. */
export function textArea(rows, attributes = {}) {
  return h("textarea", { rows, spellcheck: "false", ...attributes });
}

export function textInput(attributes = {}) {
  return h("input", { type: "text", spellcheck: "false", ...attributes });
}

export function options(choices) {
  return choices.map(([value, label]) => h("option", { value }, label));
}

/** `choices` are pairs of a value and a label. */
export function select(choices, attributes = {}) {
  return h("select", attributes, options(choices));
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

export function submitRow(label) {
  return h(
    "div",
    { class: "row" },
    h("button", { class: "primary", "aria-keyshortcuts": "Control+Enter" }, label),
    h(
      "small",
      { class: "shortcut", "aria-hidden": "true" },
      h("kbd", {}, "Ctrl"),
      " + ",
      h("kbd", {}, "Enter"),
    ),
  );
}

export function exampleRow(examples, use, ...more) {
  const buttons = examples.map((example) => button(example.name, () => use(example), { class: "chip" }));
  return h(
    "div",
    { class: "row", role: "group", "aria-label": "Examples" },
    h("small", {}, "Try"),
    buttons,
    more,
  );
}

export function pager({ items, offset, more, size }, go) {
  if (!offset && !more) return null;
  const turn = (to) => (event) => {
    reveal(event.target.closest(".slot"));
    go(to);
  };
  return h(
    "div",
    { class: "row pager" },
    items.length > 0 && h("small", {}, `${count(offset + 1)} to ${count(offset + items.length)}`),
    button("Previous", turn(Math.max(0, offset - size)), { name: "previous", disabled: !offset }),
    button("Next", turn(offset + size), { name: "next", disabled: !more }),
  );
}
