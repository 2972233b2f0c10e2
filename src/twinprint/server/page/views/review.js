// The uploads that a site has asked to have reviewed.

import { el } from "../lib/dom.js";
import { ofFlag } from "../lib/media.js";
import { brief, plain } from "../lib/text.js";
import { pairOf } from "../parts/matches.js";
import { Queue } from "../parts/queue.js";
import { button, notice } from "../parts/widgets.js";

const queue = new Queue({
  view: "review",
  path: "/v1/review",
  list: "uploads",
  noun: "upload",
  question: "Does this upload copy the original?",
  scored: true,
  mayDiscard: true,
  pairPath: (id, pair) => `/v1/review/${id}/matches/${pair.id}`,
  tools: () => button("Refresh", () => queue.reload(), { look: "quiet.square", symbol: "refresh" }),

  read(flag) {
    const media = ofFlag(flag);
    const [first, ...others] = flag.matches;
    const note = `${brief(first.original)}${others.length ? ` and ${others.length} more` : ""}`;
    const title = plain([flag.query, flag.member].filter(Boolean).join(", "));
    return { media, title, note, pairs: flag.matches.map((match) => pairOf(match, flag, media)) };
  },

  empty: () =>
    notice({
      symbol: "tray",
      title: "Nothing to review",
      text: ["An upload waits here if it matches an original and was sent with ", el("code", "review=true"), "."],
    }),
});

export const review = { title: "Review", symbol: "tray", element: queue.element, enter: (...where) => queue.enter(...where) };
