// Two stretches of sound, drawn one above the other and played together. The original is played at the
// copy's tempo, so that they stay in step.

import { el } from "../lib/dom.js";
import { switcher } from "../parts/widgets.js";
import { timelines } from "./timelines.js";

const LONGEST = 120;
const RATE = 12_000;
const LEAD_IN = 0.05;
const COLUMNS = 600;

let context;

const lengthOf = ({ query: [start, end] }) => Math.min(end - start, LONGEST);
const paces = (segment) => [1, Math.abs(segment.speed ?? 1)];
const starts = (segment) => [segment.query[0], segment.original[0]];

/** As `Playback`, so that timelines can drive it. */
class Duet extends EventTarget {
  playing = false;
  #media;
  #loaded = new Map();
  #sources = [];
  #gains = [];
  #heard = "both";
  #turn = 0;
  #offset = 0;
  #began = null;

  constructor(media, segment, element) {
    super();
    [this.#media, this.segment, this.element] = [media, segment, element];
  }

  /** A buffer for each side, or null for one that has no file. */
  buffers(segment = this.segment) {
    const load = (media, n) =>
      media.sound({ start: starts(segment)[n], seconds: lengthOf(segment) * paces(segment)[n], track: segment.tracks?.[n] ?? 1 })
        .then((file) => file.arrayBuffer())
        .then((data) => new OfflineAudioContext(1, 1, RATE).decodeAudioData(data))
        .catch(() => null);
    if (!this.#loaded.has(segment)) this.#loaded.set(segment, Promise.all(this.#media.map(load)));
    return this.#loaded.get(segment);
  }

  get elapsed() {
    return this.#offset + (this.#began === null ? 0 : Math.max(0, context.currentTime - this.#began));
  }

  get times() {
    return starts(this.segment).map((start, n) => start + this.elapsed * paces(this.segment)[n]);
  }

  play(segment) {
    this.#stop();
    [this.segment, this.#offset] = [segment, 0];
    this.#start();
  }

  toggle() {
    this.playing ? this.#stop() : this.#start();
  }

  /** "both", each in one ear, or the number of a side. */
  hear(which) {
    this.#heard = which;
    this.#gains.forEach(([gain, panner], n) => {
      gain.value = [`${n}`, "both"].includes(which) ? 1 : 0;
      panner.value = which === "both" ? 2 * n - 1 : 0;
    });
  }

  tick() {
    if (this.playing && (!this.element.isConnected || this.elapsed >= lengthOf(this.segment))) {
      this.#stop();
      this.#offset = 0;
    }
    this.dispatchEvent(new Event("tick"));
  }

  async #start() {
    const turn = ++this.#turn;
    context ??= new AudioContext();
    this.playing = true;
    this.tick();
    const buffers = await this.buffers();
    if (turn !== this.#turn) return;
    this.#began = context.currentTime + LEAD_IN;
    buffers.forEach((buffer, n) => {
      const pace = paces(this.segment)[n];
      const [source, gain, panner] = [new AudioBufferSourceNode(context, { buffer, playbackRate: pace }), new GainNode(context), new StereoPannerNode(context)];
      source.connect(gain).connect(panner).connect(context.destination);
      source.start(this.#began, this.#offset * pace);
      [this.#sources[n], this.#gains[n]] = [source, [gain.gain, panner.pan]];
    });
    this.hear(this.#heard);
    const run = () => turn === this.#turn && [this.tick(), requestAnimationFrame(run)];
    run();
  }

  #stop() {
    this.#turn += 1;
    [this.#offset, this.#began, this.playing] = [this.elapsed, null, false];
    this.#sources.splice(0).forEach((source) => source.stop());
    this.dispatchEvent(new Event("tick"));
  }
}

/** Loudness over time, scaled to its own peak. */
function paint(canvas, buffer) {
  const samples = buffer?.getChannelData(0) ?? [];
  const levels = Array.from({ length: COLUMNS }, (_, n) => {
    const part = samples.slice((n * samples.length) / COLUMNS, ((n + 1) * samples.length) / COLUMNS);
    return Math.sqrt(part.reduce((sum, value) => sum + value * value, 0) / (part.length || 1));
  });
  const [pen, peak] = [canvas.getContext("2d"), Math.max(...levels, 1e-4)];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = "#3b82f6";
  levels.forEach((level, n) => pen.fillRect(2 * n, 100 - (90 * level) / peak, 2, 1 + (180 * level) / peak));
}

export function soundViewer(media, titles, segments) {
  const waves = titles.map((title) => ({
    canvas: el("canvas", { width: 2 * COLUMNS, height: 200, role: "img", "aria-label": `${title}: loudness` }),
    tag: el("span.tag", title),
    playhead: el("i.playhead"),
  }));
  const stage = el("div.stage.waves", waves.map((wave) => el("div.wave", Object.values(wave))));
  const duet = new Duet(media, segments[0], stage);
  let painted;
  duet.addEventListener("tick", async () => {
    const { segment } = duet;
    waves.forEach(({ playhead }) => (playhead.style.left = `${(100 * duet.elapsed) / (lengthOf(segment) || 1)}%`));
    if (painted === (painted = segment)) return;
    const buffers = await duet.buffers();
    if (painted !== segment) return;
    waves.forEach(({ canvas, tag }, n) => {
      paint(canvas, buffers[n]);
      tag.textContent = buffers[n] ? titles[n] : `${titles[n]}: its sound is not available`;
    });
  });
  const ears = switcher({ 0: titles[0], 1: titles[1], both: "One in each ear" }, "both", (which) => duet.hear(which), true);
  const viewer = el("div.viewer", el("div.viewer-bar", ears), stage, timelines(media, titles, segments, duet));
  duet.tick();
  return viewer;
}
