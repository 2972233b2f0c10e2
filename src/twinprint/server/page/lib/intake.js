// Files that are dropped, pasted or chosen. One from a folder is named by its path in there.

import { el } from "./dom.js";

const isHidden = (path) => /(^|\/)\./.test(path);
const renamed = (file, path) => new File([file], path, { type: file.type, lastModified: file.lastModified });

export function chooseFiles(take, { folder } = {}) {
  const chosen = () => (folder ? [...input.files].map((file) => renamed(file, file.webkitRelativePath)).filter(({ name }) => !isHidden(name)) : [...input.files]);
  const input = el("input", { type: "file", multiple: true, webkitdirectory: folder, onchange: () => take(chosen()) });
  input.click();
}

async function filesIn(entry) {
  const ask = (method, owner) => new Promise((resolve, reject) => method.call(owner, resolve, reject));
  if (entry.isFile) return [renamed(await ask(entry.file, entry), entry.fullPath.slice(1))];
  const [reader, entries] = [entry.createReader(), []];
  for (let batch; (batch = await ask(reader.readEntries, reader)).length; ) entries.push(...batch);
  const shown = entries.filter(({ name }) => !isHidden(name)).sort((a, b) => a.name.localeCompare(b.name));
  return (await Promise.all(shown.map(filesIn))).flat();
}

/** The items can be read only while their event is handled. */
async function carried({ items }) {
  const found = [...items].filter(({ kind }) => kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
  });
  const files = (await Promise.all(found)).flat();
  if (!files.length) throw new Error("That folder holds no files.");
  return files;
}

/** `purpose()` words what a drop would do now. */
export function listenForFiles(purpose, take, fail) {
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
    carried(event.dataTransfer).then(take, fail);
  });
  addEventListener("paste", (event) => {
    if (!event.clipboardData.files.length) return;
    event.preventDefault();
    carried(event.clipboardData).then(take, fail);
  });
}
