// Why there is no answer, with only the advice that can be followed on this page.

import { ADVICE } from "./constants.js";
import { h, prose } from "./dom.js";
import { text } from "./format.js";
import { button } from "./forms.js";

const WORDS = {
  relation: "A shorter claim with one fact in it may help.",
  noul: "A more literal question may help.",
  choice: "Describing the options may help.",
  score: "Fewer and more distinct levels may help.",
  late: "Fewer or shorter sources may help.",
};
const FAULTS = ["provider_error", "timeout", "overloaded"];
const MULTILINGUAL = "local-multilingual";

/** The detail without the library's advice, and with an answer's name for its key. */
export function causeOf({ detail, legend, type }) {
  let cause = Object.values(ADVICE).reduce((rest, advice) => rest.replaceAll(advice, ""), detail ?? "");
  const names = type === "noul" ? { true: "yes", false: "no" } : legend;
  for (const [key, level] of Object.entries(names ?? {})) {
    for (const written of [`leans to level ${key},`, `leans to '${key}'`])
      cause = cause.replace(written, () => `leans to “${text(level)}”${written.endsWith(",") ? "," : ""}`);
  }
  return cause.trim().replace(/:$/, ".");
}

/** `form` is what the view can do: `again()`, `model` (its picker) and perhaps `byPassage()`. */
export function adviceView(answer, form) {
  if (!answer.detail) return null;
  const code = Object.keys(ADVICE).find((name) => answer.detail.includes(ADVICE[name]));
  const isFault = FAULTS.includes(answer.reason) && !code;
  const cause = [isFault && "For whoever runs this server: ", prose(causeOf(answer))];
  if (!form) return h("p", { class: "muted" }, cause);
  const foreign = code === "language" || code === "script";
  const others = form.model.others().filter((name) => !foreign || name === MULTILINGUAL);
  const words = foreign && !others.length ? "Translate it, and ask again." : WORDS[code];
  const ask = (name) => {
    form.model.choose(name);
    form.again();
  };
  const actions =
    code === "too_long"
      ? [form.byPassage && button("Read it by passage", form.byPassage)]
      : [
          FAULTS.includes(answer.reason) && button("Try again", form.again),
          answer.reason !== "no_claim" && others.map((name) => button(`Ask ${name}`, () => ask(name))),
        ];
  return [h("p", { class: "muted" }, cause, words && ` ${words}`), h("div", { class: "row" }, actions)];
}
