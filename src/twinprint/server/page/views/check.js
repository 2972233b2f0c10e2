// Drop a file and see what it copies. The file and its answer stay in this browser; verdicts are the server's.

import { href, note, visit } from "../lib/address.js";
import { call, get, upload } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { chooseFiles } from "../lib/intake.js";
import { newId, Shelf } from "../lib/kept.js";
import { ofFile } from "../lib/media.js";
import { isNoMedia, send } from "../lib/sending.js";
import { session } from "../lib/session.js";
import { count, date, plain } from "../lib/text.js";
import { Bench } from "../parts/bench.js";
import { caseView, summaryOf } from "../parts/case.js";
import { collectionNames, options } from "../parts/filters.js";
import { Judge, rereading } from "../parts/judging.js";
import { markList } from "../parts/marks.js";
import { pairOf } from "../parts/matches.js";
import { similarList } from "../parts/similar.js";
import { button, meter, notice, thumbnail, toast, trouble } from "../parts/widgets.js";

/** Of a document's pictures that matched nothing, so many are asked about. */
const MOST_UNMATCHED = 20;

const element = el("div");
const shelf = new Shelf("checks");
const bench = new Bench(
  button("Check files", () => chooseFiles(take), { symbol: "plus" }),
  button("Clear the list", clear, { look: "quiet.square", symbol: "trash" }),
);
const judge = new Judge((pair) => bench.items.forEach((check) => check.follow(pair)));
const chosen = {};
let restored;

bench.onchoose = (check, { match, picked }) => {
  note({ view: "check", id: check.id, match: match + 1 }, !picked);
  check.reread();
};

class Check {
  #file;
  /** What outlasts a reload: its `id` and `options`, and then an `answer` or an `error`. */
  #entry;
  /** For the file, or for each picture in a document: its `answer`, `media` and `pairs`. */
  #parts = [];
  #marks = [];
  #review = null;
  #step = el("p");
  #meter = meter();

