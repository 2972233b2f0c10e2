// Elements are only ever built here, from text nodes, so no name or label can become markup.

function furnish(element, classes, parts) {
  element.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node || typeof part === "string") element.append(part);
    else if (part) Object.entries(part).forEach(([name, value]) => set(element, name, value));
  }
  return element;
}

function set(element, name, value) {
  if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  else if (name === "style") Object.entries(value).forEach((rule) => element.style.setProperty(...rule));
  else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
  else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
}

/** `el("p.faint", {title}, "text", child)`. Falsy parts are left out. */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag), classes.filter(Boolean), parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

export function fill(element, ...parts) {
  element.replaceChildren();
  return furnish(element, [], parts);
}
