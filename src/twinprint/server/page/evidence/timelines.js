// The two sides' timelines, joined by a ribbon for each segment. A still has none.

import { el, fill, svg } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { loadFrames } from "../lib/media.js";
import { clock, span } from "../lib/text.js";
import { playingTime } from "./playback.js";

const HUES = ["#3b82f6", "#f59e0b", "#a855f7", "#06b6d4", "#ec4899"];
const STRIP_FRAMES = 16;
const SIDES = ["query", "original"];

export function timelines(media, titles, segments, playback) {
  const lengths = SIDES.map((side, n) => Math.max(media[n].duration ?? 0, ...segments.map((each) => each[side][1])));
  const shares = (segment, n) => segment[SIDES[n]].map((time) => (100 * time) / (lengths[n] || 1));
  const pieces = [];
  const piece = (make, selector, segment, ...parts) => {
    const style = { "--hue": HUES[segments.indexOf(segment) % HUES.length] };
    const element = make(selector, { style, onclick: () => playback.play(segment) }, parts);
    pieces.push([segment, element]);
    return element;
  };

  const [upper, lower] = media.map((each, n) => {
    if (each.kind === "image") return null;
    const stretches = segments.map((segment) => {
      const [left, right] = shares(segment, n);
      return piece(el, "span.stretch", segment, { style: { left: `${left}%`, width: `${right - left}%` } });
    });
    const [playhead, now] = [el("i.playhead"), el("span")];
    playback.addEventListener("tick", () => {
      playhead.style.left = `${(100 * playback.times[n]) / (lengths[n] || 1)}%`;
      now.textContent = clock(playback.times[n]);
    });
    const strip = filmStrip(each, lengths[n], segments.map((segment) => shares(segment, n)));
    return {
      scale: el("div.scale", el("span", el("b", titles[n]), now), clock(lengths[n])),
      track: el("div.track", strip, stretches, playhead),
    };
  });

  const ribbons = upper && lower && svg("svg.ribbons", { viewBox: "0 0 100 2", preserveAspectRatio: "none" }, segments.map((segment) => {
    const [a, b] = shares(segment, 0);
    const [c, d] = segment.speed < 0 ? shares(segment, 1).reverse() : shares(segment, 1);
    return piece(svg, "path", segment, { d: `M${a} 0C${a} 1 ${c} 1 ${c} 2H${d}C${d} 1 ${b} 1 ${b} 0Z` });
  }));

  const play = el("button.button.primary", { "data-keys": "space", onclick: () => playback.toggle() });
  playback.addEventListener("tick", () => {
    const label = playback.playing ? "Pause" : "Play";
    if (play.textContent !== label) fill(play, icon(label.toLowerCase()), label);
    play.hidden = !playingTime(playback.segment);
    pieces.forEach(([segment, element]) => element.classList.toggle("current", segment === playback.segment));
  });
  const buttons = segments.map((segment) => piece(el, "button.button.segment", segment, describe(segment, upper, lower)));
  return el("div.timelines", upper?.scale, upper?.track, ribbons, lower?.track, lower?.scale, el("div.segments", play, buttons));
}

function describe({ query, original, speed }, queryMoves, originalMoves) {
  const pace = Math.abs(speed ?? 1);
  const how = [speed < 0 && "reversed", Math.abs(pace - 1) > 0.03 && `${Number(pace.toFixed(2))}×`].filter(Boolean);
  return [
    queryMoves && span(query),
    originalMoves && [el("span.faint", "from"), span(original)],
    how.length > 0 && el("span.chip", how.join(", ")),
  ];
}

/** Frames along a track: faint throughout, and in full where they were copied. */
function filmStrip(media, length, copied) {
  if (media.costly || media.kind !== "video") return null;
  const [faint, full] = [el("canvas"), el("canvas")];
  const outline = copied.map(([left, right]) => `${left}% 100%, ${left}% 0, ${right}% 0, ${right}% 100%`);
  full.style.clipPath = `polygon(${outline.join()})`;
  const paint = (frames, canvas) => {
    const [width, height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    Object.assign(canvas, { width, height });
    const step = Math.max((height * frames.width) / frames.height, 8);
    for (let left = 0; left < width; left += step) {
      const cell = frames.cell(Math.min(STRIP_FRAMES - 1, Math.round(((left + step / 2) / width) * STRIP_FRAMES)));
      canvas.getContext("2d").drawImage(...cell, left, 0, step, height);
    }
  };
  loadFrames(media, 0, length, STRIP_FRAMES).then(
    (frames) => new ResizeObserver(() => [faint, full].forEach((canvas) => paint(frames, canvas))).observe(faint),
    () => {},
  );
  return [faint, full];
}