  constructor(entry, file) {
    [this.id, this.name, this.#entry, this.#file] = [entry.id, plain(file.name), entry, file];
    this.#unpack();
  }

  get pairs() {
    return this.#parts.flatMap((part) => part.pairs);
  }

  resume() {
    return this.#entry.answer || this.#entry.error ? this.reread() : this.run();
  }

  async run() {
    const { id, options } = this.#entry;
    this.#become({ id, options });
    const progress = (step, share) => {
      this.#step.textContent = `${step}…`;
      this.#meter.set(share);
    };
    try {
      this.#become({ id, options, answer: await send("/v1/find", this.#file, options, progress), at: Date.now() / 1000 });
      await this.reread();
    } catch ({ message, status }) {
      // A reload breaks off the request, and that is not the file's fault.
      this.#become({ id, options, error: { message, status } }, Boolean(status));
    }
  }

  /** Ask the server how this file stands. */
  async reread() {
    const [entry, take] = [this.#entry, rereading(this.pairs)];
    const unmatched = this.#parts.filter(({ pairs }) => !pairs.length).slice(0, MOST_UNMATCHED);
    const parts = this.#parts.filter((part) => part.pairs.length || unmatched.includes(part));
    const all = await Promise.all(parts.map((part) => standings(part.answer.digest, part.pairs))).catch(() => null);
    if (!all || !parts.length || entry !== this.#entry) return;
    parts.forEach(({ pairs }, n) => pairs.forEach((pair, m) => take(pair, all[n].matches[m]) && (pair.id = all[n].matches[m].original_id)));
    const keys = new Set(this.pairs.map(({ key }) => key));
    const marks = all.flatMap((each) => each.marks).filter((mark) => !keys.has(keyOfMark(mark)));
    // The search passed over what was marked, so it must be made again once a mark is gone.
    if (entry.ruledOut?.some((key) => !marks.some((mark) => keyOfMark(mark) === key))) return this.run();
    const isNews = JSON.stringify(marks) !== JSON.stringify(this.#marks);
    [this.#marks, this.#review] = [marks, all.find((each) => each.review)?.review];
    if (isNews) shelf.put(Object.assign(entry, { ruledOut: marks.map(keyOfMark) }));
    isNews ? this.#redraw() : bench.redraw(this);
  }

  /** Equal bytes share their verdicts. */
  follow({ key, verdict, judged, removed }) {
    const same = this.pairs.filter((pair) => pair.key === key);
    same.forEach((pair) => Object.assign(pair, { verdict, judged, removed }));
    if (same.length) bench.redraw(this);
  }

  release() {
    this.#parts.forEach(({ media }) => media.release());
  }

  look() {
    const { pairs } = this;
    const { error, answer } = this.#entry;
    const row = { media: (this.#parts.find((part) => part.pairs.length) ?? this.#parts[0])?.media, title: this.name };
    if (error) return { ...row, ...(isNoMedia(this.#file, error) ? { note: "Skipped" } : { note: "Not checked", tone: "bad" }) };
    if (!answer) return { ...row, note: "Checking…" };
    if (!pairs.length) return { ...row, ...(this.#marks.length ? { note: "Not a copy", tone: "warn" } : { note: "No match" }) };
    const standing = pairs.filter((pair) => pair.verdict !== "not-copy" && !pair.removed).length;
    return { ...row, note: count(standing, "match", "matches"), tone: "good", ...summaryOf(pairs) };
  }

  detail(first) {
    const { error, answer, at } = this.#entry;
    if (error) return trouble(`${this.name} was not checked`, error, error.status !== 422 && (() => this.run()));
    if (!answer) return notice({ symbol: "search", title: this.name }, this.#step, this.#meter);
    if (!this.pairs.length) {
      const [title, other] = this.#marks.length ? ["Marked as not a copy", "other "] : ["No match", ""];
      const text = `No ${other}original in the catalogue was found in ${this.name} on ${date(at)}.`;
      const remarks = [answer.skipped, ...answer.warnings].map((warning) => warning && el("div.remark", plain(warning)));
      const figure = thumbnail(this.#parts[0]?.media, 600);
      return notice({ figure, title, text }, remarks, this.#again(""), this.#markList(), similarList(answer.similar));
    }
    return caseView({
      pairs: this.pairs,
      first,
      judge: (pair, verdict) => judge.give(pair, verdict),
      shown: (match) => note({ view: "check", id: this.id, match: match + 1 }, true),
      question: `Checked on ${date(at)}.`,
      extras: () => [this.#again("quiet"), this.#queueButton()],
    });
  }

  #again(look) {
    return button("Check again", () => this.run(), { look, symbol: "refresh" });
  }

  #markList() {
    return markList(this.#marks, this.#parts.map(({ answer }) => answer.digest), () => bench.items.forEach((check) => check.reread()));
  }

  /** In the queue, a result has an address that the whole team can open. */
  #queueButton() {
    const open = (id) => (id ? visit({ view: "review", id }) : toast("Nothing in it needs a review now."));
    const options = { look: "quiet", symbol: "tray" };
    if (this.#review) return button("Open in Review", () => open(this.#review), options);
    const submit = () => send("/v1/find", this.#file, { ...this.#entry.options, review: true }, () => {});
    return session.mayWrite() && button("Send to Review", () => submit().then(({ review }) => open(review), (error) => toast(error.message)), options);
  }

  #become(entry, lasting = true) {
    this.release();
    [this.#entry, this.#marks] = [entry, []];
    this.#unpack();
    if (lasting && bench.find(this.id)) shelf.put(entry);
    this.#redraw();
  }

  #unpack() {
    const { answer: whole, options } = this.#entry;
    const answers = whole?.members.length ? whole.members : [whole];
    this.#parts = answers.filter((answer) => answer?.digest).map((answer) => {
      const [media, { digest, member }] = [ofFile(this.#file, answer), answer];
      const pairs = answer.matches.map((match) => {
        const pair = pairOf(match, answer, media);
        const put = (body) => call("PUT", `/v1/verdicts/${digest}/${pair.digest}`, { ...body, original_id: pair.id, name: this.name.slice(-1000) });
        return Object.assign(pair, {
          member,
          put: pair.digest && put,
          read: async () => (await standings(digest, [pair])).matches[0],
          report: () => upload("/v1/preview/report", { original_id: pair.id, member, method: options.method, file: this.#file }),
          aside: () => this.#markList(),
        });
      });
      return { answer, media, pairs };
    });
  }

  #redraw() {
    bench.redraw(this);
    if (bench.chosen === this) bench.choose(this, { picked: false });
  }
}

const standings = (digest, pairs) => get(`/v1/verdicts/${digest}`, pairs.map((pair) => ["match", `${pair.id}:${pair.digest ?? ""}`]));
const keyOfMark = ({ files }) => files.map(({ digest }) => digest).sort().join();

/** The user's choice, else the server's, unless the catalogue has only others. */
function method() {
  const held = Object.keys(session.info.methods);
  const usual = session.info.method;
  return chosen.method ?? (held.length && !held.includes(usual.split(":")[0]) ? held[0] : usual);
}

function restore() {
  return (restored ??= shelf.all().then((kept) => {
    bench.add(kept.map(([entry, file]) => new Check(entry, file)));
    bench.items.forEach((check) => check.resume());
  }));
}

async function take(files) {
  await restore();
  // Left to itself, the server searches hash lists and sound too.
  const options = { method: method() === session.info.method ? null : method(), collection: chosen.collection || null };
  const checks = files.map((file) => {
    const entry = { id: newId(), options };
    shelf.put(entry, file);
    return new Check(entry, file);
  });
  if (!checks.length) return;
  bench.add(checks);
  draw();
  bench.choose(checks[0]);
  checks.forEach((check) => check.run());
}

function clear() {
  for (const check of [...bench.items]) {
    check.release();
    bench.remove(check);
    shelf.delete(check.id);
  }
  note({ view: "check" });
  draw();
}

function welcome() {
  const { images, videos, recordings, methods } = session.info;
  if (!Object.keys(methods).length) {
    const text = "Register your originals first. Then drop any file here to see whether it copies one.";
    return notice({ symbol: "grid", title: "The catalogue is empty", text }, el("a.button.primary", { href: href({ view: "catalogue" }) }, "Add originals"));
  }
  const names = [...new Set([method(), ...Object.keys(methods)])];
  const select = (name, label, ...parts) => el("select", { "aria-label": label, onchange: ({ target }) => (chosen[name] = target.value) }, parts);
  const collection = select("collection", "Collection", { hidden: true });
  collectionNames().then((all) => fill(collection, options(all, chosen.collection, "All collections")).toggleAttribute("hidden", all.length < 2), () => {});
  const text = `Or a sound file, a document or a folder. It is compared with ${count(images + videos + recordings, "original")}. Only this browser keeps it.`;
  return notice(
    { symbol: "upload", title: "Drop a picture or video", text },
    el("div.buttons", button("Choose files", () => chooseFiles(take), { look: "primary" }), button("Choose a folder", () => chooseFiles(take, { folder: true }))),
    el("div.buttons", names.length > 1 && select("method", "Method", names.map((value) => el("option", { value }, `Method: ${value}`))), collection),
  );
}

let welcomed;

function draw() {
  const { images, videos, recordings, methods } = session.info;
  const state = bench.items.length ? "list" : JSON.stringify([images, videos, recordings, methods]);
  if (welcomed === (welcomed = state)) return;
  element.classList.toggle("welcome", !bench.items.length);
  fill(element, bench.items.length ? bench.element : welcome());
}

async function enter({ id, match }, arriving) {
  const wasRestored = Boolean(restored);
  await restore();
  if (id && !bench.find(id)) toast("That result is not in this browser. Check the file again.");
  draw();
  const check = bench.find(id) ?? bench.chosen ?? bench.items[0];
  if (check) bench.choose(check, { match: match - 1, picked: false });
  if (arriving && wasRestored) for (const each of [...bench.items]) await each.reread();
}

session.addEventListener("change", async () => {
  if (!element.isConnected) return;
  await restore();
  draw();
  bench.chosen?.reread();
});

export const check = { title: "Check", symbol: "search", element, enter, take, resume: restore, dropping: "Drop to check" };
