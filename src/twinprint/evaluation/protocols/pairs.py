"""Singh's measures, which judge pairs of clips and not queries."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np
from numpy.typing import NDArray

from twinprint.evaluation.metrics import UNSCORED, judge, queries_needed
from twinprint.evaluation.records import Query, Run

Numbers = NDArray[np.float64]


def _count_pairs(groups: Sequence[str]) -> int:
    """Of clips in different groups, given each clip's group."""
    return comb(len(groups), 2) - sum(comb(size, 2) for size in Counter(groups).values())


@dataclass(frozen=True)
class Pairs:
    similar: Numbers
    """Each copy's score against its own original; negative if that was no candidate."""
    different: Numbers
    """In rising order, the scores of the pairs of different clips that were scored at all."""
    count: int
    """Of all pairs of different clips."""

    @classmethod
    def of(cls, run: Run, copies: Sequence[Query], groups: Mapping[str, str]) -> Self:
        """`groups` has a group for every clip. `run` has, by name, the clips that were asked.

        A pair counts once if either clip was asked, with the higher score if both were. Clips of
        one group are no pair.
        """
        scores: dict[frozenset[str], float] = {}
        for clip in groups.keys() & run.answers.keys():
            for match in run.answers[clip].matches:
                if groups[match.original] != groups[clip]:
                    pair = frozenset({clip, match.original})
                    scores[pair] = max(match.score, scores.get(pair, 0))
        unasked = [group for clip, group in groups.items() if clip not in run.answers]
        count = _count_pairs([*groups.values()]) - _count_pairs(unasked)
        similar = [copy.score for copy in judge(run, copies).copies]
        return cls(np.array(similar), np.sort(list(scores.values())), count)

    def curves(self) -> tuple[Numbers, Numbers, Numbers]:
        """Thresholds, and at each the shares of similar and of different pairs judged rightly."""
        scores = np.concatenate([self.similar, self.different, [0, 1]])
        thresholds = np.unique(scores[scores >= 0])
        found = 1 - np.searchsorted(np.sort(self.similar), thresholds) / len(self.similar)
        false = len(self.different) - np.searchsorted(self.different, thresholds)
        return thresholds, found, 1 - false / self.count

    def crossover(self) -> float:
        """The best accuracy that both kinds of pair reach at one threshold."""
        _, similar, different = self.curves()
        return float(np.minimum(similar, different).max())

    def supports(self, rate: float) -> bool:
        """Whether there are pairs enough to show so low a false rate."""
        return self.count >= queries_needed(rate)

    def found_at(self, rate: float) -> NDArray[np.bool_]:
        """Which copies pass the lowest threshold that at most `rate` of different pairs pass."""
        allowed = int(rate * self.count)
        barred = self.different[-1 - allowed] if allowed < len(self.different) else UNSCORED
        return self.similar > barred
