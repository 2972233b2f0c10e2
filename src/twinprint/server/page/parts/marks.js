// "Not a copy" marks, wherever they were set, each with the way to take it back.

import { href } from "../lib/address.js";
import { call, get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { ofFlag, ofOriginal } from "../lib/media.js";
import { session } from "../lib/session.js";
import { brief, plain, ruling } from "../lib/text.js";
import { Judge } from "./judging.js";
import { keyOf } from "./matches.js";
import { button, thumbnail } from "./widgets.js";

const judge = new Judge(() => {});

const nameOf = ({ name, digest }) => (name ? brief(name) : `The file with SHA-256 ${digest.slice(0, 12)}…`);

function fileOf(file) {
  const { digest, name, original_id: id, review } = file;
  const media = id ? ofOriginal({ id, digest }) : review && ofFlag({ id: review, digest });
  const link = id ? href({ view: "catalogue", id }) : review && href({ view: "review", id: review });
  return el(link ? "a.file" : "span.file", { href: link, title: name && plain(name) }, thumbnail(media), el("span.clipped", nameOf(file)));
}

/** Files with the `known` digests are on screen already. `withdrawn` is told once the server has answered. */
export function markEntry({ files, judged }, known, withdrawn) {
  const digests = files.map(({ digest }) => digest);
  const pair = {
    key: keyOf(...digests),
    title: nameOf(files[0]),
    verdict: "not-copy",
    judged,
    put: (body) => call("PUT", `/v1/verdicts/${digests.join("/")}`, body),
    read: async () => (await get(`/v1/verdicts/${digests[0]}`, { match: `${files[1].original_id ?? "AA"}:${digests[1]}` })).matches[0],
  };
  const withdraw = ({ currentTarget }) => {
    currentTarget.disabled = true;
    judge.give(pair, null).then(() => (currentTarget.disabled = false)).then(withdrawn);
  };
  return el(
    "div.mark",
    files.filter(({ digest }) => !known.includes(digest)).map(fileOf),
    el("small", ruling(pair)),
    session.mayWrite() && button("Withdraw the mark", withdraw, { symbol: "undo" }),
  );
}

export const markList = (marks, known, withdrawn) =>
  marks.length > 0 && el("section.apart", el("h3", "Ruled out"), marks.map((mark) => markEntry(mark, known, withdrawn)));
