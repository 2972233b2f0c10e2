"""What a sender says of each view of its media, and whether the recipient finds that true."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from twinprint.methods.pdq.hashes import MIN_QUALITY
from twinprint.private.hidden.probes import KEY_BITS, probes_of
from twinprint.private.hidden.views import FRAMES, View
from twinprint.records import Kind

PROBES: dict[Kind, tuple[int, ...]] = {
    "image": (384, 192, *[64] * 6),
    "video": (256, 64) * FRAMES,
}
"""In each slot. These are part of the format."""

# What another decoder may change.
_HASH_SLACK = 16
_QUALITY_SLACK = 5
_TIE = 0.01
"""A margin this small is rounding. Half the coefficients of a symmetric picture have one."""


@dataclass(frozen=True)
class Claim:
    hash: bytes
    probes: tuple[int, ...]


Claims = Sequence[Claim | None]
"""One for each slot. None is for a spare slot, or a view with too little detail."""


def claims_of(kind: Kind, views: Sequence[View]) -> list[Claim | None]:
    return [
        Claim(view.hash, tuple(probes_of(view, count)))
        if view and view.quality >= MIN_QUALITY
        else None
        for count, view in zip_longest(PROBES[kind], views)
    ]


def are_true(claims: Claims, views: Sequence[View]) -> bool:
    return all(_is_true(claim, view) for claim, view in zip_longest(claims, views))


def _is_true(claim: Claim | None, view: View | None) -> bool:
    if claim is None:
        return view is None or view.quality < MIN_QUALITY + _QUALITY_SLACK
    if view is None or view.quality < MIN_QUALITY - _QUALITY_SLACK:
        return False
    ties = np.abs(view.margins) < _TIE
    firm = ~ties | (ties.sum() == 1)  # The median ties with itself.
    own = view.margins > 0
    hashed = np.unpackbits(np.frombuffer(claim.hash, np.uint8))[::-1]
    probes = np.array(claim.probes, np.uint64)[:, None] >> np.arange(64, dtype=np.uint64) & 1
    agreeing = (probes == own[KEY_BITS])[:, firm[KEY_BITS]].all(axis=1)
    return bool((hashed != own)[firm].sum() <= _HASH_SLACK and agreeing.any())
