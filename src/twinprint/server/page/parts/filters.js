// What narrows a queue. A filter has the fields that the server takes, as text.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { plain } from "../lib/text.js";
import { dialog } from "./widgets.js";

const KINDS = { image: "Pictures", video: "Videos", audio: "Sound files" };
const OUTCOMES = { copy: "Confirmed", "not-copy": "Not a copy", removed: "Original removed" };
const WORDS = {
  search: (text) => `“${plain(text)}”`,
  kind: (kind) => KINDS[kind],
  collection: (name) => `In ${plain(name)}`,
  min_score: (score) => `Score from ${score}`,
  max_score: (score) => `Score up to ${score}`,
  outcome: (outcome) => OUTCOMES[outcome],
};

/** Only the fields that narrow. */
export const narrowing = (filter) => Object.fromEntries(Object.entries(filter).filter(([name, value]) => value && Object.hasOwn(WORDS, name)));

export const filterWords = (filter) => Object.entries(narrowing(filter)).map(([name, value]) => WORDS[name](value)).join(" · ");

export const options = (choices, chosen, any) =>
  [["", any], ...choices].map(([value, label]) => el("option", { value, selected: value === chosen }, plain(label)));

export const collectionNames = async () => (await get("/v1/collections")).collections.map(({ name }) => [name, name]);

export function editFilter(filter, scored, apply) {
  const field = (label, control) => el("label", el("span", label), control);
  const choice = (name, choices) => el("select", { name }, options(Object.entries(choices), filter[name], "Any"));
  const score = (name) => el("input", { name, type: "number", min: 0, max: 1, step: "any", value: filter[name] });
  const collection = choice("collection", filter.collection ? { [filter.collection]: filter.collection } : {});
  collectionNames().then((names) => fill(collection, options(names, collection.value, "Any")), () => {});
  const onsubmit = (event) => {
    event.preventDefault();
    box.close();
    apply(Object.fromEntries(new FormData(event.target)));
  };
  const form = el(
    "form.fields",
    { onsubmit },
    field("Name or label", el("input", { name: "search", type: "search", value: filter.search, autofocus: true })),
    field("Kind", choice("kind", KINDS)),
    field("Collection", collection),
    scored && [field("Lowest score", score("min_score")), field("Highest score", score("max_score"))],
    filter.status === "decided" && field("Verdict", choice("outcome", OUTCOMES)),
    el("footer", el("button.button.primary", "Apply")),
  );
  const box = dialog("", "Filter", form);
}
