// Working through a list on the server, verdict by verdict. A subject supplies:
//   path, list          where the list is, and its field in a page
//   read(record)        {media, title, note, pairs}
//   judgement(record, pair)   the path to which a verdict is put
//   question, empty(), and optionally tools, counted(waiting) and mayDiscard

import { call, get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { session } from "../lib/session.js";
import { Bench } from "./bench.js";
import { caseView } from "./case.js";
import { button, loading, notice, switcher, toast, trouble } from "./widgets.js";

const PAGE = 50;

const isOpen = (item) => item.pairs.some((pair) => !pair.verdict);

export class Queue {
  element = el("div");
  #subject;
  #status = "waiting";
  #bench;
  #next;
  #history;

  constructor(subject) {
    this.#subject = subject;
  }

  async reload(status = this.#status) {
    [this.#status, this.#history] = [status, []];
    const statuses = switcher({ waiting: "Waiting", decided: "Decided" }, status, (chosen) => this.reload(chosen));
    const bench = (this.#bench = new Bench(statuses, this.#subject.tools?.()));
    fill(this.element, bench.element);
    bench.say(loading());
    try {
      await this.#fetch(bench, 0);
    } catch (error) {
      return bench.say(trouble("The list cannot be loaded", error, () => this.reload()));
    }
    if (bench.items.length) bench.choose(bench.items[0]);
    else if (status === "waiting") bench.say(this.#subject.empty());
    else bench.say(notice({ symbol: "tray", title: "No verdicts yet", text: "What you have decided is listed here." }));
  }

  say(element) {
    this.#bench.say(element);
  }

  async #fetch(bench, after) {
    const page = await get(this.#subject.path, { status: this.#status, after, limit: PAGE });
    if (bench !== this.#bench) return;
    if (this.#status === "waiting") this.#subject.counted?.(() => page.total);
    const known = new Set(bench.items.map((item) => item.record.id));
    const fresh = page[this.#subject.list].filter((record) => !known.has(record.id));
    const more = () => this.#fetch(bench, page.next).catch((error) => toast(error.message));
    this.#next = page.next && more;
    bench.add(fresh.map((record) => this.#item(record)), this.#next);
  }

  #item(record) {
    const { pairs, ...look } = this.#subject.read(record);
    const item = { record, pairs, first: null };
    item.look = () => {
      if (isOpen(item)) return look;
      const confirmed = pairs.some((pair) => pair.verdict === "copy");
      return { ...look, ...(confirmed ? { note: "Confirmed", tone: "good" } : { note: "Not a copy", tone: "warn" }) };
    };
    item.detail = () => {
      const judge = session.mayWrite() ? (pair, verdict) => this.#judge(item, pair, verdict) : null;
      const discard = this.#subject.mayDiscard && button("Discard", () => this.#discard(item), { look: "quiet", symbol: "trash" });
      const { first } = item;
      item.first = null;
      return caseView({ pairs, first, judge, question: this.#subject.question, extras: [discard, this.#undoButton("quiet")] });
    };
    return item;
  }

  #undoButton(look) {
    const undo = () => {
      const last = this.#history.pop();
      if (last) this.#judge(...last, null).catch((error) => toast(error.message));
    };
    return this.#history.length > 0 && button("Undo", undo, { look, symbol: "undo", keys: "u", hint: true });
  }

  async #judge(item, pair, verdict) {
    const [bench, wasOpen] = [this.#bench, isOpen(item)];
    const record = await call("PUT", this.#subject.judgement(item.record, pair), { verdict });
    // A verdict is on contents, so it also settles any other pair of the same bytes.
    const verdicts = new Map(this.#subject.read(record).pairs.map((each) => [each.id, each.verdict]));
    item.pairs.filter(({ id }) => verdicts.has(id)).forEach((each) => (each.verdict = verdicts.get(each.id)));
    pair.verdict = verdict;
    this.#subject.counted?.((waiting) => waiting + isOpen(item) - wasOpen);
    if (bench !== this.#bench) return;
    bench.redraw(item);
    this.#history = this.#history.filter(([, judged]) => judged !== pair);
    if (verdict) {
      this.#history.push([item, pair]);
      if (bench.chosen === item) await this.#advance(bench.items.indexOf(item));
    } else {
      item.first = pair;
      bench.choose(item);
    }
  }

  async #discard(item) {
    if (!confirm("Erase this upload and its record?")) return;
    try {
      await call("DELETE", `${this.#subject.path}/${item.record.id}`);
    } catch (error) {
      return toast(error.message);
    }
    const place = this.#bench.items.indexOf(item);
    this.#subject.counted?.((waiting) => waiting - isOpen(item));
    this.#history = this.#history.filter(([judged]) => judged !== item);
    this.#bench.remove(item);
    await this.#advance(place);
  }

  /** Go to the first item from `place` on that lacks a verdict. */
  async #advance(place) {
    const bench = this.#bench;
    if (!bench.items.slice(place).some(isOpen)) await this.#next?.();
    const item = bench.items.slice(place).find(isOpen) ?? bench.items.find(isOpen);
    if (item) return bench.choose(item);
    const ending = { symbol: "tick", tone: "good", title: "All done", text: "Everything in this list has a verdict." };
    bench.say(notice(ending, this.#undoButton("")));
  }
}
