// Groups of originals that are the same picture or video.

import { href, note } from "../lib/address.js";
import { call, finish, get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { ofOriginal } from "../lib/media.js";
import { session } from "../lib/session.js";
import { brief, bytes, count } from "../lib/text.js";
import { keyOf } from "../parts/matches.js";
import { Queue } from "../parts/queue.js";
import { button, meter, notice, toast, trouble } from "../parts/widgets.js";

const INTRODUCTION = {
  symbol: "copies",
  title: "No groups to look at",
  text: "A scan groups the originals that are the same picture or video, best copy first. It never deletes a file.",
};

let underWay = null;

const toSpare = () => el("a.button", { href: href({ view: "spare" }) }, "Move the confirmed copies");

const queue = new Queue({
  view: "duplicates",
  noun: "group",
  path: "/v1/groups",
  list: "groups",
  question: "Is this a copy of the best one? No file is deleted either way.",
  pairPath: (id, pair) => `/v1/groups/${id}/copies/${pair.id}`,
  tools: () => [
    el("a.button.quiet.square", { href: href({ view: "spare" }), "aria-label": "Spare copies", title: "Spare copies" }, icon("folder")),
    session.mayWrite() && button("Scan again", scan, { look: "quiet.square", symbol: "refresh" }),
  ],
  empty: () => underWay ?? notice(INTRODUCTION, session.mayWrite() && button("Scan the catalogue", scan, { look: "primary" }), toSpare()),
  ending: toSpare,

  read({ id, best, copies, saving }) {
    const original = ofOriginal({ ...best, keep: null });
    const pairs = copies.map((copy) => {
      const query = ofOriginal(copy);
      const load = async () => {
        const match = await get(`/v1/groups/${id}/copies/${copy.id}/evidence`);
        return { query, original, match, titles: ["Lesser copy", "Best copy"] };
      };
      const { name, verdict, judged, removed, digest } = copy;
      const mayRuleOut = digest !== best.digest;
      return { key: keyOf(best.digest, digest), id: copy.id, name, title: brief(name), verdict, judged, removed, mayRuleOut, media: query, load };
    });
    const summary = `${count(copies.length, "copy", "copies")} · ${bytes(saving)}`;
    return { media: original, title: brief(best.name), note: summary, pairs };
  },
});

async function scan() {
  if (underWay) return queue.say(underWay);
  const bar = meter();
  queue.say((underWay = notice({ symbol: "copies", title: "Looking for duplicates" }, bar)));
  try {
    const found = await finish(await call("POST", "/v1/groups/scan"), (_, share) => bar.set(share));
    underWay = null;
    const unread = found.unread ? ` ${count(found.unread, "original")} had no file that could be read.` : "";
    toast(`${count(found.groups, "group")} among ${count(found.files, "original")}.${unread}`);
    note({ view: "duplicates" });
    await queue.enter({ filter: {} });
  } catch (error) {
    underWay = null;
    queue.say(trouble("The scan failed", error, scan));
  }
}

export const duplicates = { title: "Duplicates", symbol: "copies", element: queue.element, enter: (...where) => queue.enter(...where) };
