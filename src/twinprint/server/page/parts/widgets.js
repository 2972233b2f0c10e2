import { el, fill } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

const TOAST_MS = 5000;
const READING_MS = 400;

/** `keys` are its shortcuts; with `hint`, the first is shown. A `square` one shows only its icon. */
export function button(label, onclick, { look = "", symbol, keys, hint, ...attributes } = {}) {
  const square = look.includes("square");
  return el(
    `button.button.${look}`,
    { type: "button", onclick, "data-keys": keys, "aria-keyshortcuts": hint && keys, "aria-label": label, title: square && label, ...attributes },
    symbol && icon(symbol),
    !square && el("span", label),
    hint && el("kbd", { "aria-hidden": true, "data-key": keys.split(" ")[0].toUpperCase() }),
  );
}

/** `choices` maps values to labels. With `numbered`, the keys 1, 2, 3 choose. */
export function switcher(choices, chosen, choose, numbered) {
  const buttons = Object.entries(choices).map(([value, label], place) => {
    const onclick = ({ currentTarget }) => {
      buttons.forEach((each) => each.setAttribute("aria-pressed", each === currentTarget));
      choose(value);
    };
    return el("button", { onclick, "aria-pressed": value === chosen, "data-keys": numbered && `${place + 1}` }, label);
  });
  return el("div.switch", { role: "group" }, buttons);
}

/** A progress bar. `set(null)` shows activity without an amount. */
export function meter() {
  const bar = el("i");
  const element = el("div.meter", { role: "progressbar", "aria-label": "Progress" }, bar);
  element.set = (share) => {
    element.ariaValueNow = share === null ? null : Math.round(share * 100);
    bar.style.width = share === null ? "" : `${share * 100}%`;
  };
  return element;
}

export const notice = ({ symbol, figure, tone = "", title, text }, ...extras) =>
  el(`div.notice.${tone}`, figure ?? (symbol && icon(symbol)), el("h2", title), text && el("p", text), extras);

export const loading = (text = "Loading") => el("div.notice", el("p", `${text}…`), meter());

export const trouble = (title, error, retry) =>
  notice(
    { symbol: "alert", tone: "bad", title, text: error.message },
    { role: "alert" },
    retry && button("Try again", retry, { symbol: "refresh" }),
  );

export function thumbnail(media, side = 120) {
  const element = el("span.thumb.blank", icon("picture"));
  const blank = (shown) => element.classList.toggle("blank", shown);
  const show = (src) => {
    blank(false);
    element.prepend(el("img", { loading: "lazy", fetchpriority: "low", alt: "", draggable: "false", onerror: () => blank(true), src }));
  };
  media?.picture({ side, time: (media.duration ?? 0) / 4 }).then(show, () => {});
  return element;
}

/** `rows` are pairs of a name and a value; those with no value are left out. */
export const facts = (rows) =>
  el("dl.facts", rows.filter(([, value]) => value).map(([name, value]) => [el("dt", name), el("dd", value)]));

/** A path that wraps at its separators. */
export const foldable = (path) => path && path.split(/(?<=[/\\])/).map((part) => [part, el("wbr")]);

export function toast(text) {
  const element = el("div.toast", text);
  fill(document.querySelector(".toasts"), element);
  setTimeout(() => element.remove(), TOAST_MS);
}

export function dialog(look, title, body) {
  const close = button("Close", () => element.close(), { look: "quiet.square", symbol: "cross" });
  const element = el(
    `dialog.${look}`,
    { "aria-label": title, onclose: () => element.remove() },
    { onmousedown: (event) => event.target === element && event.detail < 2 && element.close() },
    el("header", el("h2.clipped", title), close),
    body,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** Whether the user agrees. Enter and Escape both decline, so that no stray key can agree. */
export function ask({ title, text, yes, no = "Cancel", look = "primary" }) {
  return new Promise((resolve) => {
    const agree = yes && button(yes, () => [resolve(true), box.close()], { look, disabled: true });
    const box = dialog("", title, el("div.question", el("p", text), el("footer", agree, button(no, () => box.close(), { autofocus: true }))));
    box.addEventListener("close", () => resolve(false));
    setTimeout(() => agree && (agree.disabled = false), READING_MS);
  });
}

/** Text to be taken elsewhere. Over plain HTTP browsers offer no clipboard, so it is then only selected. */
export function copyable(name, text) {
  const code = el("code", text);
  const copy = () => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(text).then(() => toast("Copied."), () => {});
  };
  return el("div.copyable", { role: "group", "aria-label": name }, code, button(`Copy: ${name}`, copy, { look: "quiet.square", symbol: "copies" }));
}

export function saveAs(file, name) {
  const href = URL.createObjectURL(file);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
