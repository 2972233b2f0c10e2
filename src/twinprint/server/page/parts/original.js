// One original in a dialog: its picture, its label, and the way to remove it.

import { single } from "../evidence/stage.js";
import { openSurface } from "../evidence/surfaces.js";
import { call, get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { ofOriginal } from "../lib/media.js";
import { session } from "../lib/session.js";
import { brief, date, measures, plain } from "../lib/text.js";
import { button, dialog, facts, foldable, loading, toast, trouble } from "./widgets.js";

/** `changed` is given the original as it is now, or null once it is removed. */
export async function showOriginal({ id, name }, changed) {
  const path = `/v1/originals/${id}`;
  const content = el("div", loading());
  const box = dialog("original", brief(name), content);
  const fail = (error) => fill(content, { class: "" }, trouble("That did not work", error));
  const change = (method, json, news) =>
    call(method, path, json).then((now) => {
      box.close();
      changed(now);
      toast(news);
    }, fail);

  const original = await get(path).catch((error) => void fail(error));
  if (!original) return;
  const surface = await openSurface(ofOriginal(original), { alt: brief(name) });
  surface.element.querySelector("video")?.setAttribute("controls", "");
  const details = facts([
    ["Name", foldable(plain(name))],
    ["Label", !session.mayWrite() && original.label && plain(original.label)],
    ["Size", measures(original)],
    ["Added", date(original.added)],
    ["Methods", original.methods.join(", ")],
  ]);
  const gone = surface.standIn && !original.has_file && "Its file is not available, so this is the stored thumbnail. Copies are still found.";
  const remarks = [gone, ...original.warnings].map((remark) => remark && el("p.remark", remark));
  const controls = session.mayWrite() && [labelForm(original, change), removal(change)];
  fill(content, { class: "body" }, el("div.stage", single({ surface })), el("aside", details, remarks, controls));
}

function labelForm({ label }, change) {
  const input = el("input", { value: label, placeholder: "Label", "aria-label": "Label", maxlength: 1000 });
  const onsubmit = (event) => {
    event.preventDefault();
    change("PATCH", { label: input.value.trim() }, "Saved the label.");
  };
  return el("form", { onsubmit }, input, el("button.button", "Save"));
}

function removal(change) {
  const element = el("div.removal");
  const offer = () => fill(element, button("Remove from the catalogue", ask, { look: "danger", symbol: "trash" }));
  const ask = () => {
    const warning = el("p", "Its copies will no longer be found. If it was uploaded here, the server's file is erased.");
    const remove = button("Remove", () => change("DELETE", null, "Removed the original."), { look: "danger" });
    fill(element, warning, remove, button("Keep it", offer)).lastChild.focus();
  };
  return offer();
}
