// The pictures themselves: side by side, or the original laid over the query.

import { el, svg } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { cssTransform, transformBetween } from "./geometry.js";

const outline = (polygon) => `M${polygon.join("L")}Z`;

function marks(region, changes = []) {
  return svg(
    "svg.marks",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
    region && svg("path.outside", { d: `M0 0H1V1H0Z${outline(region)}` }),
    region && svg("path.region", { d: outline(region) }),
    changes.map((change) => svg("path.change", { d: outline(change) })),
  );
}

const paneOf = ([width, height], plate) => el("div.pane", { style: { "--shape": width / height } }, plate);

/** A side has a `surface`, and may have a `title`, and a `region` and `changes` in shares. */
export function single({ surface, title, region, changes }) {
  const drawn = !surface.absent && marks(region, changes);
  return paneOf(surface.size, el("div.plate", surface.element, drawn, title && el("span.tag", title)));
}

/** `mode` is "wipe" or "difference". */
export function overlaid(query, original, mode) {
  const corners = query.region.map((corner) => corner.map((share) => `${share * 100}%`).join(" "));
  const placed = el("div.laid", original.surface.element);
  const over = el("div.over", el("div.laid", { style: { "clip-path": `polygon(${corners.join()})` } }, placed));
  const plate = el("div.plate", query.surface.element, over, marks(query.region, query.changes));

  const transform = transformBetween(original.region, query.region);
  new ResizeObserver(([{ contentRect: { width, height } }]) => {
    if (width && height) placed.style.transform = cssTransform(transform, width, height);
  }).observe(plate);

  if (mode === "wipe") {
    // Through a change, if there is one, so that it shows from both sides.
    const across = (query.changes[0] ?? query.region).map(([x]) => x);
    addWipe(plate, (Math.min(...across) + Math.max(...across)) / 2);
    plate.append(el("span.tag", query.title), el("span.tag.right", original.title));
  } else {
    plate.classList.add("difference");
    plate.append(el("span.tag", "Black where the two agree"));
  }
  return paneOf(query.surface.size, plate);
}

/** The slider serves the keyboard and screen readers. A pointer may grab the picture anywhere. */
function addWipe(plate, start) {
  const move = (percent) => {
    slider.value = percent;
    plate.style.setProperty("--wipe", `${Math.max(0, Math.min(100, percent))}%`);
  };
  const slider = el("input", { type: "range", "aria-label": "Wipe between the pictures", oninput: () => move(slider.value) });
  const drag = (event) => {
    const { left, width } = plate.getBoundingClientRect();
    move((100 * (event.clientX - left)) / width);
  };
  plate.addEventListener("pointerdown", (event) => {
    plate.setPointerCapture(event.pointerId);
    drag(event);
  });
  plate.addEventListener("pointermove", (event) => plate.hasPointerCapture(event.pointerId) && drag(event));
  plate.addEventListener("click", () => slider.focus({ preventScroll: true }));
  plate.classList.add("wiping");
  plate.append(slider, el("div.divider", icon("wipe")));
  move(start * 100);
}
