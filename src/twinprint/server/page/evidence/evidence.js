// Everything that is known of one match.

import { el, fill } from "../lib/dom.js";
import { brief, bytes, date, measures, plain } from "../lib/text.js";
import { button, facts, foldable, switcher } from "../parts/widgets.js";
import { inShares } from "./geometry.js";
import { AT_REST, Playback, timesAt } from "./playback.js";
import { soundViewer } from "./sound.js";
import { overlaid, single } from "./stage.js";
import { openSurface } from "./surfaces.js";
import { timelines } from "./timelines.js";
import { account, confidence, figure } from "./words.js";

const MODES = { wipe: "Wipe", beside: "Side by side", difference: "Difference" };

/** These outlast a match, so that a queue is worked through in one manner. */
const habits = { still: "wipe", moving: "beside", marked: true };

const isHeard = ({ channels = ["picture"] }) => !channels.includes("picture");

/** All that takes time. `query` and `original` are as in lib/media.js. What `aside()` gives goes below the facts about them. */
export async function prepare({ query, original, match, remarks = [], aside, titles = ["Upload", "Original"] }) {
  const times = match.segments.length ? timesAt(match.segments[0], AT_REST) : [0, 0];
  const open = (media, n) => openSurface(media, { page: match.pages?.[n], time: times[n], alt: titles[n] });
  const surfaces = isHeard(match) ? [] : await Promise.all([query, original].map(open));
  return { query, original, match, remarks, aside, titles, surfaces };
}

export function evidence({ query, original, match, remarks, aside, titles, surfaces }) {
  const media = [query, original];
  const [see, hear] = [() => pictureViewer(media, titles, match, surfaces), (segments) => soundViewer(media, titles, segments)];
  let viewer = isHeard(match) ? hear(match.segments) : see();
  const turn = (channel) => viewer.replaceWith((viewer = channel === "sound" ? hear(match.sound_segments) : see()));
  const channels = !isHeard(match) && match.sound_segments?.length > 0 && switcher({ picture: "Picture", sound: "Sound" }, "picture", turn);

  const { title, tone } = confidence(match);
  const summary = el(
    "div.summary",
    el("header", el("h1", title), el(`span.chip.${tone}`, `Score ${figure(match.score)}`), match.allowed && el("span.chip", "On an allow-list"), channels),
    el("p", query.member && `Found at ${plain(query.member)}. `, account(match, query, original)),
    [...remarks, ...standIns(media, surfaces, titles)].map((remark) => el("p.remark", remark)),
  );
  const inset = media.every((each) => each.kind === "image") && !surfaces[1].absent && single({
    surface: { ...surfaces[1], element: surfaces[1].element.cloneNode(true) },
    region: match.original_region,
  });
  const about = el("div.about", { tabindex: 0 }, profile(titles[1], original, match.pages?.[1], inset), profile(titles[0], query, match.pages?.[0]), aside?.());
  return el("div.evidence", summary, viewer, about);
}

function pictureViewer(media, titles, match, surfaces) {
  const [query] = media;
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
  return viewer;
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
    if (!surfaces[n]?.standIn || (each.member && each.kind === "image")) return [];
    const whose = titles[n].toLowerCase();
    return each.file || each.member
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
      ["Collection", media.collection !== "default" && media.collection && plain(media.collection)],
      ["Where", media.member && plain(media.member)],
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
