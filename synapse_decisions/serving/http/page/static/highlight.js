// A source with its evidence marked. The server counts code points, where a JavaScript string counts UTF-16 units.

import { toneOf } from "./answer.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { button } from "./forms.js";

const CONTEXT = 200;
const LONGEST_WORD = 40;
const LEAST_FOLDED = 400;
const ROLES = { contradicts: "contradicts", supports: "supports", closest: "closest, but settles nothing" };
const STRONGEST_FIRST = Object.keys(ROLES);

/** Stretches that cover the text, each with the strongest role among the quotes that hold it. */
function stretches(length, evidence) {
  const cuts = [...new Set([0, length, ...evidence.flatMap(({ start, end }) => [start, end])])].sort(
    (a, b) => a - b,
  );
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const roles = evidence
      .filter((quote) => quote.start <= start && end <= quote.end)
      .map(({ role }) => role);
    return { start, end, role: STRONGEST_FIRST.find((role) => roles.includes(role)) };
  });
}

/** Just past the next space, so that a fold never turns "432" into "32". Some scripts have none. */
function betweenWords(characters, place) {
  return place + 1 + characters.slice(place, place + LONGEST_WORD).findIndex((each) => /\s/.test(each));
}

function folded(characters) {
  const open = () => {
    const shown = h("span", { tabindex: -1 }, characters.join(""));
    opener.replaceWith(shown);
    shown.focus({ preventScroll: true });
  };
  const opener = button(`Show ${plural(characters.length, "more character")}`, open, { class: "chip gap" });
  return opener;
}

function placeOf({ source, page, line }) {
  return [source, page ? `page ${page}` : line && `line ${line}`].filter(Boolean).join(", ");
}

export function quoteView(evidence) {
  return h(
    "figure",
    { class: "quote", "data-tone": toneOf(evidence.role) },
    h("q", { dir: "auto" }, evidence.quote),
    h("figcaption", {}, `${placeOf(evidence)} · ${ROLES[evidence.role]}`),
  );
}

export function highlighted(source, evidence, heading = "Evidence") {
  if (!evidence.length) return null;
  const characters = Array.from(source);
  const cut = (start, end) => characters.slice(start, end).join("");
  const all = stretches(characters.length, evidence);
  const parts = all.map(({ start, end, role }) => {
    if (role) return h("mark", { "data-tone": toneOf(role), title: role }, cut(start, end));
    const from = start && betweenWords(characters, start + CONTEXT);
    const to = end === characters.length ? end : betweenWords(characters, end - CONTEXT);
    if (to - from < LEAST_FOLDED) return cut(start, end);
    return [cut(start, from), folded(characters.slice(from, to)), cut(to, end)];
  });
  const roles = STRONGEST_FIRST.filter((role) => all.some((stretch) => stretch.role === role));
  const keys = roles.map((role) => h("small", { class: "key", "data-tone": toneOf(role) }, ROLES[role]));
  return h(
    "div",
    { class: "stack tight" },
    h("div", { class: "row spread" }, h("h3", {}, heading), h("div", { class: "row" }, keys)),
    h("blockquote", { class: "source", dir: "auto" }, parts),
  );
}
