// Working through a list on the server, verdict by verdict. A subject supplies:
//   view, path, list    its address on the page and on the server, and its field in a page
//   read(record)        {media, title, note, pairs}
//   pairPath(id, pair)  where a pair is on the server
//   noun, question, empty(), and optionally tools(), ending(), scored and mayDiscard

import { note, visit } from "../lib/address.js";
import { call, download, get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { session } from "../lib/session.js";
import { Bench } from "./bench.js";
import { bulkBar } from "./bulk.js";
import { caseView, firstOpen, readied, summaryOf } from "./case.js";
import { editFilter, filterWords, narrowing } from "./filters.js";
import { allSaved, isOpen, Judge, rereading } from "./judging.js";
import { ask, button, loading, notice, switcher, toast, trouble } from "./widgets.js";

const PAGE = 50;
const AHEAD = 3;

const waits = (item) => item.pairs.some(isOpen);

export class Queue {
  element = el("div");
  #subject;
  #judge = new Judge((pair) => this.#redraw(pair.item));
  #filter = {};
  #bench;
  #tally;
  #next;
  /** Whether it has said that nothing is there. */
  #atEnd = false;

  constructor(subject) {
    this.#subject = subject;
    session.addEventListener("change", () => this.element.isConnected && this.#refresh().catch(() => {}));
  }

  enter({ id, match, filter }, arriving) {
    const wanted = { status: filter.status === "decided" ? "decided" : "", ...narrowing(filter) };
    const isSame = !arriving && id && JSON.stringify(wanted) === JSON.stringify(this.#filter);
    this.#filter = wanted;
    return isSame ? this.#open(id, match - 1) : this.reload(id, match - 1);
  }

  async reload(id, match) {
    const bench = (this.#bench = this.#newBench());
    [this.#next, this.#atEnd] = [null, false];
    fill(this.element, bench.element);
    bench.say(loading());
    try {
      await allSaved();
      await this.#fetch(bench, "");
    } catch (error) {
      return bench.say(trouble("The list cannot be loaded", error, () => this.reload(id, match)));
    }
    if (bench !== this.#bench) return;
    if (id) await this.#open(id, match);
    else if (bench.items.length) bench.choose(bench.items[0], { picked: false });
    else this.#end(this.#nothing());
  }

  say(element) {
    this.#atEnd = false;
    this.#bench.say(element);
  }

  get #isWaiting() {
    return !this.#filter.status;
  }

  get #query() {
    return { ...this.#filter, status: this.#filter.status || "waiting" };
  }

  #place(id, match) {
    return { view: this.#subject.view, id, match: match + 1, filter: this.#filter };
  }

  #newBench() {
    const { view, scored, tools } = this.#subject;
    const [filter, look] = [this.#filter, "quiet.square"];
    const narrow = (changes) => visit({ view, filter: { status: filter.status, ...changes } });
    const turn = (status) => narrow({ ...filter, outcome: "", status: status === "decided" ? status : "" });
    const bench = new Bench(switcher({ waiting: "Waiting", decided: "Decided" }, this.#query.status, turn), tools?.());
    const bulk = el("div");
    const select = ({ currentTarget }) => {
      const selecting = bench.element.classList.toggle("selecting");
      currentTarget.ariaPressed = selecting;
      fill(bulk, selecting && bulkBar(this.#subject, bench, filter, (undo) => this.#afterMany(undo)));
    };
    const words = filterWords(filter);
    this.#tally = el("p.tally");
    fill(
      bench.panel,
      el(
        "div",
        this.#tally,
        button("Filter", () => editFilter(filter, scored, narrow), { look, symbol: "filter", keys: "f" }),
        this.#isWaiting && session.mayWrite() && button("Select several", select, { look, symbol: "ticks", "aria-pressed": false }),
      ),
      words && el("div.narrowed", el("p", words), button("Clear the filter", () => narrow({}), { look, symbol: "cross" })),
      bulk,
    );
    bench.onchoose = (item, { match, picked }) => {
      this.#atEnd = false;
      note(this.#place(item.id, match), !picked);
      // After the frame, so that none of this delays it.
      requestAnimationFrame(() => setTimeout(() => bench.chosen === item && this.#lookAhead(item)));
    };
    return bench;
  }

  #setTotal(total) {
    this.#tally.textContent = `${total.toLocaleString("en")} ${this.#query.status}`;
  }

  /** Add a page to the list, and give its items. */
  async #fetch(bench, after) {
    const take = rereading(bench.items.flatMap((item) => item.pairs));
    const page = await get(this.#subject.path, { ...this.#query, after, limit: PAGE });
    if (bench !== this.#bench) return [];
    this.#setTotal(page.total);
    const known = new Map(bench.items.map((item) => [item.id, item]));
    const items = page[this.#subject.list].map((record) => (known.has(record.id) ? this.#merge(known.get(record.id), record, take) : this.#item(record)));
    let asked;
    this.#next = page.next && (() => (asked ??= this.#fetch(bench, page.next).catch((error) => ([asked] = [null, toast(error.message)]))));
    bench.add(items.filter(({ id }) => !known.has(id)), this.#next);
    return items;
  }

  async #open(id, match) {
    const bench = this.#bench;
    try {
      const record = bench.find(id) ? null : await get(`${this.#subject.path}/${encodeURIComponent(id)}`);
      if (bench !== this.#bench) return;
      if (!bench.find(id)) bench.add([this.#item(record)], this.#next);
      bench.choose(bench.find(id), { match, picked: false });
    } catch (error) {
      this.say(trouble(`That ${this.#subject.noun} cannot be shown`, error));
    }
  }

  #pairsOf(record, item) {
    const { path, read, pairPath } = this.#subject;
    return read(record).pairs.map((pair) => {
      const own = (now) => read(now).pairs.find(({ key }) => key === pair.key);
      return Object.assign(pair, {
        item,
        put: (body) => call("PUT", pairPath(record.id, pair), body).then(own),
        read: () => get(`${path}/${record.id}`).then(own),
        report: () => download(`${pairPath(record.id, pair)}/report`),
      });
    });
  }

  #item(record) {
    const { question, read, mayDiscard } = this.#subject;
    const { media, title, note: brief } = read(record);
    const item = { id: record.id, look: () => ({ media, title, note: brief, ...summaryOf(item.pairs) }) };
    item.pairs = this.#pairsOf(record, item);
    const extras = () => [
      mayDiscard && session.mayWrite() && button("Discard", () => this.#discard(item), { look: "quiet", symbol: "trash" }),
      this.#undoButton("quiet"),
    ];
    const [judge, shown] = [(pair, verdict) => this.#give(pair, verdict), (match) => note(this.#place(item.id, match), true)];
    item.detail = (first) => caseView({ pairs: item.pairs, first, judge, shown, question, extras });
    return item;
  }

  /** Bring an item in line with the server's record. */
  #merge(item, record, take) {
    const fresh = this.#pairsOf(record, item);
    const isAlike = fresh.length === item.pairs.length && fresh.every(({ id, key }, n) => id === item.pairs[n].id && key === item.pairs[n].key);
    if (isAlike) item.pairs.forEach((pair, n) => take(pair, fresh[n]));
    else item.pairs = fresh;
    if (!isAlike && this.#bench.chosen === item) this.#bench.choose(item, { picked: false });
    this.#redraw(item);
    return item;
  }

  async #reread(item) {
    const take = rereading(item.pairs);
    this.#merge(item, await get(`${this.#subject.path}/${item.id}`), take);
  }

  #redraw(item) {
    this.#bench.redraw(item);
    if (this.#bench.chosen) this.#bench.shown.update();
  }

  async #refresh() {
    const bench = this.#bench;
    if (bench.chosen) this.#reread(bench.chosen).catch(() => {});
    const { total } = await get(this.#subject.path, { ...this.#query, limit: 1 });
    if (bench !== this.#bench) return;
    this.#setTotal(total);
    if (total && this.#atEnd) this.reload();
  }

  /** The items that come next are read anew, so that those which others have judged are passed over. */
  async #lookAhead(item) {
    const bench = this.#bench;
    this.#reread(item).catch(() => {});
    const following = bench.items.slice(bench.items.indexOf(item) + 1).filter((each) => !this.#isWaiting || waits(each));
    if (following.length < 3 * AHEAD) this.#next?.();
    const warm = (pair) => pair.removed || readied(pair).catch(() => {});
    await Promise.all(item.pairs.filter(isOpen).slice(0, 2).map(warm));
    // A video holds two of the browser's few connections.
    for (const [n, each] of following.slice(0, AHEAD).entries()) {
      if (bench.chosen !== item || (n && each.look().media.kind === "video")) return;
      await Promise.all([this.#reread(each).catch(() => {}), warm(each.pairs[firstOpen(each.pairs)])]);
    }
  }

  #give(pair, verdict) {
    const { item } = pair;
    // A verdict is on contents, so it also settles any other pair of the same bytes.
    const twins = item.pairs.filter((each) => each !== pair && each.key === pair.key);
    const follow = () => twins.forEach((twin) => Object.assign(twin, { verdict: pair.verdict, judged: pair.judged }));
    this.#judge.give(pair, verdict).then(follow).then(() => this.#redraw(item));
    follow();
    this.#redraw(item);
    if (verdict) this.#advance(this.#bench.items.indexOf(item));
  }

  #undoButton(look) {
    const undo = () => {
      const pair = this.#judge.undo();
      const item = pair && this.#bench.find(pair.item.id);
      if (item && item === pair.item) this.#bench.choose(item, { match: item.pairs.indexOf(pair) });
      else if (pair) this.reload(pair.item.id, pair.item.pairs.indexOf(pair));
    };
    return this.#judge.canUndo && button("Undo", undo, { look, symbol: "undo", keys: "u", hint: true });
  }

  #afterMany(undo) {
    const refresh = () => [this.reload(), session.changed()];
    if (undo) this.#judge.remember(() => void undo().then(refresh));
    refresh();
  }

  async #discard(item) {
    const [bench, text] = [this.#bench, `${item.look().title} and its record are erased. Its verdicts stay.`];
    if (!(await ask({ title: "Discard this upload?", text, yes: "Erase it", look: "danger" }))) return;
    try {
      await allSaved();
      await call("DELETE", `${this.#subject.path}/${item.id}`);
    } catch (error) {
      return toast(error.message);
    }
    session.changed();
    const place = bench.items.indexOf(item);
    bench.remove(item);
    if (bench === this.#bench) this.#isWaiting ? this.#advance(place) : this.reload();
  }

  /** Go to the first item from `place` on that waits. Only the server can say that none does. */
  async #advance(place) {
    const bench = this.#bench;
    const item = bench.items.slice(place).find(waits);
    if (item) return bench.choose(item);
    if (!this.#isWaiting) return;
    const waiting = loading();
    bench.say(waiting);
    try {
      await allSaved();
      const [first] = await this.#fetch(bench, "");
      if (bench !== this.#bench || bench.shown !== waiting) return;
      if (first) return bench.choose(bench.items.slice(place).find(waits) ?? first);
    } catch (error) {
      return bench.say(trouble("The list cannot be loaded", error, () => this.reload()));
    }
    note(this.#place());
    const text = filterWords(this.#filter) ? "Nothing that fits the filter is waiting." : "Nothing is waiting.";
    this.#end(notice({ symbol: "tick", tone: "good", title: "All done", text }, this.#subject.ending?.()));
  }

  #nothing() {
    if (filterWords(this.#filter)) return notice({ symbol: "search", title: "Nothing fits the filter" });
    if (this.#isWaiting) return this.#subject.empty();
    return notice({ symbol: "tray", title: "No verdicts yet", text: "What has been decided is listed here, the latest first." });
  }

  #end(element) {
    element.append(this.#undoButton("") || "");
    note(this.#place(), true);
    this.#bench.say(element);
    this.#atEnd = true;
  }
}
