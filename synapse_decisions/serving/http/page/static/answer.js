// Answers, as the server gave them. Nothing here decides anything.

import { adviceView } from "./advice.js";
import { facts, fold, h, prose } from "./dom.js";
import { jsonFile } from "./files.js";
import { count, plural, text, words } from "./format.js";

const MOST_BARS = 8;
const TONES = new Map(
  Object.entries({
    good: ["supports", "PASS", "allow", "approved", "passed"],
    bad: ["contradicts", "FAIL", "deny", "rejected", "failed"],
    unsure: ["insufficient", "REVIEW", "review", "pending", "unfinished", "closest"],
    none: ["abstained", "skipped", "expired"],
  }).flatMap(([tone, names]) => names.map((name) => [name, tone])),
);
const CALIBRATIONS = {
  none: "none: raw probabilities",
  default: "the shipped one",
  fitted: "fitted to your labels",
};

/** For the product's own words only: a user's option called "deny" has no colour. */
export const toneOf = (word) => TONES.get(word) ?? "plain";
export const badge = (word, tone = toneOf(word)) => h("span", { class: "badge", "data-tone": tone }, word);

export function keyName({ type, legend }, key) {
  if (type === "noul") return key === "true" ? "yes" : "no";
  return legend ? text(legend[key]) : key;
}

export function valueName(answer) {
  return answer.value === null ? `abstained: ${words(answer.reason)}` : keyName(answer, String(answer.value));
}

export function headline(word, tone, aside) {
  return h(
    "p",
    { class: "headline", "data-tone": tone },
    h("strong", {}, word),
    aside && h("span", {}, aside),
  );
}

function answerTone({ type, value }) {
  return value === null ? "none" : type === "relation" ? toneOf(value) : "plain";
}

/** For an answer, a sentence's verdict or a ruleset's finding. */
export function bars(answer) {
  if (!answer.probabilities) return null;
  const shares = Object.entries(answer.probabilities);
  if (answer.type === "choice" || shares.length > MOST_BARS) shares.sort((a, b) => b[1] - a[1]);
  const bar = ([key, share]) => {
    const length = h("span");
    length.style.width = `${share * 100}%`;
    return h(
      "li",
      { "data-tone": answer.value !== null && key === String(answer.value) ? answerTone(answer) : null },
      h("span", {}, keyName(answer, key)),
      h("span", { class: "track", "aria-hidden": "true" }, length),
      h("span", { class: "number" }, share.toFixed(3)),
    );
  };
  const list = (some) => h("ul", { class: "bars", "aria-label": "Probabilities" }, some.map(bar));
  const rest = shares.slice(MOST_BARS);
  return [
    list(shares.slice(0, MOST_BARS)),
    rest.length > 0 && fold(`${rest.length} less likely`, () => list(rest)),
  ];
}

/** `form` is as for `adviceView`. A stored answer has none. */
export function answerView(answer, form) {
  const { value, reason, mean, dispersion, confidence } = answer;
  const top = Object.keys(answer.legend ?? {}).length - 1;
  const spread =
    mean != null && `mean ${mean.toFixed(2)} from 0 to ${top}, dispersion ${dispersion.toFixed(2)}`;
  const claimed = confidence != null && `The provider claims a confidence of ${confidence.toFixed(2)}.`;
  const remarks = [claimed, ...(answer.notes ?? [])].filter(Boolean);
  return [
    value === null
      ? headline("abstained", "none", words(reason))
      : headline(valueName(answer), answerTone(answer), spread),
    bars(answer),
    adviceView(answer, form),
    remarks.map((remark) => h("p", { class: "muted" }, prose(remark))),
  ];
}

export function coverageNote({ coverage }) {
  if (!coverage) return null;
  const rest = coverage.only_searched ? `; ${count(coverage.only_searched)} were only searched.` : ".";
  const unread = ({ source, detail }) =>
    h("p", { class: "notice", "data-tone": "bad" }, h("strong", {}, `Not read: ${source}.`), ` ${detail}`);
  return [
    coverage.unread?.map(unread),
    h(
      "small",
      {},
      `The model read ${count(coverage.read)} of ${plural(coverage.characters, "character")}${rest}`,
    ),
  ];
}

export function provenance(decision) {
  const {
    provenance: { steps, skipped = [], input_sha256 },
    usage,
    answers,
  } = decision;
  const models = new Set(
    steps.map((step) => [step.model ?? step.kind, step.precision].filter(Boolean).join(" ")),
  );
  const hosted = steps.some((step) => step.execution === "hosted");
  const cost =
    usage.cost_usd === null ? "cost unknown" : usage.cost_usd > 0 && `$${usage.cost_usd.toFixed(6)}`;
  const line = [...models, hosted ? "hosted" : "local", cost];
  const calibrations = new Set(Object.values(answers).map((answer) => CALIBRATIONS[answer.calibration]));
  const pins = () => [
    facts([
      ["decision", decision.id],
      ["input sha256", input_sha256],
      ["calibration", [...calibrations].join("; ")],
      ["usage", `${plural(usage.calls, "call")}, ${plural(usage.input_tokens, "token")}`],
      ["time", `${count(Math.round(usage.latency_ms))} ms`],
      ...skipped.map(({ provider, detail }) => [`skipped ${provider}`, detail]),
      ...steps.flatMap((step) => Object.entries(step).map(([name, value]) => [words(name), value])),
    ]),
  ];
  return h(
    "footer",
    { class: "provenance" },
    h("small", {}, line.filter(Boolean).join(" · ")),
    fold("Provenance", pins),
    fold("JSON", () => jsonFile("result.json", decision).element),
  );
}
