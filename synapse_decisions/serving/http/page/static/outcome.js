// The result beside a form, which says so when the form no longer holds what was asked.

import { announce, h, reveal } from "./dom.js";
import { Slot } from "./slot.js";

export class Outcome {
  #slot;
  #inputs;
  #asked = null;
  #warning;

  /** `inputs` gives all that the result depends on, as a value that JSON can hold. */
  constructor(label, placeholder, inputs) {
    this.#slot = new Slot(placeholder);
    this.#inputs = () => JSON.stringify(inputs());
    this.#warning = h(
      "p",
      { class: "notice", "data-tone": "unsure", hidden: true },
      h("strong", {}, "Out of date."),
      " The form has changed since this was asked.",
    );
    this.element = h(
      "section",
      { class: "card stack", "aria-label": label },
      this.#warning,
      this.#slot.element,
    );
  }

  /** Follows a form's edits. Its buttons add and remove fields, so a click counts too. */
  watch(form) {
    for (const type of ["input", "change", "click"]) form.addEventListener(type, () => this.compare());
    return form;
  }

  compare() {
    const outdated = this.#asked !== null && this.#asked !== this.#inputs();
    if (outdated && this.#warning.hidden) announce("The result is out of date.");
    this.#warning.hidden = !outdated;
    this.element.classList.toggle("outdated", outdated);
  }

  /** As `Slot.send`. `saying` is announced while it waits. */
  send(saying, request, render) {
    this.#asked = this.#inputs();
    this.compare();
    announce(saying);
    reveal(this.element);
    return this.#slot.send(request, render);
  }

  clear(placeholder) {
    this.#asked = null;
    this.compare();
    this.#slot.show(placeholder);
  }
}
