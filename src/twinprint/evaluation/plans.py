"""Choose which files are registered, and which copies and strangers are made of the others.

Every choice depends on the seed and on its own place in the list alone. So a smaller scale, or
fewer edits, gives a subset of the same queries, and shares their cached files.
"""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import TypeVar

import numpy as np

from twinprint.errors import UsageError
from twinprint.evaluation.copies import FIXED_CAMERA, TIMED_RATE, Cut, Plan
from twinprint.evaluation.edits.sound import SOUND_EDITS
from twinprint.evaluation.edits.stills import STILL_EDITS
from twinprint.evaluation.edits.video import VIDEO_EDITS
from twinprint.evaluation.library import Item
from twinprint.records import Kind

T = TypeVar("T")

EDIT_NAMES: dict[Kind, tuple[str, ...]] = {
    "image": tuple(STILL_EDITS),
    "video": tuple(VIDEO_EDITS),
    "audio": tuple(SOUND_EDITS),
}
STRETCH = 10.0
"""Seconds of a video that one copy is made of, at most."""
_EDITS_OF_TIME = frozenset({"speed", "reverse", "excerpt", "compilation-2s", "compilation-1s"})
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Split:
    """Files of one kind."""

    registered: Sequence[Item]
    sources: Sequence[Item]
    """The registered files that copies may be made of."""
    strangers: Sequence[Item]

    @property
    def kind(self) -> Kind:
        return self.registered[0].kind

    def __add__(self, other: "Split") -> "Split":
        return Split(
            [*self.registered, *other.registered],
            [*self.sources, *other.sources],
            [*self.strangers, *other.strangers],
        )


def check_edits(names: Collection[str]) -> None:
    known = sorted({*STILL_EDITS, *VIDEO_EDITS, *SOUND_EDITS, FIXED_CAMERA})
    for name in names:
        if name not in known:
            raise UsageError(f"There is no edit {name!r}; choose from {', '.join(known)}.")


def seed_of(*parts: object) -> int:
    return zlib.crc32(ascii(parts).encode())


def shuffled(items: Sequence[T], *seed: object) -> list[T]:
    return [items[index] for index in np.random.default_rng(seed_of(*seed)).permutation(len(items))]


def split_at_random(
    items: Sequence[Item], registered: int, seed: int, *, never_queried: Collection[Item] = ()
) -> Split:
    """Register `never_queried`, and others at random up to the number `registered`."""
    kept = set(never_queried)
    free = shuffled([item for item in items if item not in kept], seed, "split")
    count = max(0, registered - len(kept))
    return Split([*never_queried, *free[:count]], free[:count], free[count:])


def cuts_of(items: Sequence[Item], *, registered: bool) -> list[Cut]:
    """Each picture, and each video or sound in stretches."""
    return [
        Cut(item, registered, number * STRETCH, min(STRETCH, item.duration))
        for item in items
        for number in range(max(1, int(item.duration / STRETCH)))
    ]


def strength_of(number: int) -> float:
    """Begins at 1, and spreads evenly over the range however many are taken."""
    return round(1 - number * _GOLDEN_RATIO % 1, 3)


def plan_copies(split: Split, edits: Collection[str], count: int, seed: int) -> list[Plan]:
    """`count` copies for each edit, and twice as many chains, which vary the most."""
    sources = cuts_of(split.sources, registered=True)
    others = cuts_of(split.strangers, registered=False)
    return [
        plan
        for edit in EDIT_NAMES[split.kind]
        if edit in edits
        for plan in islice(_copies(edit, sources, others, seed), count * (1 + (edit == "chain")))
    ]


def plan_strangers(
    split: Split, edits: Collection[str], count: int, seed: int
) -> tuple[list[Plan], list[Item]]:
    """Up to `count` strangers to edit, and as many to use as they are.

    The two halves are different files as far as there are enough.
    """
    strangers = shuffled(split.strangers, seed, "strangers")
    others = cuts_of(split.strangers, registered=False)
    plans = []
    for number, (item, edit) in enumerate(zip(strangers[:count], cycle(EDIT_NAMES[split.kind]))):
        if edit in edits:
            source = shuffled(cuts_of([item], registered=False), seed, number)[0]
            name = f"{split.kind}-stranger-{number:04}"
            plans.append(plan_edit(name, source, edit, strength_of(number), others, others, seed))
    return plans, strangers[::-1][:count]


def _copies(edit: str, sources: Sequence[Cut], others: Sequence[Cut], seed: int) -> Iterator[Plan]:
    if edit in _EDITS_OF_TIME:
        sources = [cut for cut in sources if cut.item.rate >= TIMED_RATE] or sources
    for number, source in enumerate(cycle(shuffled(sources, seed, edit))):
        name = f"{source.item.kind}-{edit}-{number:04}"
        yield plan_edit(name, source, edit, strength_of(number), others, sources, seed)


def plan_edit(
    name: str,
    source: Cut,
    edit: str,
    strength: float,
    strangers: Sequence[Cut],
    siblings: Sequence[Cut],
    seed: int,
) -> Plan:
    """Draw the other media that the edit may need, from other files than its own if possible."""
    rng = np.random.default_rng(seed_of(seed, name, "supply"))

    def two_of(cuts: Sequence[Cut]) -> tuple[Cut, ...]:
        drawn = [cuts[index] for index in rng.choice(len(cuts), min(len(cuts), 8), replace=False)]
        return tuple(sorted(drawn, key=lambda cut: cut.item == source.item)[:2])

    return Plan(
        name, source, edit, strength, seed_of(seed, name), two_of(strangers), two_of(siblings)
    )
