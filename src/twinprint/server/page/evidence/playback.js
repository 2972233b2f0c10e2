// Keeps two surfaces in step along a segment. One clock leads, and waits for whichever lags.

/** The share of a segment that shows until it is played. At an end, another shot might. */
export const AT_REST = 0.5;

/** The times of the query and of the original at a share of the segment. */
export function timesAt({ query, original, speed }, share) {
  const along = ([start, end], part) => start + (end - start) * part;
  return [along(query, share), along(original, speed < 0 ? 1 - share : share)];
}

const length = ([start, end]) => end - start;

/** Seconds that the segment takes to play. */
export const playingTime = (segment) => length(segment.query) || length(segment.original);

export class Playback extends EventTarget {
  playing = false;
  #share = AT_REST;
  #surfaces;
  #ticking = false;

  constructor(surfaces, segment) {
    super();
    this.#surfaces = surfaces;
    this.segment = segment;
    this.#run();
  }

  get times() {
    return timesAt(this.segment, this.#share);
  }

  play(segment) {
    [this.segment, this.#share, this.playing] = [segment, 0, playingTime(segment) > 0];
    this.#run();
  }

  toggle() {
    if (this.#share === AT_REST || !playingTime(this.segment)) return this.play(this.segment);
    this.playing = !this.playing;
    this.#run();
  }

  #run(last) {
    if (last === undefined && this.#ticking) return;
    this.#ticking = true;
    requestAnimationFrame((now) => {
      // Nobody is told when a view is left, so it is noticed here.
      if (!this.#surfaces[0].element.isConnected) this.playing = false;
      const seconds = playingTime(this.segment);
      const [starts, ends] = [0, 1].map((share) => timesAt(this.segment, share));
      const rate = (side) => (this.playing ? (ends[side] - starts[side]) / seconds : 0);
      const there = this.#surfaces.map((surface, side) => surface.follow(this.times[side], rate(side))).every(Boolean);
      const moving = this.playing;
      if (moving && there) this.#share += Math.min(0.25, (now - (last ?? now)) / 1000) / seconds;
      if (this.#share >= 1) [this.#share, this.playing] = [AT_REST, false];
      this.dispatchEvent(new Event("tick"));
      this.#ticking = moving || (!there && this.#surfaces[0].element.isConnected);
      if (this.#ticking) this.#run(now);
    });
  }
}
