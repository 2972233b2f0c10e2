// One verdict for many items. It is given only where there is none, and only to what the filter admits.

import { call, get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { count } from "../lib/text.js";
import { filterWords, narrowing } from "./filters.js";
import { allSaved } from "./judging.js";
import { ask, button, dialog, meter, toast } from "./widgets.js";

const AT_ONCE = 100;

/** Each request is listed in `done` with its answer, so that even a part can be undone. */
async function send(path, requests, title) {
  const [bar, done] = [meter(), []];
  const box = dialog("", title, el("div.question", bar, el("p.faint", "Close this to stop.")));
  await allSaved();
  try {
    for (const request of requests) {
      bar.set(done.length / requests.length);
      if (box.open) done.push({ ...request, ...(await call("POST", `${path}/verdicts`, request)) });
    }
  } catch (error) {
    await ask({ title: "Not all were saved", text: error.message, no: "Close" });
  }
  box.close();
  return done;
}

const total = (done) => done.reduce((sum, { judged }) => sum + judged, 0);

/** `finished(undo)` is given the way back, if anything was judged. `undo` gives a promise. */
export function bulkBar({ path, noun }, bench, filter, finished) {
  const element = el("div.bulk");
  let everything = null;
  const ids = () => everything ?? bench.ticked.map(({ id }) => id);

  async function selectAll() {
    everything = await get(`${path}/ids`, narrowing(filter)).then(({ ids }) => ids, (error) => void toast(error.message));
    bench.tickAll(Boolean(everything));
    draw();
  }

  async function give(verdict, yes) {
    const [chosen, words] = [ids(), filterWords(filter)];
    const text = `The verdict goes to each of their matches that has none${words && ` and fits the filter (${words})`}. Undo takes it back.`;
    if (!(await ask({ title: `${yes}: ${count(chosen.length, noun)}?`, text, yes }))) return;
    const parts = Array.from({ length: Math.ceil(chosen.length / AT_ONCE) }, (_, n) => chosen.slice(n * AT_ONCE, (n + 1) * AT_ONCE));
    const done = await send(path, parts.map((ids) => ({ ...narrowing(filter), ids, verdict })), "Saving the verdicts");
    const left = chosen.length - total(done);
    toast(`Judged ${count(total(done), noun)}.${left ? ` Left ${count(left, "other")} unchanged.` : ""}`);
    const undo = async () => {
      const undone = await send(path, done.map(({ ids, at }) => ({ ids, verdict: null, seen: at })), "Withdrawing the verdicts");
      toast(`Withdrew the verdicts on ${count(total(undone), noun)}.`);
    };
    finished(total(done) > 0 && undo);
  }

  function draw() {
    const disabled = !ids().length;
    fill(
      element,
      el("p", { role: "status" }, `${ids().length.toLocaleString("en")} selected`),
      button("Select all", selectAll, { look: "quiet" }),
      button("Rule out", () => give("not-copy", "Mark as not a copy"), { disabled }),
      button("Confirm these", () => give("copy", "Confirm"), { disabled }),
    );
  }

  bench.ontick = () => {
    everything = null;
    draw();
  };
  bench.tickAll(false);
  draw();
  return element;
}
