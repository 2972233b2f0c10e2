// Files on their way into the catalogue. Those that need the user's attention stay listed.

import { el, fill } from "../lib/dom.js";
import { newId, Shelf } from "../lib/kept.js";
import { isNoMedia, send } from "../lib/sending.js";
import { count, plain } from "../lib/text.js";
import { button, meter, toast } from "./widgets.js";

export const additions = el("div.additions");

const shelf = new Shelf("additions");

/** `changed` is called whenever the catalogue should be read again. */
export function register(files, collection, changed) {
  const kept = files.map((file) => [{ id: newId(), collection }, file]);
  kept.forEach((each) => shelf.put(...each));
  return addAll(kept, changed);
}

/** Go on with those that a reload broke off. */
export const resumeAdditions = async (changed) => addAll(await shelf.all(), changed);

async function addAll(kept, changed) {
  const statuses = await Promise.all(kept.map(([entry, file]) => add(entry, file, additions.appendChild(el("div.addition")), changed)));
  const tally = (...wanted) => statuses.filter((each) => wanted.includes(each)).length;
  const [added, known, skipped] = [tally("added"), tally("unchanged", "updated"), tally("skipped")];
  const news = [
    added && `Added ${count(added, "original")}.`,
    known && `${count(known, "file was", "files were")} in the catalogue already.`,
    skipped && `Skipped ${count(skipped, "file")} as not media.`,
  ].filter(Boolean);
  if (!news.length) return;
  toast(news.join(" "));
  changed();
}

async function add(entry, file, row, changed, replace = false) {
  const [name, step, bar] = [el("b.clipped", plain(file.name)), el("p"), meter()];
  const drop = () => [row.remove(), shelf.delete(entry.id)];
  const dismiss = button("Dismiss", drop, { look: "quiet.square", symbol: "cross" });
  fill(row, name, step, bar);
  try {
    const original = await send("/v1/originals", file, { name: file.name, collection: entry.collection, replace }, (words, share) => {
      step.textContent = `${words}…`;
      bar.set(share);
    });
    shelf.delete(entry.id);
    const notes = [original.earlier && `The earlier one is kept as ${plain(original.earlier)}.`, ...original.warnings].filter(Boolean);
    if (notes.length) fill(row, name, el(original.warnings.length ? "p.warn" : "p", notes.join(" ")), dismiss);
    else row.remove();
    return original.status;
  } catch (error) {
    if (isNoMedia(file, error)) {
      drop();
      return "skipped";
    }
    if (error.status === 422) shelf.delete(entry.id);
    const again = (label, replacing) => button(label, () => add(entry, file, row, changed, replacing).then(changed));
    const taken = /has a different original/.test(error.message);
    const text = taken ? "A different original has this name. If you replace it, it is kept under another." : error.message;
    const remedy = taken ? again("Replace it", true) : error.status !== 422 && again("Try again", replace);
    fill(row, name, el("p.bad", { role: "alert" }, text), remedy, dismiss);
    return "failed";
  }
}
