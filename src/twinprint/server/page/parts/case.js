// One item's matches, one at a time, with the buttons that judge them.
// A pair has a `name`, a `media` for its tab, a `verdict`, and `load()`, which gives `evidence` its argument.

import { evidence } from "../evidence/evidence.js";
import { el, fill } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { brief } from "../lib/text.js";
import { button, loading, thumbnail, toast, trouble } from "./widgets.js";

const VERDICTS = {
  copy: { tone: "good", symbol: "tick", text: "Confirmed as a copy." },
  "not-copy": { tone: "warn", symbol: "cross", text: "Marked as not a copy. No search will pair these two again." },
};

/** `judge(pair, verdict)` is left out for a user who may only read. `extras` are further buttons. */
export function caseView({ pairs, first, judge, mayConfirm = true, question = "", extras = [] }) {
  const [tabs, body, bar] = [el("div.pairs"), el("div.body"), el("div.verdict")];
  const pictures = pairs.map((pair) => thumbnail(pair.media));
  let current, ready;

  async function show(pair) {
    [current, ready] = [pair, false];
    drawControls();
    fill(body, loading());
    const shown = await pair.load().then(evidence, (error) => trouble("This match cannot be shown", error, () => show(pair)));
    if (pair !== current) return;
    ready = true;
    fill(body, shown);
    drawControls();
  }

  async function give(verdict) {
    ready = false;
    drawControls();
    await judge(current, verdict).catch((error) => toast(error.message));
    ready = true;
    drawControls();
  }

  function drawControls() {
    const place = pairs.indexOf(current);
    fill(tabs, { hidden: pairs.length < 2 }, pairs.map((pair, n) => {
      const verdict = VERDICTS[pair.verdict];
      return el(
        `button.${verdict?.tone ?? ""}`,
        { onclick: () => show(pair), "aria-pressed": n === place, "data-keys": { [place - 1]: "h", [place + 1]: "l" }[n] },
        pictures[n],
        el("span.clipped", brief(pair.name)),
        verdict && icon(verdict.symbol),
      );
    }));
    const offer = (label, verdict, options) => button(label, () => give(verdict), { hint: true, disabled: !ready, ...options });
    const verdict = VERDICTS[current.verdict];
    fill(
      bar,
      { hidden: !judge },
      el(`p.${verdict?.tone ?? ""}`, { role: "status" }, verdict?.text ?? question),
      extras,
      verdict
        ? offer("Withdraw verdict", null, { symbol: "undo", keys: "w" })
        : [
            offer("Not a copy", "not-copy", { symbol: "cross", keys: "n" }),
            mayConfirm && offer("Confirm", "copy", { look: "primary", symbol: "tick", keys: "c" }),
          ],
    );
  }

  show(first ?? pairs.find((pair) => !pair.verdict) ?? pairs[0]);
  return el("div.case", tabs, body, bar);
}
