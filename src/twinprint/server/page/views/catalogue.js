// Browsing the originals, and adding to them.

import { address, note } from "../lib/address.js";
import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { chooseFiles } from "../lib/intake.js";
import { ofOriginal } from "../lib/media.js";
import { session } from "../lib/session.js";
import { brief, count, measures, plain } from "../lib/text.js";
import { additions, register, resumeAdditions } from "../parts/additions.js";
import { collectionNames, options } from "../parts/filters.js";
import { showOriginal } from "../parts/original.js";
import { button, loading, notice, thumbnail, toast, trouble } from "../parts/widgets.js";

const PAGE = 60;
const TYPING_MS = 250;

const [totals, body] = [el("p.faint"), el("div.body")];
const search = el("input", { type: "search", placeholder: "Search names and labels", "aria-label": "Search" });
const collection = el("select", { "aria-label": "Collection", hidden: true, onchange: () => narrow() });
const addButton = () => button("Add originals", () => chooseFiles(take), { look: "primary", symbol: "plus" });
const add = addButton();
const element = el("div.catalogue", el("header", el("div", el("h1", "Catalogue"), totals), search, collection, add), additions, body);
let grid, typing, box;
let filter = {};

const place = (id) => ({ view: "catalogue", id, filter });

function narrow() {
  // Typing on is the same search, and so the same step back.
  const typingOn = filter.search && collection.value === filter.collection;
  filter = { search: search.value.trim(), collection: collection.value };
  note(place(), typingOn);
  reload();
}

function open(original, changed) {
  const own = (box = showOriginal(original, changed));
  note(place(original.id));
  own.addEventListener("close", () => own === box && address().id === original.id && note(place()));
}

function enter({ id, filter: { search: text = "", collection: name = "" } }, arriving) {
  const isSame = !arriving && text === filter.search && name === filter.collection;
  [filter, search.value] = [{ search: text, collection: name }, text];
  const offer = (all) => fill(collection, options(all, name, "All collections")).toggleAttribute("hidden", all.length < 2 && !name);
  if (!isSame) offer(name ? [[name, name]] : []);
  if (!isSame) collectionNames().then(offer, () => {});
  box?.close();
  box = null;
  if (id) open({ id }, reload);
  if (!isSame) reload();
}

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(narrow, TYPING_MS);
});

session.addEventListener("change", () => {
  const { images, videos, recordings } = session.info;
  totals.textContent = `${count(images, "picture")} · ${count(videos, "video")}${recordings ? ` · ${count(recordings, "sound file")}` : ""}`;
  add.hidden = !session.mayWrite();
});

function card(original) {
  const picture = thumbnail(ofOriginal(original), 400);
  if (original.label) picture.append(el("span.badge.clipped", plain(original.label)));
  if (original.kind === "video") picture.append(el("span.badge.moving", icon("play")));
  const changed = (now) => {
    // The list may have been read anew, without the change, since this card was clicked.
    if (shown.parentElement !== grid) reload();
    else shown.replaceWith((shown = now ? card(now) : ""));
    if (!grid.children.length) reload();
  };
  let shown = el(
    "button.card",
    { title: plain(original.name), onclick: () => open(original, changed) },
    picture,
    el("b.clipped", brief(original.name)),
    el("small.clipped", measures(original) || "From a hash list", original.collection !== "default" && ` · ${plain(original.collection)}`),
  );
  return shown;
}

async function extend(own, after) {
  let page = { originals: [], next: after };
  // A search looks at only so many originals in one request.
  do page = await get("/v1/originals", { search: filter.search, ...(filter.collection && { collection: filter.collection }), after: page.next, limit: PAGE });
  while (own === grid && !page.originals.length && page.next);
  if (own !== grid) return;
  own.append(...page.originals.map(card));
  if (!after) fill(body, own.children.length ? own : nothing());
  if (page.next) body.append(moreButton(() => extend(own, page.next)));
}

/** It presses itself when it scrolls into view. */
function moreButton(fetchMore) {
  const more = button("Show more", () => {
    more.disabled = true;
    fetchMore().then(() => more.remove(), (error) => {
      more.disabled = false;
      toast(error.message);
    });
  });
  new IntersectionObserver((entries) => entries.at(-1).isIntersecting && more.click()).observe(more);
  return more;
}

function nothing() {
  if (filter.search) return notice({ symbol: "search", title: "Nothing found", text: "No name or label holds that text." });
  const text = ["Drop files or folders here, or register them where they lie with ", el("code", "twinprint add"), "."];
  return notice({ symbol: "grid", title: "No originals yet", text }, session.mayWrite() && addButton());
}

function reload() {
  const own = (grid = el("div.grid"));
  if (!body.querySelector(".grid")) fill(body, loading());
  extend(own, "").catch((error) => own === grid && fill(body, trouble("The catalogue cannot be loaded", error, reload)));
}

function added() {
  session.changed();
  if (element.isConnected) reload();
}

function take(files) {
  if (!session.mayWrite()) return toast("This login may only read.");
  register(files, filter.collection || null, added);
}

const resume = () => resumeAdditions(added);

export const catalogue = { title: "Catalogue", symbol: "grid", element, enter, take, resume, dropping: "Drop to add to the catalogue" };
