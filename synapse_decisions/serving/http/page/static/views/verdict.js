// The verdict on a claim: its sentences marked where they stand, and the quotes that decided each.

import { adviceView } from "../advice.js";
import { answerView, badge, bars, coverageNote, provenance, toneOf, valueName } from "../answer.js";
import { announce, h } from "../dom.js";
import { highlighted, quoteView } from "../highlight.js";

const SKIPS = {
  no_claim: "It claims nothing, so it was not checked.",
  declined: "It declines to answer, so it was not checked.",
  heading: "It is a heading, so it was not checked.",
};
const wordFor = ({ value, status }) => value ?? status;

/** `form` is as for `adviceView`. */
export function verdictView(decision, { claim, sources }, form) {
  const answer = decision.answers.relation;
  const sentences = answer.sentences ?? [];
  const evidence = [answer, ...sentences].flatMap((each) => each.evidence);
  const inSource = ({ id, text }) =>
    highlighted(
      text,
      evidence.filter(({ source }) => source === id),
      `Evidence in ${id}`,
    );
  announce(`Verdict: ${valueName(answer)}.`);
  return [
    h("h2", { class: "unseen" }, "Verdict"),
    answerView(answer, form),
    marked(claim, sentences, answer),
    sentences.length ? bySentence(sentences) : answer.evidence.map(quoteView),
    sources.map(inSource),
    coverageNote(answer),
    provenance(decision),
  ];
}

/** The claim as it was typed. The server counts code points, where a string counts UTF-16 units. */
function marked(claim, sentences, answer) {
  const characters = Array.from(claim);
  const verdicts = sentences.length ? sentences : [{ ...answer, start: 0, end: characters.length }];
  let place = 0;
  const upTo = (end) => characters.slice(place, (place = Math.max(place, end))).join("");
  const parts = verdicts
    .filter(({ value }) => value !== "supports")
    .map((each) => {
      const word = wordFor(each);
      const kind = word === "skipped" ? "skipped" : "unsupported";
      return [
        upTo(each.start),
        h("span", { class: kind, "data-tone": toneOf(word), "data-word": word }, upTo(each.end)),
      ];
    });
  return h("p", { class: "claim", dir: "auto" }, parts, upTo(characters.length));
}

function bySentence(sentences) {
  const item = (sentence) =>
    h(
      "li",
      {},
      h(
        "details",
        { open: sentence.value === "contradicts" },
        h("summary", {}, h("span", { dir: "auto" }, sentence.text), badge(wordFor(sentence))),
        h(
          "div",
          { class: "stack tight" },
          sentence.probabilities && bars({ ...sentence, type: "relation" }),
          sentence.status === "skipped"
            ? h("p", { class: "muted" }, SKIPS[sentence.reason])
            : adviceView(sentence),
          sentence.evidence.map(quoteView),
        ),
      ),
    );
  return h("div", {}, h("h3", {}, "By sentence"), h("ol", { class: "sentences" }, sentences.map(item)));
}
