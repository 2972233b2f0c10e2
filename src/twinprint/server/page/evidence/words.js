// A match in plain words.

import { percent, span } from "../lib/text.js";

const NEARLY_ALL = 0.97;
const DECIDED_BY = {
  verification: "Decided by verification: the two were laid together and weighed.",
  comparison: "Decided by comparison: the two agree at every pixel.",
};

const SOUNDTRACKS = {
  changed: "Its sound was changed or covered.",
  replaced: "It has another soundtrack.",
  added: "Sound was added to it.",
  removed: "Its sound was removed.",
};

/** Only `align` scores a chance. Another method's score says no more than that it was reached. */
export function confidence({ score, method }) {
  if (method === "sound") return { title: "The sound matches", tone: "good" };
  if (method !== "align") return { title: `A match by ${method}`, tone: "warn" };
  if (score >= 0.99) return { title: "Almost certainly a copy", tone: "good" };
  if (score >= 0.9) return { title: "Very likely a copy", tone: "good" };
  return { title: score >= 0.5 ? "Possibly a copy" : "Unlikely to be a copy", tone: "warn" };
}

/** Cut, not rounded, so that a doubt is never shown as 1.000. */
export const figure = (score) => (Math.floor(score * 1000) / 1000).toFixed(3);

export function account(match, query, original) {
  if (match.method === "sound") return heard(match);
  const sentences = [extent(match, query, original), SOUNDTRACKS[match.soundtrack]];
  if (match.mirrored) sentences.push("It is mirrored.");
  if (match.evidence.recoloured) sentences.push("Its colours were changed.");
  if (match.changes.length) {
    sentences.push(`${match.changes.length > 1 ? `${match.changes.length} areas were` : "One area was"} covered or changed.`);
  } else if (match.relation === "altered" && !match.evidence.recoloured) {
    sentences.push("Something in it was covered or changed.");
  }
  if (!match.region) sentences.push("This method cannot say where in the frame.");
  sentences.push(DECIDED_BY[match.decided_by]);
  return sentences.filter(Boolean).join(" ");
}

function heard({ segments }) {
  const pieces = segments.map((each) => `at ${span(each.query)} from ${span(each.original)}`);
  return `The original's sound is heard ${pieces.join(", and ")}.`;
}

function extent({ relation, coverage, segments }, query, original) {
  const noun = query.kind === "video" ? "video" : "picture";
  if (relation === "same") return `The same ${noun}, differing at most in size, encoding or orientation.`;
  if (query.kind !== original.kind) {
    return query.kind === "video" ? "The original is shown in this video." : "This picture comes from a frame of the original video.";
  }
  if (!coverage) return "";
  const taken = coverage.original < NEARLY_ALL ? `${percent(coverage.original)} of the original` : "The whole original";
  const filled = coverage.query < NEARLY_ALL ? `makes up ${percent(coverage.query)} of` : "fills";
  return `${taken} ${filled} this ${noun}${segments.length > 1 ? `, in ${segments.length} segments` : ""}.`;
}
