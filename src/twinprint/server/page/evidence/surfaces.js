// What shows a side's pixels. Each surface has an `element`, the `size` that it turned out to have,
// `standIn` if it shows only thumbnails, and `follow(time, rate)`, which moves it to a time
// and says whether it is there. At a rate of 0 it holds still.

import { el } from "../lib/dom.js";
import { load, loadFrames } from "../lib/media.js";

const FRAME_RATE = 8;
const SHEETS_KEPT = 4;
const PATIENCE_MS = 8000;
const EXACT = 0.02;
/** Seconds of drift from which a video seeks. It makes up less by changing its pace. */
const ADRIFT = 0.5;

const wrap = (content) => el("div.surface", content);

/** `time` is where a video is first wanted. */
export async function openSurface(media, { page = 1, time = 0, alt }) {
  try {
    if (media.kind !== "video") return await still(media, page, alt);
    return (media.file && (await player(media, time, alt))) || (await flipBook(media, time, alt));
  } catch {
    return { element: wrap(el("p", "No picture is available.")), size: media.size ?? [4, 3], absent: true, follow: () => true };
  }
}

async function still(media, page, alt) {
  const image = Object.assign(await load(await media.picture({ side: 1800, page })), { alt });
  const size = (page === 1 && media.size) || [image.naturalWidth, image.naturalHeight];
  return { element: wrap(image), size, standIn: !media.file, follow: () => true };
}

/** Null if this browser cannot play the file. */
async function player(media, start, alt) {
  const video = el("video", { playsinline: true, preload: "auto", "aria-label": alt });
  Object.assign(video, { muted: true, src: media.file, currentTime: start });
  await new Promise((resolve) => {
    video.onloadedmetadata = video.onerror = resolve;
    setTimeout(resolve, PATIENCE_MS);
  });
  if (video.error || !video.videoWidth) return null;

  function follow(time, rate) {
    if (video.error) return true;
    const drift = Math.min(time, video.duration) - video.currentTime;
    // No browser plays backwards, so that is done by seeking.
    const playing = rate > 0 && time < video.duration;
    if (Math.abs(drift) > (playing ? ADRIFT : EXACT) && !video.seeking) video.currentTime = time;
    if (playing) {
      const pace = Math.abs(drift) < 2 * EXACT ? rate : rate + Math.max(-rate / 2, Math.min(rate / 2, 3 * drift));
      video.playbackRate = Math.max(0.1, Math.min(16, pace));
      // A video that reaches its end before the clock waits there: to play it would start it again.
      if (video.paused && !video.ended) video.play().catch(() => {});
    } else video.pause();
    return rate < 0 || video.ended || (!video.seeking && video.readyState >= video.HAVE_CURRENT_DATA);
  }
  return { element: wrap(video), size: media.size ?? [video.videoWidth, video.videoHeight], follow };
}

async function flipBook(media, start, alt) {
  const count = media.reach * FRAME_RATE;
  const sheets = new Map();
  const canvas = el("canvas", { role: "img", "aria-label": alt });
  const element = wrap(canvas);

  function sheet(number) {
    if (!sheets.has(number)) {
      const entry = { loaded: loadFrames(media, number * media.reach, (number + 1) * media.reach, count) };
      entry.loaded.then((frames) => (entry.frames = frames), () => (entry.failed = true));
      sheets.set(number, entry);
      if (sheets.size > SHEETS_KEPT) sheets.delete(sheets.keys().next().value);
    }
    return sheets.get(number);
  }

  const frameAt = (time) => Math.max(0, Math.min(Math.round(time * FRAME_RATE), Math.ceil((media.duration ?? Infinity) * FRAME_RATE) - 1));

  function follow(time, rate) {
    const frame = frameAt(time);
    const { frames, failed } = sheet(Math.floor(frame / count));
    if (rate) sheet(Math.floor(frameAt(time + 2 * rate) / count));
    if (frames) canvas.getContext("2d").drawImage(...frames.cell(frame % count), 0, 0, canvas.width, canvas.height);
    if (frames) canvas.dataset.time = frame / FRAME_RATE;
    return Boolean(frames || failed);
  }

  const { width, height } = await sheet(Math.floor(frameAt(start) / count)).loaded;
  Object.assign(canvas, { width, height });
  follow(start, 0);
  return { element, size: media.size ?? [width, height], standIn: true, follow };
}
