// A shortcut presses the button that names it in `data-keys`, so it can do only what a click can.

export function listenForShortcuts() {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (target.matches("input:not([type=range]), select")) return;
    if (key === " " && target.matches("button:focus-visible, summary")) return;
    const name = key === " " ? "space" : key.toLowerCase();
    const buttons = [...document.querySelectorAll("[data-keys]:enabled")];
    const button = buttons.find((each) => each.dataset.keys.split(" ").includes(name));
    if (!button) return;
    event.preventDefault();
    // A key that is held down may scroll a list, but must never judge one.
    if (!event.repeat || "repeats" in button.dataset) button.click();
  });
}
