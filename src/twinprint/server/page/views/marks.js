// Every "not a copy" mark.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { count } from "../lib/text.js";
import { markEntry } from "../parts/marks.js";
import { button, loading, notice, toast, trouble } from "../parts/widgets.js";

const element = el("div");

async function extend(list, after) {
  const { marks, next, total } = await get("/v1/marks", { after, limit: 50 });
  list.append(...marks.map((mark) => markEntry(mark, [], enter)));
  const more = button("Show more", () => extend(list, next).then(() => more.remove(), (error) => toast(error.message)));
  if (next) list.append(more);
  return total;
}

async function enter() {
  const list = el("div.listing");
  if (!element.children.length) fill(element, loading());
  const shown = await extend(list, "").then(
    (total) => total
      ? el("div.sheet", el("h1", "Not a copy"), el("p.faint", `${count(total, "mark")}, the latest first. No search pairs two files while their mark stands.`), list)
      : notice({ symbol: "unlike", title: "No marks", text: "Two files that are marked as not a copy are listed here, where the mark can be withdrawn." }),
    (error) => trouble("The marks cannot be loaded", error, enter),
  );
  fill(element, shown);
}

export const marks = { title: "Marks", symbol: "unlike", element, enter };
