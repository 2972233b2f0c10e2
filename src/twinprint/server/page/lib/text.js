// Names and figures as people read them.

const UNSEEN = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;

/** With a mark for each character that could hide or reorder others. */
export const plain = (text) => text.replace(UNSEEN, "\ufffd");

/** A name that is a path, without its folders. */
export const brief = (name) => plain(/^([/\\]|\w:\\)/.test(name) ? name.split(/[/\\]/).pop() || name : name);

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export const percent = (share) => `${Math.max(1, Math.round(share * 100))}%`;

export function clock(seconds, digits = 1) {
  const whole = Number(seconds.toFixed(digits));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const rest = (whole % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const span = ([start, end]) => [...new Set([clock(start), clock(end)])].join("–");

export function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(number, 1)) / 3));
  return `${Number((number / 1000 ** power).toPrecision(3))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export const date = (seconds) =>
  new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Whose token it is, from its name in the record. */
const person = (by) => (by === "operator" ? "the operator" : plain(by.replace(/^token (.*) \(\w+\)$/s, "$1")));

export const ruling = ({ verdict, judged: { by, at } }) =>
  `${verdict === "copy" ? "Confirmed as a copy" : "Marked as not a copy"}${by ? ` by ${person(by)}` : ""}${at ? ` on ${date(at)}` : ""}.`;

export const measures = ({ size, duration }) =>
  [size?.[0] && size.join(" × "), duration && clock(duration, 0)].filter(Boolean).join(" · ");
