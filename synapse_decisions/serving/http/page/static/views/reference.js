// The API's reference, from the server's own OpenAPI document.

import { badge } from "../answer.js";
import { fold, h, prose, table } from "../dom.js";
import { copyButton } from "../files.js";
import { Slot } from "../slot.js";

export const title = "API";
export const summary = "The routes of this server. Bodies and replies are JSON.";

export function create() {
  const slot = new Slot();
  const enter = () => slot.load((call) => call("openapi.json"), reference);
  return { element: h("div", { class: "reference" }, slot.element), enter };
}

function reference({ info, paths, components: { schemas } }) {
  const base = new URL(".", location.href).href;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => route(method, path, operation, schemas, base)),
  );
  const error = (name) => [h("p", {}, prose(schemas[name].description)), fieldsOf(schemas[name], schemas)];
  return [
    h(
      "p",
      { class: "muted" },
      prose(
        `A Jev client's base URL is \`${base.slice(0, -1)}\`. If the server has a key, or the model is hosted, put the key or the token in \`$KEY\`. Otherwise it may stay unset. `,
      ),
      h("a", { href: "openapi.json" }, "openapi.json"),
      ` describes version ${info.version}.`,
    ),
    routes,
    h("article", { class: "card stack tight" }, h("h2", {}, "Errors"), ["Failure", "Invalid"].map(error)),
  ];
}

function route(method, path, { summary, requestBody, responses, security }, schemas, base) {
  const shapeOf = (part) => named(Object.values(part.content)[0].schema, schemas)[0];
  const reply = shapeOf(responses[200]);
  return h(
    "article",
    { class: "card stack tight" },
    h(
      "div",
      { class: "row" },
      badge(method.toUpperCase()),
      h("h2", { class: "code" }, path),
      !security.length && h("small", {}, "needs no key"),
    ),
    h("p", {}, prose(summary)),
    path.startsWith("/v1/") && curl(base + path.slice(1), requestBody?.content["application/json"].example),
    requestBody && fieldsOf(shapeOf(requestBody), schemas),
    reply && fold(`Reply: ${reply.title}`, () => fieldsOf(reply, schemas)),
  );
}

function curl(url, example) {
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const lines = [
    `curl ${quoted(url)}`,
    '-H "Authorization: Bearer $KEY"',
    example && "-H 'Content-Type: application/json'",
    example && `-d ${quoted(JSON.stringify(example))}`,
  ];
  const shown = h("pre", {}, lines.filter(Boolean).join(" \\\n  "));
  return [shown, h("div", { class: "row" }, copyButton(shown, "the example"))];
}

/** The named schemas that this one refers to. */
function named(schema, schemas) {
  if (schema.$ref) return [schemas[typeName(schema)]];
  const inner = [...(schema.anyOf ?? []), schema.items, schema.additionalProperties];
  return inner.filter(Boolean).flatMap((each) => named(each, schemas));
}

function typeName(schema) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map(typeName).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return `list of ${typeName(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeName(schema.additionalProperties)}`;
  return schema.type ?? "any";
}

function fieldsOf({ properties, required = [] }, schemas) {
  const row = ([name, schema]) => [
    [h("code", {}, name), !required.includes(name) && h("small", {}, " optional")],
    h("span", { class: "muted" }, typeName(schema)),
    [
      schema.description && prose(schema.description),
      schema.examples?.map((each) => [" ", h("code", {}, JSON.stringify(each))]),
    ],
  ];
  const parts = new Set(Object.values(properties).flatMap((schema) => named(schema, schemas)));
  return [
    table(["Field", "Type", "Meaning"], Object.entries(properties).map(row)),
    [...parts].map((schema) => fold(schema.title, () => fieldsOf(schema, schemas))),
  ];
}
