// One item's matches, one at a time, with the buttons that judge them.
// Besides what judging.js needs, a pair has a `name` and a `media` for its tab, `load()`, which gives
// `prepare` its argument, and `report()`, which gives the evidence as a file.

import { evidence, prepare } from "../evidence/evidence.js";
import { el, fill } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { session } from "../lib/session.js";
import { brief, ruling } from "../lib/text.js";
import { isOpen } from "./judging.js";
import { button, loading, notice, saveAs, thumbnail, toast, trouble } from "./widgets.js";

/** Nobody judges sooner than this, so a press that comes earlier was meant for what was there before. */
const GLANCE_MS = 250;
const MOST_READY = 8;

const OUTCOMES = {
  copy: { note: "Confirmed", tone: "good", symbol: "tick" },
  "not-copy": { note: "Not a copy", tone: "warn", symbol: "cross" },
  removed: { note: "Original removed", tone: "", symbol: "trash" },
};

const ready = new Map();

const outcomeOf = (pair) => pair.verdict ?? (pair.removed ? "removed" : null);

/** What a row says of an item that is decided, or else undefined. */
export const summaryOf = (pairs) =>
  pairs.some(isOpen) ? undefined : OUTCOMES[Object.keys(OUTCOMES).find((each) => pairs.some((pair) => outcomeOf(pair) === each))];

/** Fetch and decode what a pair shows, so that it can be on screen in one frame. */
export function readied(pair) {
  const loaded = ready.get(pair) ?? pair.load().then(prepare);
  ready.delete(pair);
  ready.set(pair, loaded);
  if (ready.size > MOST_READY) ready.delete(ready.keys().next().value);
  loaded.then(({ surfaces }) => surfaces.some((each) => each.absent) && ready.delete(pair), () => ready.delete(pair));
  return loaded;
}

export const firstOpen = (pairs) => Math.max(0, pairs.findIndex(isOpen));

/**
 * `judge(pair, verdict)` gives a verdict, `shown(place)` hears of each choice of a pair, and `extras()`
 * gives further buttons. The element's `update()` redraws what verdicts bear on.
 */
export function caseView({ pairs, first, judge, shown = () => {}, question, extras = () => [] }) {
  const [tabs, body, bar] = [el("div.pairs"), el("div.body"), el("div.verdict")];
  const pictures = pairs.map((pair) => pairs.length > 1 && thumbnail(pair.media));
  let current, visible, wasRemoved, drawn;
  let offered = [];
  let glance = {};

  async function show(pair) {
    [current, visible, wasRemoved] = [pair, false, pair.removed];
    update();
    const waiting = fill(body, loading()).firstChild;
    const content = pair.removed
      ? notice({ symbol: "trash", title: "The original has been removed", text: `${brief(pair.name)} is no longer in the catalogue, so this match needs no verdict.` })
      : await readied(pair).then(evidence, (error) => trouble("This match cannot be shown", error, () => show(pair)));
    if (body.firstChild !== waiting) return;
    visible = true;
    fill(body, content);
    update();
  }

  function tab(pair, n) {
    const [outcome, place] = [OUTCOMES[outcomeOf(pair)], pairs.indexOf(current)];
    const onclick = () => [show(pair), shown(n)];
    return el(
      `button.${outcome?.tone ?? ""}`,
      { onclick, "aria-pressed": n === place, "data-keys": { [place - 1]: "h", [place + 1]: "l" }[n], title: outcome?.note },
      pictures[n],
      el("span.clipped", pair.member && `${brief(pair.member)} · `, brief(pair.name)),
      outcome && icon(outcome.symbol),
    );
  }

  function offers(pair) {
    const offer = (label, verdict, options) => button(label, () => judge(pair, verdict), { hint: true, disabled: !glance.over, ...options });
    if (!session.mayWrite() || !pair.put) return [];
    if (pair.verdict) return [offer("Withdraw verdict", null, { symbol: "undo", keys: "w" })];
    if (pair.removed) return [];
    const ruleOut = pair.mayRuleOut && offer("Not a copy", "not-copy", { symbol: "cross", keys: "n" });
    return [ruleOut, offer("Confirm", "copy", { look: "primary", symbol: "tick", keys: "c" })].filter(Boolean);
  }

  async function saveEvidence({ currentTarget }, pair) {
    currentTarget.disabled = true;
    await pair.report().then((file) => saveAs(file, `evidence-${brief(pair.title)}.html`), (error) => toast(error.message));
    currentTarget.disabled = false;
  }

  function update() {
    if (current.removed !== wasRemoved) return show(current);
    const [pair, more] = [current, extras().filter(Boolean)];
    const text = pair.verdict ? ruling(pair) : isOpen(pair) && session.mayWrite() && pair.put ? question : "";
    const state = JSON.stringify([pairs.indexOf(pair), visible, text, pairs.map(outcomeOf), more.map((each) => each.textContent)]);
    if (state === drawn) return;
    drawn = state;
    fill(tabs, { hidden: pairs.length < 2 }, pairs.map(tab));
    if (!visible || glance.pair !== pair || glance.verdict !== pair.verdict) {
      const own = (glance = visible ? { pair, verdict: pair.verdict } : {});
      const end = () => own === glance && (own.over = true) && offered.forEach((each) => (each.disabled = false));
      if (visible) setTimeout(end, GLANCE_MS);
    }
    offered = offers(pair);
    const hasEvidence = !pair.removed && pair.verdict !== "not-copy";
    fill(
      bar,
      el(`p.${pair.verdict ? `given.${OUTCOMES[pair.verdict].tone}` : ""}`, { role: "status" }, text),
      more,
      hasEvidence && button("Save evidence", (event) => saveEvidence(event, pair), { look: "quiet", symbol: "download", keys: "e" }),
      offered,
    );
    bar.classList.toggle("glancing", visible);
  }

  show(pairs[first] ?? pairs[firstOpen(pairs)]);
  return Object.assign(el("div.case", tabs, body, bar), { update });
}
