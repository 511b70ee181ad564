// A part of the page that waits for the server: its loading and error states, and the rule that the newest request wins.

import { Problem, call } from "./api.js";
import { bearer, changes, remember } from "./credential.js";
import { announce, fill, h, prose } from "./dom.js";
import { button, field, form, showFault } from "./forms.js";

export class Slot {
  #current = null;
  #whenUnlocked = null;

  constructor(...placeholder) {
    this.element = h("div", { class: "slot stack", tabindex: -1 }, placeholder);
    changes.addEventListener("change", () => this.element.isConnected && this.#whenUnlocked?.());
  }

  /**
   * A read, which is repeated once a key is given. `request` is given a function like `call`. Unless a newer
   * one has begun, `render` makes content of its reply.
   */
  load(request, render) {
    return this.#run(request, render, () => this.load(request, render));
  }

  /** The same for a request that decides something or may cost money. Only the user repeats it. */
  send(request, render) {
    const unsent = () => this.show(h("p", { class: "muted" }, "Nothing was done. You can now try again."));
    return this.#run(request, render, unsent);
  }

  /** Resolves to the error, if the request failed. */
  async #run(request, render, whenUnlocked) {
    const current = this.#begin();
    this.element.ariaBusy = "true";
    try {
      const reply = await request((path, body) => call(path, body, current.signal));
      if (!current.signal.aborted) this.show(render(reply));
    } catch (error) {
      if (current.signal.aborted) return;
      this.show(failure(error, () => this.#run(request, render, whenUnlocked)));
      if (error.status === 401) this.#whenUnlocked = whenUnlocked;
      return error;
    }
  }

  /** Also drops the request in flight. The focus, if it was here, moves to the same control in the new content. */
  show(...content) {
    this.#begin();
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    this.element.ariaBusy = null;
    fill(this.element, content);
    if (!focused) return;
    const twin = [...this.element.querySelectorAll("[name]:enabled")].find(
      (each) => each.name === focused.name,
    );
    (twin ?? this.element).focus({ preventScroll: true });
  }

  #begin() {
    this.#current?.abort();
    this.#whenUnlocked = null;
    return (this.#current = new AbortController());
  }
}

function failure(error, retry) {
  announce("");
  const title = error instanceof Problem ? error.title : "The page failed";
  const passing = error.status === 0 || error.status === 429 || error.status >= 500;
  return h(
    "div",
    { class: "notice stack", "data-tone": error.status === 401 ? "plain" : "bad" },
    h("div", { role: "alert" }, h("strong", {}, title), h("p", {}, prose(error.message))),
    error.status === 401 && unlocking(),
    passing && h("div", {}, button("Try again", retry, { name: "retry" })),
  );
}

function unlocking() {
  const input = h("input", { type: "password", name: "bearer", required: true, autocomplete: "off" });
  const hint = bearer()
    ? "What this tab holds was not accepted here. Each start of `serve` prints a new link."
    : "The link is in the terminal where `serve` started, and ends in `#token=…`. It is kept for this tab only.";
  const submit = () =>
    remember(input.value) ||
    showFault(input, "A key has only ASCII letters, digits and signs, and no spaces.");
  return form(submit, field("Key, token or link", input, hint), h("div", {}, h("button", {}, "Unlock")));
}
