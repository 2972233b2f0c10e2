from collections import Counter
from pathlib import Path

from benchmarks.augly_set import orders_for, shared_out, truth_rows


def test_no_stranger_or_background_is_registered_and_chain_lengths_are_even():
    photos = [Path(f"p{number}.jpg") for number in range(40)]
    originals, backgrounds, others = shared_out(photos, "seed")
    assert sorted([*originals, *backgrounds, *others]) == sorted(photos)
    assert shared_out(photos[::-1], "seed")[0] == originals
    orders = orders_for("copy", originals, 24, Path(), "seed")
    orders += orders_for("stranger", others, 8, Path(), "seed")
    _, *rows = truth_rows(set(originals), orders, [["crop"] * each["count"] for each in orders])
    assert Counter(
        (kind, bool(copy_of), registered) for _, kind, copy_of, registered, _ in rows
    ) == {
        ("original", False, "yes"): 20,
        ("stranger", False, "no"): 8,
        **{(kind, True, "no"): 6 for kind in ("1 edit", "2 edits", "3 edits", "4 edits")},
    }
