import { get } from "../lib/api.js";
import { ofOriginal } from "../lib/media.js";
import { similarList } from "./similar.js";

export const keyOf = (...contents) => contents.sort().join();

/** One of an answer's matches as a pair of a case, but for `put`, `read` and `report`. */
export const pairOf = (match, answer, query) => ({
  key: keyOf(answer.digest, match.original_digest ?? match.original_id),
  id: match.original_id,
  digest: match.original_digest,
  title: query.name,
  name: match.original,
  verdict: match.verdict ?? null,
  judged: match.judged ?? null,
  removed: match.removed ?? false,
  mayRuleOut: ![null, answer.digest].includes(match.original_digest),
  media: ofOriginal({ id: match.original_id, digest: match.original_digest }),
  async load() {
    const original = await get(`/v1/originals/${this.id}`);
    if (original.digest !== match.original_digest) throw new Error("The original has been replaced since.");
    const aside = () => [similarList(answer.similar), this.aside?.()];
    return { query, original: ofOriginal(original), match, remarks: answer.warnings, aside };
  },
});
