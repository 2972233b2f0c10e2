// Groups of originals that are the same picture or video.

import { call, finish, get } from "../lib/api.js";
import { ofOriginal } from "../lib/media.js";
import { session } from "../lib/session.js";
import { brief, bytes, count } from "../lib/text.js";
import { Queue } from "../parts/queue.js";
import { button, meter, notice, toast, trouble } from "../parts/widgets.js";

const INTRODUCTION = {
  symbol: "copies",
  title: "No groups to look at",
  text: "A scan groups the originals that are the same picture or video, best copy first. It never deletes a file.",
};

let underWay = null;

const queue = new Queue({
  path: "/v1/groups",
  list: "groups",
  question: "Is this a copy of the best one? No file is deleted either way.",
  judgement: (group, pair) => `/v1/groups/${group.id}/copies/${pair.id}`,
  tools: () => session.mayWrite() && button("Scan again", scan, { look: "quiet.square", symbol: "refresh" }),
  empty: () => underWay ?? notice(INTRODUCTION, session.mayWrite() && button("Scan the catalogue", scan, { look: "primary" })),

  read({ id, best, copies, saving }) {
    const original = ofOriginal({ ...best, keep: null });
    const pairs = copies.map((copy) => {
      const query = ofOriginal(copy);
      const load = async () => {
        const match = await get(`/v1/groups/${id}/copies/${copy.id}/evidence`);
        return { query, original, match, titles: ["Lesser copy", "Best copy"] };
      };
      return { id: copy.id, name: copy.name, verdict: copy.verdict, media: query, load };
    });
    const note = `${count(copies.length, "copy", "copies")} · ${bytes(saving)}`;
    return { media: original, title: brief(best.name), note, pairs };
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
    await queue.reload("waiting");
  } catch (error) {
    underWay = null;
    queue.say(trouble("The scan failed", error, scan));
  }
}

export const duplicates = { title: "Duplicates", symbol: "copies", element: queue.element, enter: () => queue.reload() };
