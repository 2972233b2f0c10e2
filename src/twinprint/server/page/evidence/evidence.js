// Everything that is known of one match.

import { el, fill } from "../lib/dom.js";
import { brief, bytes, date, measures, plain } from "../lib/text.js";
import { button, facts, foldable, switcher } from "../parts/widgets.js";
import { inShares } from "./geometry.js";
import { AT_REST, Playback, timesAt } from "./playback.js";
import { overlaid, single } from "./stage.js";
import { openSurface } from "./surfaces.js";
import { timelines } from "./timelines.js";
import { account, confidence, figure } from "./words.js";

const MODES = { wipe: "Wipe", beside: "Side by side", difference: "Difference" };

/** These outlast a match, so that a queue is worked through in one manner. */
const habits = { still: "wipe", moving: "beside", marked: true };

/** `query` and `original` are as in lib/media.js. An `aside` goes below the facts about them. */
export async function evidence({ query, original, match, remarks = [], aside, titles = ["Upload", "Original"] }) {
  const media = [query, original];
  const times = match.segments.length ? timesAt(match.segments[0], AT_REST) : [0, 0];
  const open = (n) => openSurface(media[n], { page: match.pages?.[n], time: times[n], alt: titles[n] });
  const surfaces = await Promise.all([open(0), open(1)]);
  const sides = [
    {
      region: match.region && inShares(match.region, query.size),
      changes: match.changes.map((change) => inShares(change, query.size)),
    },
    { region: match.original_region },
  ].map((side, n) => ({ ...side, surface: surfaces[n], title: titles[n] }));

  const moving = media.some((each) => each.kind === "video");
  const viewer = viewerOf(sides, moving ? "moving" : "still");
  if (moving && match.segments.length) {
    const playback = new Playback(surfaces, match.segments[0]);
    viewer.append(timelines(media, titles, match.segments, playback));
  }

  const { title, tone } = confidence(match);
  const summary = el(
    "div.summary",
    el("header", el("h1", title), el(`span.chip.${tone}`, `Score ${figure(match.score)}`)),
    el("p", account(match, query, original)),
    [...remarks, ...standIns(media, surfaces, titles)].map((remark) => el("p.remark", remark)),
  );
  const inset = !moving && !surfaces[1].absent && single({
    surface: { ...surfaces[1], element: surfaces[1].element.cloneNode(true) },
    region: match.original_region,
  });
  const about = el("div.about", profile(titles[1], original, match.pages?.[1], inset), profile(titles[0], query, match.pages?.[0]), aside);
  return el("div.evidence", summary, viewer, about);
}

function viewerOf([query, original], habit) {
  const stage = el("div.stage");
  const aligned = query.region && original.region && !query.surface.absent && !original.surface.absent;
  const show = (mode) => fill(stage, mode === "beside" ? [single(query), single(original)] : overlaid(query, original, mode));
  show(aligned ? habits[habit] : "beside");
  if (!aligned) return el("div.viewer", stage);

  const mark = (marked) => {
    habits.marked = marked;
    stage.classList.toggle("unmarked", !marked);
    toggle.setAttribute("aria-pressed", marked);
  };
  const toggle = button("Marks", () => mark(!habits.marked), { look: "quiet", symbol: "eye", keys: "m" });
  mark(habits.marked);
  const modes = switcher(MODES, habits[habit], (mode) => show((habits[habit] = mode)), true);
  const legend = el("div.legend", el("span", "Copied"), query.changes.length > 0 && el("span.changed", "Changed"));
  return el("div.viewer", el("div.viewer-bar", modes, legend, toggle), stage);
}

const standIns = (media, surfaces, titles) =>
  media.flatMap((each, n) => {
    if (!surfaces[n].standIn) return [];
    const whose = titles[n].toLowerCase();
    return each.file
      ? `This browser cannot play the ${whose}, so small frames stand in for it.`
      : `The ${whose}'s file is not available, so stored thumbnails stand in for it.`;
  });

function profile(title, media, page, inset) {
  const name = brief(media.name);
  return el(
    "section",
    el("h3", title),
    inset,
    el("b.clipped", { title: plain(media.name) }, name),
    facts([
      ["Folder", foldable(plain(media.name).slice(0, -name.length))],
      ["Label", media.label && plain(media.label)],
      ["Page", page && `${page}`],
      ["Size", measures(media)],
      ["File", media.bytes && bytes(media.bytes)],
      ["Quality", media.reason],
      ["Keep", media.keep],
      ["Added", media.added && date(media.added)],
      ["Flagged", media.flagged && date(media.flagged)],
    ]),
  );
}
