from pathlib import Path

import numpy as np
import pytest

from twinprint.evaluation.protocols.common import Decision, cast, count_errors
from twinprint.evaluation.protocols.other_attacks import other_attacks
from twinprint.evaluation.protocols.pairs import Pairs
from twinprint.evaluation.protocols.sceh_lda import equal_error
from twinprint.evaluation.records import Answer, Query, Run, Truth
from twinprint.methods.sceh_lda.training import ATTACKS
from twinprint.records import Match


def query(name, original=None):
    truth = (Truth(original),) if original else ()
    return Query(name=name, kind="video", source=Path(name), truth=truth)


def answer(**scores):
    matches = (Match(original=o, method="m", score=s, raw=0) for o, s in scores.items())
    return Answer(tuple(matches), 0)


def test_the_three_kinds_of_error():
    decisions = [
        Decision(query("right", "a"), "a", 0.5),
        Decision(query("wrong", "a"), "b", 0.9),
        Decision(query("weak", "a"), "b", 0.4),
        Decision(query("unscored", "a"), None, -np.inf),
        Decision(query("accepted"), "a", 0.6),
        Decision(query("refused"), "a", 0.1),
    ]
    assert count_errors(decisions, 0.5) == (4, 2, 1, 2, 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_equal_error_rate_equals_equation_2_at_the_best_threshold(seed):
    rng = np.random.default_rng(seed)
    decisions = [Decision(query("unscored", "a"), None, -np.inf)] + [
        Decision(query("q", truth), rng.choice(["a", "b"], p=[0.9, 0.1]), rng.integers(9) / 8)
        for truth in ["a"] * 30 + [None] * 20
    ]
    rates = []
    for threshold in np.arange(10) / 8:
        _, _, t, s, w = count_errors(decisions, threshold)
        rates.append(max((t + w) / 51, (t + s) / 31))
    assert max(equal_error(decisions)) == pytest.approx(min(rates))


def test_a_pair_counts_once_and_never_within_a_group():
    answers = {
        "a": answer(a=1, b=0.9, c=0.3),
        "b": answer(b=1),
        "c": answer(c=1, a=0.4),
        "d": answer(d=1, c=0.2),
        "found": answer(b=0.9, a=0.8),
        "lost": answer(b=0.9),
    }
    copies = [query("found", "a"), query("lost", "a")]
    pairs = Pairs.of(Run("m", 0.5, None, answers), copies, dict(zip("abcd", "1123", strict=True)))
    assert (pairs.similar.tolist(), pairs.different.tolist()) == ([0.8, -1], [0.2, 0.4])
    assert pairs.count == 5


def test_a_sample_counts_only_the_pairs_that_it_asked_about():
    run = Run("m", 0.5, None, {"a": answer(a=1, d=0.3)})
    pairs = Pairs.of(run, [], dict(zip("abcd", "1123", strict=True)))
    assert (pairs.count, pairs.different.tolist()) == (2, [0.3])


def test_rates_and_the_crossover():
    pairs = Pairs(np.array([-1, 0.3, 0.5, 0.6, 0.9]), np.array([0.1, 0.4, 0.5]), count=10)
    assert [pairs.found_at(rate).sum() for rate in (0, 0.1, 0.2, 0.9)] == [2, 3, 4, 4]
    assert pairs.crossover() == pytest.approx(0.8)


def test_a_false_rate_needs_pairs_enough():
    pairs = Pairs(np.ones(1), np.zeros(0), count=394_000)
    assert [pairs.supports(rate) for rate in (1e-4, 1e-5, 1e-7)] == [True, True, False]


@pytest.mark.parametrize(("files", "sizes"), [(2240, [2000, 200, 232]), (2, [1, 1, 1])])
def test_strangers_are_not_registered_and_sources_are(files, sizes):
    roles = cast(range(files), 2000, 200, 232)
    assert [*map(len, roles)] == sizes
    assert set(roles.sources) <= set(roles.originals) - set(roles.strangers)
    assert set(roles.originals).isdisjoint(roles.strangers)


def test_only_the_mirror_is_in_both_sets_of_attacks():
    others = other_attacks(np.random.default_rng(0))
    assert [each.kind for each in others] == [each.kind for each in ATTACKS]
    assert [each.kind for each in others if each in ATTACKS] == ["mirror"]
