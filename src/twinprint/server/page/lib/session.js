// What the server says of itself and of this user. It fires "change" when that is read anew,
// which is every screen's cue to ask the server again.

import { get } from "./api.js";

const POLL_MS = 10_000;
const LULL_MS = 400;

let lull;

export const session = Object.assign(new EventTarget(), {
  info: null,

  async refresh() {
    this.info = await get("/v1/info");
    this.dispatchEvent(new Event("change"));
  },

  /** Refresh once a run of changes has paused. If that fails, the next poll makes up for it. */
  changed() {
    clearTimeout(lull);
    lull = setTimeout(() => this.refresh().catch(() => {}), LULL_MS);
  },

  /** Follow what other people and programs do. */
  watch() {
    const look = () => document.hidden || this.changed();
    setInterval(look, POLL_MS);
    addEventListener("focus", look);
    document.addEventListener("visibilitychange", look);
  },

  mayWrite() {
    return ["write", "admin"].includes(this.info.rights);
  },
});
