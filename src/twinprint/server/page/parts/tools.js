// The buttons at the top right.

import { call } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { forgetAll } from "../lib/kept.js";
import { session } from "../lib/session.js";
import { button, dialog, toast } from "./widgets.js";

const SHORTCUTS = {
  "J K": "Next and previous in the list",
  "L H": "Next and previous match",
  C: "Confirm",
  N: "Not a copy",
  U: "Undo the last verdict",
  W: "Withdraw this verdict",
  E: "Save the evidence",
  F: "Filter the list",
  "1 2 3": "Wipe, side by side, difference",
  M: "Show or hide the marks",
  Space: "Play or pause",
};

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

/** Switching back to what the system uses follows the system again. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  localStorage.setItem("theme", (root.dataset.theme = root.dataset.theme === other ? "" : other));
}

function showShortcuts() {
  const rows = Object.entries(SHORTCUTS).map(([keys, what]) => [el("dt", keys.split(" ").map((key) => el("kbd", key))), el("dd", what)]);
  dialog("", "Keyboard shortcuts", el("dl.shortcuts", rows));
}

const logOut = () => forgetAll().then(() => call("POST", "/logout")).then(() => location.replace("/"), (error) => toast(error.message));

export function tools() {
  const look = "quiet.square";
  return [
    session.info.rights === "read" && el("span.chip", "Read only"),
    button("Keyboard shortcuts", showShortcuts, { look, symbol: "keys", keys: "?" }),
    button("Switch between light and dark", switchTheme, { look, symbol: "theme" }),
    session.info.needs_token && button("Log out", logOut, { look, symbol: "leave" }),
  ];
}
