// A way back to what was typed, after an example or a file has replaced it.

import { button } from "./forms.js";

/** `read` gives the form's content, and `write` puts such a value into the form. */
export function drafts(read, write) {
  const kept = [];
  const print = () => JSON.stringify(read());
  let untouched = print();

  function back() {
    const earlier = kept.pop();
    if (print() !== untouched) kept.unshift(read()); // What was typed since then is kept in its turn.
    write(earlier);
    untouched = null;
    element.closest("form").querySelector("textarea").focus();
    element.hidden = !kept.length;
  }

  /** Content that `isOwn` is the user's, so it is kept in its turn. */
  function replace(content, { isOwn } = {}) {
    if (print() !== untouched) kept.push(read());
    write(content);
    untouched = isOwn ? null : print();
    element.hidden = !kept.length;
  }

  const element = button("↩ Back to my text", back, { class: "chip", "data-tone": "plain", hidden: true });
  return { element, replace };
}
