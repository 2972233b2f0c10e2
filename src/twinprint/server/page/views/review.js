// The uploads that a site has asked to have reviewed.

import { el } from "../lib/dom.js";
import { ofFlag } from "../lib/media.js";
import { session } from "../lib/session.js";
import { brief, plain } from "../lib/text.js";
import { pairsOf } from "../parts/matches.js";
import { Queue } from "../parts/queue.js";
import { button, notice } from "../parts/widgets.js";

const queue = new Queue({
  path: "/v1/review",
  list: "uploads",
  question: "Does this upload copy the original?",
  mayDiscard: true,
  judgement: (flag, pair) => `/v1/review/${flag.id}/matches/${pair.id}`,
  counted: (change) => session.update({ to_review: change(session.info.to_review) }),
  tools: () => button("Refresh", () => queue.reload(), { look: "quiet.square", symbol: "refresh" }),

  read(flag) {
    const media = ofFlag(flag);
    const [first, ...others] = flag.matches;
    const note = `${brief(first.original)}${others.length ? ` and ${others.length} more` : ""}`;
    return { media, title: plain(flag.query), note, pairs: pairsOf(flag, media) };
  },

  empty: () =>
    notice({
      symbol: "tray",
      title: "Nothing to review",
      text: ["An upload waits here if it matches an original and was sent with ", el("code", "review=true"), "."],
    }),
});

export const review = { title: "Review", symbol: "tray", element: queue.element, enter: () => queue.reload() };
