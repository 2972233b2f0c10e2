// The user's own files and their results, kept in this browser so that a reload loses nothing.

import { session } from "./session.js";

const SHELVES = ["files", "checks", "additions"];
const WEEK_MS = 7 * 24 * 3600e3;

let database;
let made = 0;

const outcome = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/** Where the browser has no room or forbids storage, this gives undefined and the page goes on. */
async function use(shelf, mode, ask) {
  try {
    database ??= outcome(Object.assign(indexedDB.open(`twinprint ${session.info.user}`), {
      onupgradeneeded: ({ target }) => SHELVES.forEach((name) => target.result.createObjectStore(name)),
    }));
    return await outcome(ask((await database).transaction(shelf, mode).objectStore(shelf)));
  } catch {}
}

/** Ids sort in the order of their making. */
export const newId = () =>
  [Date.now().toString(36), (made++).toString(36).padStart(4, "0"), Math.random().toString(36).slice(2, 6)].join("-");

export class Shelf {
  #name;

  constructor(name) {
    this.#name = name;
  }

  /** An entry has an `id`. Its `file` is given the first time only. */
  put(entry, file) {
    if (file) use("files", "readwrite", (store) => store.put(file, entry.id));
    return use(this.#name, "readwrite", (store) => store.put(entry, entry.id));
  }

  delete(id) {
    return Promise.all([this.#name, "files"].map((shelf) => use(shelf, "readwrite", (store) => store.delete(id))));
  }

  /** Pairs of an entry and its file. */
  async all() {
    const entries = (await use(this.#name, "readonly", (store) => store.getAll())) ?? [];
    const found = await Promise.all(entries.map(async (entry) => {
      const file = Date.now() - parseInt(entry.id, 36) < WEEK_MS && (await use("files", "readonly", (store) => store.get(entry.id)));
      return file ? [entry, file] : void this.delete(entry.id);
    }));
    return found.filter(Boolean);
  }
}

export const forgetAll = () => Promise.all(SHELVES.map((shelf) => use(shelf, "readwrite", (store) => store.clear())));
