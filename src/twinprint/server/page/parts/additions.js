// Files on their way into the catalogue. Those that need the user's attention stay listed.

import { el, fill } from "../lib/dom.js";
import { send } from "../lib/sending.js";
import { count, plain } from "../lib/text.js";
import { button, meter, toast } from "./widgets.js";

export const additions = el("div.additions");

/** `changed` is called whenever the catalogue should be read again. */
export async function register(files, changed) {
  const statuses = await Promise.all(files.map((file) => add(file, additions.appendChild(el("div.addition")), changed)));
  const tally = (status) => statuses.filter((each) => each === status).length;
  const known = tally("unchanged") + tally("updated");
  const news = [
    tally("added") && `Added ${count(tally("added"), "original")}.`,
    known && `${count(known, "file was", "files were")} in the catalogue already.`,
  ].filter(Boolean);
  if (!news.length) return;
  toast(news.join(" "));
  changed();
}

async function add(file, row, changed, replace = false) {
  const [name, step, bar] = [el("b.clipped", plain(file.name)), el("p"), meter()];
  const dismiss = button("Dismiss", () => row.remove(), { look: "quiet.square", symbol: "cross" });
  fill(row, name, step, bar);
  try {
    const original = await send("/v1/originals", file, { name: file.name, replace }, (words, share) => {
      step.textContent = `${words}…`;
      bar.set(share);
    });
    const notes = [original.earlier && `The earlier one is kept as ${plain(original.earlier)}.`, ...original.warnings].filter(Boolean);
    if (notes.length) fill(row, name, el(original.warnings.length ? "p.warn" : "p", notes.join(" ")), dismiss);
    else row.remove();
    return original.status;
  } catch (error) {
    const again = (label, replacing) => button(label, () => add(file, row, changed, replacing).then(changed));
    const taken = /has a different original/.test(error.message);
    const text = taken ? "A different original has this name. If you replace it, it is kept under another." : error.message;
    const remedy = taken ? again("Replace it", true) : error.status !== 422 && again("Try again", replace);
    fill(row, name, el("p.bad", { role: "alert" }, text), remedy, dismiss);
    return "failed";
  }
}
