// Files that are dropped, pasted or chosen.

import { el } from "./dom.js";

export function chooseFiles(take) {
  const input = el("input", { type: "file", multiple: true, onchange: () => take([...input.files]) });
  input.click();
}

/** `purpose()` words what a drop would do now. */
export function listenForFiles(purpose, take) {
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  const show = (shown) => document.body.classList.toggle("dragging", shown);
  addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    document.body.dataset.drop = purpose();
    show(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || show(false));
  addEventListener("drop", (event) => {
    show(false);
    if (!carriesFiles(event)) return;
    event.preventDefault();
    take([...event.dataTransfer.files]);
  });
  addEventListener("paste", (event) => {
    if (!event.clipboardData.files.length) return;
    event.preventDefault();
    take([...event.clipboardData.files]);
  });
}
