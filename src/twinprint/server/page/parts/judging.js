// The one way in which a screen gives a verdict. It shows at once, and is saved meanwhile,
// on condition that what they saw still stands. If it does not, they are asked.
//
// A pair has a `key` for its two contents, a `title`, the server's `verdict`, `judged` and `removed`,
// and `put(body)` and `read()`, each of which gives those three as they are now.

import { session } from "../lib/session.js";
import { ruling } from "../lib/text.js";
import { ask, toast } from "./widgets.js";

const ACTIONS = { copy: "Confirm it", "not-copy": "Mark it as not a copy", null: "Withdraw it" };

/** By key: how many saves have begun or ended. */
const editions = new Map();
/** By key: a promise of the time of the verdict that is being saved. */
const unsaved = new Map();
let saving = Promise.resolve();

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

const standing = ({ verdict, judged, removed }) => ({ verdict, judged, removed });
const touch = (key) => editions.set(key, (editions.get(key) ?? 0) + 1);

export const allSaved = () => saving;
export const isOpen = (pair) => !pair.verdict && !pair.removed;

/** Call it before asking the server. What it gives takes the answer over, unless a save overtook that. */
export function rereading(pairs) {
  const before = new Map(pairs.map(({ key }) => [key, editions.get(key)]));
  return (pair, now) => !unsaved.has(pair.key) && before.get(pair.key) === editions.get(pair.key) && Object.assign(pair, standing(now));
}

/** What stands in the end and, if that is the user's doing, what it replaced. */
async function save(pair, verdict, seen, before) {
  try {
    return [await pair.put({ verdict, seen }), before];
  } catch (error) {
    const now = error.status === 409 && (await pair.read().catch(() => null));
    if (now?.removed && verdict) {
      toast(`${pair.title}: the original has been removed.`);
    } else if (now && now.verdict === verdict) {
      toast(`${pair.title}: ${now.verdict ? ruling(now) : "The verdict had been withdrawn already."}`);
    } else if (now && (now.judged?.at ?? null) !== seen) {
      const text = `${pair.title}: ${now.verdict ? ruling(now) : "The verdict has been withdrawn."}`;
      const question = { title: "This has been judged meanwhile", text, yes: ACTIONS[verdict], no: "Keep theirs" };
      if (await ask(question)) return save(pair, verdict, now.judged?.at ?? null, now);
    } else if (await ask({ title: "The verdict was not saved", text: `${pair.title}: ${error.message}`, yes: "Try again", no: "Leave it" })) {
      return save(pair, verdict, seen, before);
    }
    return [now || before, null];
  }
}

/** A screen's verdicts, and the way back through them. `changed(pair)` is told whenever one shows otherwise. */
export class Judge {
  #changed;
  #history = [];
  /** As `unsaved`, for the last that was given here. Undo asks before it replaces any other. */
  #latest = new Map();

  constructor(changed) {
    this.#changed = changed;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  give(pair, verdict) {
    let { key, verdict: before } = pair;
    const undo = () => {
      this.#send(pair, before, this.#latest.get(key));
      return pair;
    };
    this.remember(undo);
    const seen = unsaved.get(key) ?? pair.judged?.at ?? null;
    return this.#send(pair, verdict, seen, (replaced) => (replaced ? (before = replaced.verdict) : this.#forget(undo)));
  }

  remember(undo) {
    this.#history.push(undo);
  }

  #forget(undo) {
    this.#history = this.#history.filter((each) => each !== undo);
  }

  /** Gives the pair, if it was one. */
  undo() {
    return this.#history.pop()?.();
  }

  #send(pair, verdict, seen, ended) {
    const { key } = pair;
    const before = standing(pair);
    Object.assign(pair, { verdict, judged: verdict && { by: session.info.user, at: Date.now() / 1000 } });
    touch(key);
    const turn = (saving = saving.then(async () => {
      const [now, replaced] = await save(pair, verdict, await seen, before);
      touch(key);
      ended?.(replaced);
      if (unsaved.get(key) === turn) {
        unsaved.delete(key);
        Object.assign(pair, standing({ ...before, ...now }));
      }
      this.#changed(pair);
      session.changed();
      // After a refusal, a later undo must not take another's verdict for the user's own.
      return replaced ? (now.judged?.at ?? null) : seen;
    }));
    unsaved.set(key, turn);
    this.#latest.set(key, turn);
    this.#changed(pair);
    return turn;
  }
}
