// A list of items beside the one that is chosen. An item has `look()`, which gives its row's
// {media, title, note, tone}, and `detail()`, which gives its element.

import { el, fill } from "../lib/dom.js";
import { button, thumbnail } from "./widgets.js";

export class Bench {
  items = [];
  chosen = null;
  #rows = new Map();
  #list = el("div.rows");
  #detail = el("section");
  #place = el("span");
  #more = null;

  constructor(...tools) {
    const step = (label, by, symbol, keys) =>
      button(label, () => this.step(by), { look: "quiet.square", symbol, keys, "data-repeats": true });
    const stepper = el("div.stepper", this.#place, step("Previous", -1, "up", "k arrowup"), step("Next", 1, "down", "j arrowdown"));
    this.element = el("div.bench", el("aside", el("header", tools), this.#list, stepper), this.#detail);
  }

  /** `more`, if given, fetches further items. */
  add(items, more = null) {
    this.#more?.remove();
    for (const item of items) {
      this.items.push(item);
      this.#rows.set(item, { element: el("button.row", { onclick: () => this.choose(item) }) });
      this.#list.append(this.#rows.get(item).element);
      this.redraw(item);
    }
    this.#more = more && this.#list.appendChild(button("Show more", more));
    this.#count();
  }

  remove(item) {
    this.#rows.get(item).element.remove();
    this.#rows.delete(item);
    this.items.splice(this.items.indexOf(item), 1);
    if (item === this.chosen) this.chosen = null;
    this.#count();
  }

  redraw(item) {
    const row = this.#rows.get(item);
    if (!row) return;
    const { media, title, note, tone = "" } = item.look();
    if (!row.picture || media !== row.media) Object.assign(row, { media, picture: thumbnail(media) });
    fill(row.element, row.picture, el(`span.words.${tone}`, el("b.clipped", title), el("small.clipped", note)));
  }

  choose(item) {
    this.chosen = item;
    this.#rows.forEach(({ element }, each) => element.setAttribute("aria-current", each === item));
    fill(this.#detail, item.detail());
    this.#rows.get(item).element.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.#count();
  }

  /** Show something in place of an item. */
  say(element) {
    this.chosen = null;
    this.#rows.forEach((row) => row.element.setAttribute("aria-current", false));
    fill(this.#detail, element);
    this.#count();
  }

  step(by) {
    const item = this.items.at(this.chosen ? Math.max(0, this.items.indexOf(this.chosen) + by) : Math.min(by, 0));
    if (!item) this.#more?.click();
    else if (item !== this.chosen) this.choose(item);
  }

  #count() {
    const total = `${this.items.length}${this.#more ? "+" : ""}`;
    this.#place.textContent = this.chosen ? `${this.items.indexOf(this.chosen) + 1} of ${total}` : "";
  }
}
