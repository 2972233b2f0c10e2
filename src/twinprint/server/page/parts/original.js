// One original in a dialog: its picture, its label, and the way to remove it.

import { single } from "../evidence/stage.js";
import { openSurface } from "../evidence/surfaces.js";
import { call, get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { ofOriginal } from "../lib/media.js";
import { session } from "../lib/session.js";
import { brief, date, measures, plain } from "../lib/text.js";
import { ask, button, dialog, facts, foldable, loading, toast, trouble } from "./widgets.js";

/** `changed` is given the original as it is now, or null once it is removed. This gives the dialog. */
export function showOriginal({ id, name = "Original" }, changed) {
  const content = el("div", loading());
  const box = dialog("original", brief(name), content);
  const path = `/v1/originals/${encodeURIComponent(id)}`;
  const complaint = el("p.complaint", { role: "alert" });
  const change = (method, json, news) =>
    call(method, path, json).then((now) => {
      box.close();
      changed(now);
      session.changed();
      toast(news);
    }, (error) => fill(complaint, `That was not saved. ${error.message}`));
  get(path).then((original) => {
    box.ariaLabel = box.querySelector("h2").textContent = brief(original.name);
    return describe(original, content, session.mayWrite() && [labelForm(original, change), complaint, removal(original, change)]);
  }, (error) => fill(content, trouble("The original cannot be shown", error)));
  return box;
}

async function describe(original, content, controls) {
  const { name } = original;
  const surface = await openSurface(ofOriginal(original), { alt: brief(name) });
  surface.element.querySelector("video")?.setAttribute("controls", "");
  const details = facts([
    ["Name", foldable(plain(name))],
    ["Label", !session.mayWrite() && original.label && plain(original.label)],
    ["Collection", plain(original.collection)],
    ["Size", measures(original)],
    ["Added", date(original.added)],
    ["Methods", original.methods.join(", ")],
  ]);
  const gone = surface.standIn && !original.has_file && "Its file is not available, so this is the stored thumbnail. Copies are still found.";
  const remarks = [gone, ...original.warnings].map((remark) => remark && el("p.remark", remark));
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

function removal({ name }, change) {
  const text = `Copies of ${brief(name)} will no longer be found. If it was uploaded here, the server's file is erased.`;
  const remove = async () => (await ask({ title: "Remove this original?", text, yes: "Remove", no: "Keep it", look: "danger" })) && change("DELETE", null, "Removed the original.");
  return el("div.removal", button("Remove from the catalogue", remove, { look: "danger", symbol: "trash" }));
}
