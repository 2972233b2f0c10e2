// Where the page is: #view/item/match?filter. Views read it on entering, and write what they show.

export function address() {
  const [path, query = ""] = location.hash.slice(1).split("?");
  const [view, id, match] = path.split("/");
  return { view, id, match: Number(match) || 0, filter: Object.fromEntries(new URLSearchParams(query)) };
}

export function href({ view, id, match, filter = {} }) {
  const query = `${new URLSearchParams(Object.entries(filter).filter(([, value]) => value))}`;
  return `#${[view, id, id && match].filter(Boolean).join("/")}${query && `?${query}`}`;
}

/** Go there, as a link would. */
export const visit = (place) => (location.hash = href(place));

/** Note what is on screen already. With `replace`, Back passes over what was there before. */
export function note(place, replace) {
  if (address().view !== place.view || href(place) === location.hash) return;
  try {
    history[replace ? "replaceState" : "pushState"](null, "", href(place));
  } catch {
    // Browsers refuse while a held key runs through a list.
  }
}
