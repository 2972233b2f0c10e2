// One side of a match, wherever its pixels are. Besides its name, kind, size and duration, each has:
//   picture({side, page, time})   a promise of a picture's URL
//   frames(start, end, count)     a promise of the URL of a sheet of frames
//   sound({start, seconds, track})   a promise of a WAV file
//   file                          the URL of the file itself, or null
//   reach                         the seconds of frames that are worth fetching at once

import { download, upload } from "./api.js";
import { keyed } from "./login.js";

const SHEET_COLUMNS = 16;

function onServer(base, facts) {
  const url = async (part, query) => keyed(`${base}/${part}`, { ...query, v: facts.digest ?? "" });
  return {
    ...facts,
    file: facts.has_file === false ? null : keyed(`${base}/file`),
    reach: 8,
    picture: (view) => url("picture", view),
    frames: (start, end, count) => url("frames", { start, end, count }),
    sound: (excerpt) => download(`${base}/sound`, excerpt),
  };
}

/** An original's id. A lone surrogate, from a file name that is not UTF-8, takes three bytes as any other would. */
export function idOf(name, collection = "default") {
  const bytes = [...(collection === "default" ? name : `\u{10ffff}${collection}\u{10ffff}${name}`)].flatMap((character) => {
    const code = character.codePointAt(0);
    if (character.isWellFormed()) return [...new TextEncoder().encode(character)];
    return [0xed, 0x80 | ((code >> 6) & 0x3f), 0x80 | (code & 0x3f)];
  });
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export const ofOriginal = (original) => onServer(`/v1/originals/${original.id}`, original);

export const ofFlag = (flag) => onServer(`/v1/review/${flag.id}`, { ...flag, name: flag.query });

/** A file of the user's, or a member of it, which the server has read but not kept. `release` frees its URLs. */
export function ofFile(file, answer) {
  const own = URL.createObjectURL(file);
  const { member } = answer;
  const costly = (answer.kind !== "image" || member) && file.size > 50e6;
  const drawn = new Map();
  const draw = (part, fields) => {
    const key = JSON.stringify([part, fields]);
    if (!drawn.has(key)) drawn.set(key, upload(`/v1/preview/${part}`, { ...fields, member, file }).then(URL.createObjectURL));
    return drawn.get(key).catch((error) => {
      drawn.delete(key);
      throw error;
    });
  };
  return {
    ...answer,
    name: file.name,
    file: member ? null : own,
    reach: 30,
    costly,
    async picture(view) {
      if (costly && view.side < 1000) throw new Error("The file is too large to send again for a thumbnail.");
      // In other formats, a browser may differ from the server on pages and transparency.
      if (file.type === "image/jpeg") {
        const image = await load(own).catch(() => null);
        if (image?.naturalWidth === answer.size[0]) return own;
      }
      return draw("picture", view);
    },
    frames: (start, end, count) => draw("frames", { start, end, count }),
    sound: (excerpt) => upload("/v1/preview/sound", { ...excerpt, member, file }),
    release() {
      for (const url of [own, ...drawn.values()]) Promise.resolve(url).then(URL.revokeObjectURL, () => {});
    },
  };
}

export function load(url) {
  return new Promise((resolve, reject) => {
    const image = Object.assign(new Image(), { src: url, draggable: false });
    image.onload = () => image.decode().catch(() => {}).then(() => resolve(image));
    image.onerror = () => reject(new Error("No picture is available."));
  });
}

/** `cell(n)` gives the image and rectangle of a frame, as `drawImage` takes them. */
export async function loadFrames(media, start, end, count) {
  const image = await load(await media.frames(start, end, count));
  const columns = Math.min(count, SHEET_COLUMNS);
  const [width, height] = [image.width / columns, image.height / Math.ceil(count / columns)];
  const cell = (n) => [image, (n % columns) * width, Math.floor(n / columns) * height, width, height];
  return { width, height, cell };
}
