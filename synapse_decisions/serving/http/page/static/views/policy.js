// The controls that state a verdict policy. What a policy does to a row is the server's to say.

import { keyName } from "../answer.js";
import { fill, h, prose } from "../dom.js";
import { jsonFile } from "../files.js";
import { text } from "../format.js";
import { button, field } from "../forms.js";

const SETTLE_MS = 120;

/** `stated` gets every question's whole rule, so that a file of `policy()` gives the verdicts that are shown. */
export function policyEditor(questions, stated, changed) {
  const policy = () => ({ questions: Object.fromEntries(stated) });
  const rules = h("div", { class: "stack" });
  const file = jsonFile("policy.json", {});
  let timer;

  function update() {
    file.show(policy());
    clearTimeout(timer);
    timer = setTimeout(changed, SETTLE_MS);
  }

  function build() {
    for (const { id, rule } of questions) stated.set(id, stated.get(id) ?? structuredClone(rule));
    file.show(policy());
    fill(
      rules,
      questions.map((question) => ruleEditor(question, stated.get(question.id), update)),
    );
  }

  function reset() {
    stated.clear();
    build();
    update();
  }

  build();
  const element = h(
    "section",
    { class: "stack", "aria-label": "Policy" },
    rules,
    h(
      "small",
      {},
      "A threshold applies to the bad answers' probabilities together. An abstention never passes.",
    ),
    h("div", {}, button("Reset", reset)),
    h(
      "details",
      {},
      h("summary", {}, "As a policy file"),
      h(
        "div",
        { class: "stack tight" },
        file.element,
        h("small", {}, prose("For `results RUN --policy FILE`.")),
      ),
    ),
  );
  return { element, policy };
}

/** It changes `rule` in place. */
function ruleEditor(question, rule, changed) {
  const legend = question.type === "score" ? question.criteria : null;
  const sliders = [slider("review_at", "REVIEW from", "unsure"), slider("fail_at", "FAIL from", "bad")];

  function slider(name, label, tone) {
    const input = h("input", { type: "range", min: 0, max: 1, step: 0.01, "data-tone": tone });
    const shown = h("span", { class: "number", "aria-hidden": "true" });
    input.addEventListener("input", () => {
      // One slider pushes the other, since REVIEW cannot begin above FAIL.
      const value = input.valueAsNumber;
      Object.assign(rule, {
        review_at: Math.min(rule.review_at, value),
        fail_at: Math.max(rule.fail_at, value),
      });
      rule[name] = value;
      sliders.forEach((each) => each.show());
      changed();
    });
    const show = () => {
      input.value = rule[name];
      fill(shown, rule[name].toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 6 }));
    };
    show();
    return { show, element: h("div", { class: "slider" }, field(label, input), shown) };
  }

  function box(key) {
    const onchange = ({ target }) => {
      rule.bad = target.checked ? [...rule.bad, key] : rule.bad.filter((other) => other !== key);
      changed();
    };
    const input = h("input", { type: "checkbox", checked: rule.bad.includes(key), onchange });
    return h("label", {}, input, h("span", {}, keyName({ type: question.type, legend }, key)));
  }

  return h(
    "fieldset",
    { class: "question stack tight" },
    h("legend", {}, question.id),
    question.instructions && h("p", { class: "muted" }, text(question.instructions)),
    sliders.map(({ element }) => element),
    h("fieldset", {}, h("legend", {}, "Bad answers"), h("div", { class: "boxes" }, question.keys.map(box))),
  );
}
