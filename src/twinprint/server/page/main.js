// A view has a `title`, a `symbol`, an `element` and `enter(address, arriving)`. One that takes files has
// `take`, and `resume` for those that a reload broke off.

import { address, href } from "./lib/address.js";
import { el, fill } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { listenForFiles } from "./lib/intake.js";
import { ignoreSecondClicks, listenForShortcuts } from "./lib/keyboard.js";
import { session } from "./lib/session.js";
import { tools } from "./parts/tools.js";
import { loading, toast, trouble } from "./parts/widgets.js";
import { api } from "./views/api.js";
import { catalogue } from "./views/catalogue.js";
import { check } from "./views/check.js";
import { duplicates } from "./views/duplicates.js";
import { marks } from "./views/marks.js";
import { review } from "./views/review.js";
import { spare } from "./views/spare.js";
import { tokens } from "./views/tokens.js";

const WORK = { check, review, duplicates, marks, catalogue };

const main = document.querySelector("main");
const waiting = el("span.count");
let views, current;

const taker = () => (current.take ? current : check);

function route() {
  if (!views.has(address().view)) history.replaceState(null, "", href({ view: [...views.keys()][0] }));
  const place = address();
  const [view, last] = [views.get(place.view), current];
  current = view;
  if (view !== last) {
    const link = ([name, each]) => {
      const attributes = { href: href({ view: name }), "aria-current": name === (view.under ?? place.view) && "page" };
      return el("a", attributes, icon(each.symbol), el("span", each.title), each === review && waiting);
    };
    const linked = [...views].filter(([, each]) => !each.under);
    fill(document.querySelector("nav"), linked.filter(([name]) => name in WORK).map(link));
    fill(document.querySelector("nav.minor"), linked.filter(([name]) => !(name in WORK)).map(link));
    document.querySelector("dialog.original")?.close();
    document.title = `${view.title} · twinprint`;
    fill(main, view.element);
    if (last && views.size > 1) session.changed();
  }
  view.enter(place, view !== last);
}

async function start() {
  fill(main, loading());
  try {
    await session.refresh();
    views = new Map(Object.entries({ ...WORK, spare, ...(session.info.rights === "admin" && session.info.needs_token && { tokens }), api }));
  } catch (error) {
    if (error.status !== 403) return fill(main, trouble("The catalogue cannot be opened", error, start));
    // A program's token may see how to call the server, and nothing of what it holds.
    session.info = { rights: "find", needs_token: true };
    views = new Map([["api", api]]);
  }
  fill(document.querySelector(".tools"), tools());
  addEventListener("hashchange", route);
  ignoreSecondClicks();
  listenForShortcuts();
  route();
  if (views.size === 1) return;
  const take = (files) => {
    const view = taker();
    if (view !== current) history.pushState(null, "", href({ view: "check" }));
    if (view !== current) route();
    view.take(files);
  };
  listenForFiles(() => taker().dropping, take, (error) => toast(error.message));
  views.forEach((view) => view.resume?.());
  session.watch();
}

session.addEventListener("change", () => {
  const { to_review } = session.info;
  waiting.textContent = to_review > 99 ? "99+" : to_review || "";
});
start();
