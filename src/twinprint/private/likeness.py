"""Whether media is what a list of keyframes says it is, allowing for another decoder.

Hashing it again would not do: where one frame falls just the other side of a threshold, every
later keyframe moves. So each tick is checked against the part that the sender gave it.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat, zip_longest
from typing import Literal

import numpy as np

from twinprint.features.block_hash import LEVEL, Frames, block_sums, distance
from twinprint.methods.keyframe_lcs.timeline import Timeline
from twinprint.methods.keyframe_lcs.video_hash import KEYFRAME_DISTANCE, Tick

Part = Literal["blank", "keyframe", "dropped"]

# Ours. The tests show that another scaler stays within these, and an edited video does not.
_HASH_SLACK = 3 * LEVEL
_PIXEL_SLACK = 16
"""The mean difference between equalised frames, in grey levels."""
_DETAIL_SLACK = 1.5
"""The factor by which a frame may be on the wrong side of blank."""


def agrees(ticks: Iterable[Tick], timeline: Timeline, frames: Frames) -> bool:
    """`frames` are the equalised keyframes that `timeline` places."""
    hashes = block_sums(frames)
    moves = distance(hashes[1:], hashes[:-1])
    if timeline.kind == "video" and (moves <= KEYFRAME_DISTANCE).any():
        return False
    # Decoders differ on how long a video's last frame lasts, so one tick may be over or short.
    keyframe, spare_ticks = -1, int(timeline.kind == "video")
    for tick, part in zip_longest(ticks, _parts(timeline)):
        if tick is None or part is None:
            if not spare_ticks:
                return False
            spare_ticks -= 1
            continue
        keyframe += part == "keyframe"
        if part == "blank":
            fits = tick.detail < _DETAIL_SLACK
        elif tick.detail < 1 / _DETAIL_SLACK:
            fits = False
        elif part == "dropped":
            fits = bool(distance(tick.hash, hashes[keyframe]) <= KEYFRAME_DISTANCE + _HASH_SLACK)
        else:
            pixels = np.abs(tick.frame.astype(np.int16) - frames[keyframe]).mean()
            fits = pixels <= _PIXEL_SLACK and distance(tick.hash, hashes[keyframe]) <= _HASH_SLACK
        if not fits:
            return False
    return True


def _parts(timeline: Timeline) -> Iterator[Part]:
    blanks_before = dict(timeline.gaps.tolist())
    firsts = set(timeline.bounds.tolist())
    for sample in range(timeline.samples):
        yield from repeat("blank", blanks_before.get(sample, 0))
        yield "keyframe" if sample in firsts else "dropped"
    yield from repeat("blank", blanks_before.get(timeline.samples, 0))
