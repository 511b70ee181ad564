// Building elements. A string child always becomes a text node: nothing on this page is parsed as markup.

/** An attribute that is null or false is left out, and so is such a child. `onclick` and the like add listeners. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Scrolls to an element whose start is out of sight, as a result is on a narrow screen. */
export function reveal(element) {
  const { top } = element.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.75) element.scrollIntoView();
}

/** Says it to a screen reader. */
export function announce(text) {
  fill(document.getElementById("announcer"), text);
}

/** A message whose `backticked` parts are shown as code. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** Names and values, leaving out those with no value. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value != null && value !== false && value !== "");
  return h(
    "dl",
    { class: "facts" },
    given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** Its content is built when it is first opened. */
export function fold(label, build) {
  const details = h("details", {}, h("summary", {}, label));
  details.addEventListener("toggle", () => details.append(h("div", { class: "stack" }, build())), {
    once: true,
  });
  return details;
}

export function json(value) {
  return h("pre", {}, JSON.stringify(value, null, 2));
}

/** On a narrow screen each row becomes a block, and each cell shows its column's name. */
export function table(columns, rows) {
  const head = h(
    "tr",
    {},
    columns.map((name) => h("th", { scope: "col" }, name)),
  );
  const cell = (content, index) => h("td", { "data-label": columns[index] }, h("div", {}, content));
  return h(
    "table",
    {},
    h("thead", {}, head),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, row.map(cell))),
    ),
  );
}

export function empty(title, advice) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, prose(advice)));
}
