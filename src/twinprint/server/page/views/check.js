// Drop a file and see what it copies. Nothing that is checked here stays on the server.

import { call } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { chooseFiles } from "../lib/intake.js";
import { ofFile } from "../lib/media.js";
import { send } from "../lib/sending.js";
import { session } from "../lib/session.js";
import { count, plain } from "../lib/text.js";
import { Bench } from "../parts/bench.js";
import { caseView } from "../parts/case.js";
import { pairsOf } from "../parts/matches.js";
import { similarList } from "../parts/similar.js";
import { button, meter, notice, thumbnail, trouble } from "../parts/widgets.js";

const element = el("div");
const bench = new Bench(
  button("Check files", () => chooseFiles(take), { symbol: "plus" }),
  button("Clear the list", clear, { look: "quiet.square", symbol: "trash" }),
);
let chosenMethod;

class Check {
  #file;
  #name;
  #media;
  #pairs;
  #error;
  #step = el("p");
  #meter = meter();

  constructor(file) {
    [this.#file, this.#name] = [file, plain(file.name)];
  }

  async run() {
    this.#error = null;
    this.#changed();
    const progress = (step, share) => {
      this.#step.textContent = `${step}…`;
      this.#meter.set(share);
    };
    try {
      // Left to itself, the server searches hash lists too.
      const options = method() === session.info.method ? {} : { method: method() };
      const answer = await send("/v1/find", this.#file, options, progress);
      this.#media = ofFile(this.#file, answer);
      this.#pairs = pairsOf(answer, this.#media);
    } catch (error) {
      this.#error = error;
    }
    this.#changed();
  }

  release() {
    this.#media?.release();
  }

  look() {
    const row = { media: this.#media, title: this.#name };
    if (this.#error) return { ...row, note: "Not checked", tone: "bad" };
    if (!this.#pairs) return { ...row, note: "Checking…" };
    if (!this.#pairs.length) return { ...row, note: "No match" };
    const standing = this.#pairs.filter((pair) => !pair.verdict).length;
    return { ...row, ...(standing ? { note: count(standing, "match", "matches"), tone: "good" } : { note: "Not a copy", tone: "warn" }) };
  }

  detail() {
    if (this.#error) return trouble(`${this.#name} was not checked`, this.#error, this.#error.status !== 422 && (() => this.run()));
    if (!this.#pairs) return notice({ symbol: "search", title: this.#name }, this.#step, this.#meter);
    if (!this.#pairs.length) {
      const text = `No original in the catalogue was found in ${this.#name}.`;
      const remarks = this.#media.warnings.map((warning) => el("div.remark", warning));
      return notice({ figure: thumbnail(this.#media, 600), title: "No match", text }, remarks, similarList(this.#media.similar));
    }
    const judge = session.mayWrite() ? (pair, verdict) => this.#judge(pair, verdict) : null;
    const question = "If this match is wrong, say so, and it will not be made again.";
    return caseView({ pairs: this.#pairs, judge, mayConfirm: false, question });
  }

  async #judge(pair, verdict) {
    await call(verdict ? "PUT" : "DELETE", `/v1/originals/${pair.id}/not-copies/${this.#media.digest}`);
    pair.verdict = verdict;
    bench.redraw(this);
  }

  #changed() {
    bench.redraw(this);
    if (bench.chosen === this) bench.choose(this);
  }
}

/** The user's choice, else the server's, unless the catalogue has only others. */
function method() {
  const held = Object.keys(session.info.methods);
  const usual = session.info.method;
  return chosenMethod ?? (held.length && !held.includes(usual.split(":")[0]) ? held[0] : usual);
}

function take(files) {
  const checks = files.map((file) => new Check(file));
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
  }
  draw();
}

function welcome() {
  const { images, videos, recordings, methods } = session.info;
  if (!images && !videos && !recordings) {
    const text = "Register your originals first. Then drop any file here to see whether it copies one.";
    return notice({ symbol: "grid", title: "The catalogue is empty", text }, el("a.button.primary", { href: "#catalogue" }, "Add originals"));
  }
  const names = [...new Set([method(), ...Object.keys(methods)])];
  const onchange = (event) => (chosenMethod = event.target.value);
  const text = `Or paste one. It is compared with ${count(images + videos + recordings, "original")}, and is not kept.`;
  return notice(
    { symbol: "upload", title: "Drop a picture or video", text },
    button("Choose files", () => chooseFiles(take), { look: "primary" }),
    names.length > 1 && el("select", { "aria-label": "Method", onchange }, names.map((value) => el("option", { value }, `Method: ${value}`))),
  );
}

function draw() {
  element.classList.toggle("welcome", !bench.items.length);
  fill(element, bench.items.length ? bench.element : welcome());
}

session.addEventListener("change", () => bench.items.length || draw());

export const check = { title: "Check", symbol: "search", element, enter: draw, take, dropping: "Drop to check" };
