// The OpenAPI document, for people.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { keyed } from "../lib/login.js";
import { copyable, facts, loading, trouble } from "../parts/widgets.js";

const TONES = { get: "good", delete: "bad" };

const element = el("div");

/** Descriptions use backticks, and no other Markdown. */
const prose = (text = "") => text.split("`").map((part, n) => (n % 2 ? el("code", part) : part));

function reference({ paths, components }) {
  const resolve = (schema) => (schema.$ref ? components.schemas[schema.$ref.split("/").pop()] : schema);

  function typeOf(given) {
    const schema = resolve(given);
    if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
    if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" or ");
    if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(", ")}]`;
    if (schema.items) return `list of ${typeOf(schema.items)}`;
    return schema.contentMediaType || schema.format === "binary" ? "file" : (schema.type ?? "any");
  }

  /** `outer` holds the shapes that this lies in, since an answer holds its members' answers. */
  function field(name, schema, required, outer = []) {
    const usual = schema.default == null ? "" : `, ${JSON.stringify(schema.default)} by default`;
    const type = el("span.faint", `${typeOf(schema)}${required ? ", required" : usual}. `);
    const inner = resolve(schema.items ?? schema);
    return [el("code", name), [type, prose(schema.description), inner.properties && !outer.includes(inner) && fields(inner, false, outer)]];
  }

  function fields(given, asked, outer = []) {
    const { properties = {}, required = [] } = resolve(given);
    return facts(Object.entries(properties).map(([name, schema]) => field(name, schema, asked && required.includes(name), [...outer, resolve(given)])));
  }

  const content = (heading, types, asked) =>
    Object.entries(types ?? { "no body": {} }).map(([type, { schema }]) => [el("h3", heading, " ", el("small", type)), schema && fields(schema, asked)]);

  function operation({ method, path, description, parameters, requestBody, responses, "x-rights": rights }) {
    const [status, answer] = Object.entries(responses)[0];
    const inUrl = parameters?.map((each) => field(each.name, each.schema, each.required));
    return el(
      "details",
      el("summary", el(`span.chip.${TONES[method] ?? "warn"}`, method.toUpperCase()), el("code", path), el("small", rights ?? "open")),
      el(
        "div",
        el("p", prose(description)),
        inUrl && [el("h3", "In the URL"), facts(inUrl)],
        requestBody && content("Body", requestBody.content, true),
        content(`Answer ${status}`, answer.content),
      ),
    );
  }

  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, details]) => ({ path, method, ...details })));
  return el(
    "div.reference",
    el("h1", "HTTP API"),
    el("p.faint", prose('Send `Authorization: Bearer TOKEN`. A refusal is `{"error": "a sentence"}`. For tools, there is '), el("a", { href: keyed("/openapi.json") }, "openapi.json"), "."),
    el("p.faint", prose("With your token in `TWINPRINT_TOKEN`, this checks the file `photo.jpg`:")),
    copyable("Example", `curl -H "Authorization: Bearer $TWINPRINT_TOKEN" -F file=@photo.jpg '${location.origin}/v1/find'`),
    [...Map.groupBy(operations, (each) => each.tags[0])].map(([tag, group]) => [el("h2", tag), group.map(operation)]),
  );
}

function enter() {
  fill(element, loading());
  get("/openapi.json").then(reference).catch((error) => trouble("The reference cannot be loaded", error, enter)).then((shown) => fill(element, shown));
}

export const api = { title: "API", symbol: "code", element, enter };
