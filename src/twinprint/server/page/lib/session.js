// What the server says of itself and of this user. It fires "change" when that is read anew.

import { get } from "./api.js";

export const session = Object.assign(new EventTarget(), {
  info: null,

  async refresh() {
    this.update(await get("/v1/info"));
  },

  update(facts) {
    this.info = { ...this.info, ...facts };
    this.dispatchEvent(new Event("change"));
  },

  mayWrite() {
    return this.info.rights !== "read";
  },
});
