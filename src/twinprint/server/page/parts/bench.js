// A list of items beside the one that is chosen. An item has an `id`, `look()`, which gives its row's
// {media, title, note, tone}, and `detail(match)`, which gives its element.

import { el, fill } from "../lib/dom.js";
import { button, thumbnail } from "./widgets.js";

export class Bench {
  items = [];
  chosen = null;
  /** What is beside the list. */
  shown = null;
  /** A place below the tools. */
  panel = el("div.panel");
  /** Hears of each item that comes on screen, and whether the user picked it. */
  onchoose = () => {};
  /** Hears of each change of a tick. */
  ontick = () => {};
  #rows = new Map();
  #list = el("div.rows");
  #detail = el("section");
  #place = el("span");
  #more = null;

  constructor(...tools) {
    const step = (label, by, symbol, keys) =>
      button(label, () => this.step(by), { look: "quiet.square", symbol, keys, "data-repeats": true });
    const stepper = el("div.stepper", this.#place, step("Previous", -1, "up", "k arrowup"), step("Next", 1, "down", "j arrowdown"));
    this.element = el("div.bench", el("aside", el("header", tools), this.panel, this.#list, stepper), this.#detail);
  }

  /** `more`, if given, fetches further items. */
  add(items, more = null) {
    this.#more?.remove();
    for (const item of items) {
      const element = el("button.row", { onclick: () => this.choose(item) });
      const tick = el("input", { type: "checkbox", onchange: () => this.ontick() });
      this.items.push(item);
      this.#rows.set(item, { element, tick, entry: this.#list.appendChild(el("div.entry", tick, element)) });
      this.redraw(item);
    }
    this.#more = more && this.#list.appendChild(button("Show more", more));
    this.#count();
  }

  find(id) {
    return this.items.find((item) => item.id === id);
  }

  get ticked() {
    return this.items.filter((item) => this.#rows.get(item).tick.checked);
  }

  tickAll(checked) {
    this.#rows.forEach(({ tick }) => (tick.checked = checked));
  }

  remove(item) {
    this.#rows.get(item).entry.remove();
    this.#rows.delete(item);
    this.items.splice(this.items.indexOf(item), 1);
    if (item === this.chosen) this.chosen = null;
    this.#count();
  }

  redraw(item) {
    if (item === this.chosen) this.shown.update?.();
    const row = this.#rows.get(item);
    if (!row) return;
    const { media, title, note, tone = "" } = item.look();
    if (!row.picture || media !== row.media) Object.assign(row, { media, picture: thumbnail(media), words: null });
    if (row.words === (row.words = `${title}\n${note}`)) return;
    row.tick.ariaLabel = `Select ${title}`;
    fill(row.element, row.picture, el(`span.words.${tone}`, el("b.clipped", title), el("small.clipped", note)));
  }

  /** `picked` is false if the page chose it, as on loading. */
  choose(item, { match, picked = true } = {}) {
    this.#put(item, item.detail(match));
    // Not now, which would lay the page out twice for one frame.
    requestAnimationFrame(() => this.#rows.get(item)?.element.scrollIntoView({ block: "nearest", inline: "nearest" }));
    this.onchoose(item, { match, picked });
  }

  /** Show something in place of an item. */
  say(element) {
    this.#put(null, element);
  }

  step(by) {
    const item = this.items.at(this.chosen ? Math.max(0, this.items.indexOf(this.chosen) + by) : Math.min(by, 0));
    if (!item) this.#more?.click();
    else if (item !== this.chosen) this.choose(item);
  }

  #put(item, element) {
    this.#rows.get(this.chosen)?.element.removeAttribute("aria-current");
    this.#rows.get(item)?.element.setAttribute("aria-current", true);
    [this.chosen, this.shown] = [item, element];
    fill(this.#detail, element);
    this.#count();
  }

  #count() {
    const total = `${this.items.length}${this.#more ? "+" : ""}`;
    this.#place.textContent = this.chosen ? `${this.items.indexOf(this.chosen) + 1} of ${total}` : "";
  }
}
