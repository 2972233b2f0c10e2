// Originals that only resemble a query. They have no score, no colour and no verdict.

import { el } from "../lib/dom.js";
import { idOf, ofOriginal } from "../lib/media.js";
import { brief, plain } from "../lib/text.js";
import { showOriginal } from "./original.js";
import { thumbnail } from "./widgets.js";

const WHY = {
  template: "One template, filled in otherwise",
  scene: "Another shot of one scene",
  redrawn: "One layout, with none of its detail",
  sound: "Its sound, under other pictures",
};

function entry({ original: name, why, collection }) {
  const id = idOf(name, collection);
  const onclick = () => showOriginal({ id, name }, () => {});
  const words = el("span.words", el("b.clipped", { title: plain(name) }, brief(name)), el("small", WHY[why] ?? why, collection && ` · in ${plain(collection)}`));
  return el("button", { type: "button", onclick }, thumbnail(ofOriginal({ id })), words);
}

export const similarList = (similar) =>
  similar?.length > 0 &&
  el(
    "section.apart.similar",
    el("h3", "Similar, but not a match"),
    el("p", "Nothing shows that the upload was made from these."),
    el("div", similar.map(entry)),
  );
