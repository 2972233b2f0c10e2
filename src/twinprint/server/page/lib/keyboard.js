// A shortcut presses the button that names it in `data-keys`, so it can do only what a click can.

/** By the second click of a double one, something else may lie under the pointer. */
export function ignoreSecondClicks() {
  addEventListener("click", (event) => {
    if (event.detail < 2 || !event.target.closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}

export function listenForShortcuts() {
  // Space presses a button that was tabbed to, but not one that was clicked. Any key makes the
  // focus visible, so the two are told apart when the focus arrives.
  let tabbedTo;
  addEventListener("focusin", ({ target }) => (tabbedTo = target.matches("button:focus-visible") && target));
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (target.matches("input:not([type=range], [type=checkbox]), select")) return;
    if (key === " " && (target === tabbedTo || target.matches("summary, [type=checkbox]"))) return;
    const name = key === " " ? "space" : key.toLowerCase();
    const buttons = [...document.querySelectorAll("[data-keys]:enabled:not([hidden])")];
    const button = buttons.find((each) => each.dataset.keys.split(" ").includes(name));
    if (!button) return;
    event.preventDefault();
    // A key that is held down may scroll a list, but must never judge one.
    if (!event.repeat || "repeats" in button.dataset) button.click();
  });
}
