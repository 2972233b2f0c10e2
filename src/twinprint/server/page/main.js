// A view has a `title`, a `symbol`, an `element` and `enter()`. One that takes files has `take`.

import { el, fill } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { listenForFiles } from "./lib/intake.js";
import { listenForShortcuts } from "./lib/keyboard.js";
import { session } from "./lib/session.js";
import { tools } from "./parts/tools.js";
import { loading, trouble } from "./parts/widgets.js";
import { api } from "./views/api.js";
import { catalogue } from "./views/catalogue.js";
import { check } from "./views/check.js";
import { duplicates } from "./views/duplicates.js";
import { review } from "./views/review.js";

const VIEWS = new Map(Object.entries({ "#check": check, "#review": review, "#duplicates": duplicates, "#catalogue": catalogue, "#api": api }));

const main = document.querySelector("main");
const waiting = el("span.count");

const currentView = () => VIEWS.get(location.hash) ?? check;
const taker = () => (currentView().take ? currentView() : check);

function route() {
  const view = currentView();
  const link = ([href, each]) =>
    el("a", { href, "aria-current": each === view && "page" }, icon(each.symbol), each.title, each === review && waiting);
  fill(document.querySelector("nav"), [...VIEWS].map(link));
  document.title = `${view.title} · twinprint`;
  fill(main, view.element);
  view.enter();
}

async function start() {
  fill(main, loading());
  try {
    await session.refresh();
  } catch (error) {
    return fill(main, trouble("The catalogue cannot be opened", error, start));
  }
  fill(document.querySelector(".tools"), tools());
  addEventListener("hashchange", route);
  listenForShortcuts();
  listenForFiles(() => taker().dropping, (files) => {
    taker().take(files);
    if (taker() !== currentView()) location.hash = "#check";
  });
  route();
}

session.addEventListener("change", () => {
  const { to_review } = session.info;
  waiting.textContent = to_review > 99 ? "99+" : to_review || "";
});
start();
