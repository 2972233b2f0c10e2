import { get } from "../lib/api.js";
import { ofOriginal } from "../lib/media.js";
import { similarList } from "./similar.js";

/** An answer's matches as the pairs of a case. */
export const pairsOf = (answer, query) =>
  answer.matches.map((match) => ({
    id: match.original_id,
    name: match.original,
    verdict: match.verdict,
    media: ofOriginal({ id: match.original_id, digest: match.original_digest }),
    async load() {
      const original = await get(`/v1/originals/${match.original_id}`);
      if (original.digest !== match.original_digest) throw new Error("The original has been removed since.");
      return { query, original: ofOriginal(original), match, remarks: answer.warnings, aside: similarList(answer.similar) };
    },
  }));
