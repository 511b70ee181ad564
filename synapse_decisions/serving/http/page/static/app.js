// Shows the view that the address names. A view is built once, so what was typed in it survives a visit elsewhere.

import { takeTokenFromAddress } from "./credential.js";
import { h } from "./dom.js";
import * as check from "./views/check.js";
import * as patterns from "./views/patterns.js";
import * as questions from "./views/questions.js";
import * as api from "./views/reference.js";
import * as review from "./views/review.js";
import * as runs from "./views/runs.js";

const VIEWS = new Map(Object.entries({ check, questions, patterns, runs, review, api }));
const main = document.querySelector("main");
const built = new Map();

function build(view) {
  const { element, enter } = view.create();
  const heading = h("header", {}, h("h1", {}, view.title), h("p", {}, view.summary));
  return { section: h("section", { class: "view" }, heading, element), enter };
}

function route(event) {
  takeTokenFromAddress(event && new URL(event.oldURL).hash);
  const [asked, argument] = location.hash.slice(1).split("/");
  const name = VIEWS.has(asked) ? asked : location.pathname.endsWith("/docs") ? "api" : "check";
  if (!built.has(name)) built.set(name, build(VIEWS.get(name)));
  const { section, enter } = built.get(name);
  if (!section.isConnected) main.replaceChildren(section);
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  document.title = `${VIEWS.get(name).title} · synapse-decisions`;
  scrollTo(0, 0);
  enter(argument);
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", route);
// A file that is dropped beside a form would otherwise replace the page, and all that was typed.
for (const type of ["dragover", "drop"])
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
route();
