// What follows from confirmed duplicates. The server moves no file, so this leads to the command that does.

import { href } from "../lib/address.js";
import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { bytes, count, plain } from "../lib/text.js";
import { button, copyable, foldable, loading, notice, trouble } from "../parts/widgets.js";

const STATES = {
  spare: ({ bytes: size }) => `Ready to move · ${bytes(size)}`,
  gone: () => "Moved, or gone",
  kept: ({ keep }) => `Stays: ${plain(keep)}`,
  uploaded: () => "It or its best copy is no file in a folder. Open it to remove it from the catalogue.",
};

const element = el("div");

function entry(copy) {
  const name = el("a", { href: href({ view: "catalogue", id: copy.id }) }, foldable(plain(copy.name)));
  return el("div", el("span.words", name, el("small", STATES[copy.state](copy))));
}

function sheet({ copies, total, spare, bytes: size, move, undo }) {
  if (!total && !undo.length) return notice({ symbol: "copies", title: "No confirmed copies", text: "Confirm a lesser copy among the duplicates, and it can be moved aside from here." });
  return el(
    "div.sheet",
    el("h1", "Spare copies"),
    el("p.faint", `${count(total, "copy is", "copies are")} confirmed, and ${spare ? `${spare.toLocaleString("en")} can be moved, which frees ${bytes(size)}` : "none is left to move"}.`),
    move && [el("h2", "Move them aside"), el("p", "Run this on the server's machine. It moves only confirmed copies that hold nothing more than their best copy, and deletes nothing. You may change the last folder."), copyable("Move", move)],
    undo.length > 0 && [el("h2", "Bring them back"), undo.map((command) => copyable("Undo", command))],
    el("div.buttons", button("Refresh", enter, { symbol: "refresh" }), el("a.button", { href: href({ view: "duplicates" }) }, "Back to the duplicates")),
    el("div.listing", copies.map(entry), total > copies.length && el("p.faint", `And ${count(total - copies.length, "other")}.`)),
  );
}

function enter() {
  fill(element, loading());
  get("/v1/groups/spare").then(sheet, (error) => trouble("The copies cannot be listed", error, enter)).then((shown) => fill(element, shown));
}

export const spare = { title: "Spare copies", under: "duplicates", element, enter };
