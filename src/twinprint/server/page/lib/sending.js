// Sending the user's files, a few at a time, and as jobs if they may be long.

import { finish, upload } from "./api.js";
import { session } from "./session.js";
import { bytes } from "./text.js";

const AT_ONCE = 3;
const LARGEST_QUICK = { image: 100e6, other: 2e6 };

let running = 0;
const waiting = [];

async function inTurn(work) {
  if (running < AT_ONCE) running += 1;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    return await work();
  } finally {
    if (waiting.length) waiting.shift()();
    else running -= 1;
  }
}

/** A folder may hold anything, so there this is no failure. */
export const isNoMedia = (file, error) => error.status === 422 && file.name.includes("/") && !/^(image|video|audio)\//.test(file.type);

/** `progress` is told a few words, and a share or null. */
export async function send(path, file, fields, progress) {
  const limit = session.info.limits.upload_bytes;
  if (file.size > limit) throw new Error(`The file is past the server's limit of ${bytes(limit)}.`);
  const job = file.size > LARGEST_QUICK[file.type.startsWith("image/") ? "image" : "other"];
  progress("Waiting", null);
  return inTurn(async () => {
    const sent = (share) => (share < 1 ? progress("Uploading", share) : progress("Reading", null));
    const answer = JSON.parse(await (await upload(path, { ...fields, job, file }, sent)).text());
    return job ? finish(answer, progress) : answer;
  });
}
