"""What became of a video's sound, where its pictures were copied."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from twinprint.methods.sound.decide import is_changed
from twinprint.methods.sound.fingerprint import SILENCE, Track
from twinprint.methods.sound.query import QueryTrack
from twinprint.methods.sound.register import Excerpt, Line, register
from twinprint.methods.sound.spectrogram import FRAME_RATE, coarse
from twinprint.methods.sound.verify import overlaid
from twinprint.records import Segment, Soundtrack
from twinprint.workers import alive

_EXCERPT = 10 * FRAME_RATE
_EDGE = 0.5 * FRAME_RATE
"""Frames at either end of a segment, which the pictures do not place more exactly."""
_BY_GRAVITY: tuple[Soundtrack, ...] = "same", "removed", "changed", "added", "replaced"


def soundtrack(
    query: Sequence[QueryTrack],
    original: Sequence[Track],
    pictures: Sequence[Segment],
    sounds: Sequence[Segment],
) -> Soundtrack | None:
    """`sounds` are the segments that were heard at the times of the `pictures`, if any.

    It compares even sound that is too plain to be searched for. None if there is none on either
    side, or the pictures play at another speed.
    """
    if not query:
        return "removed" if original else None
    if not original:
        return "added"
    if not pictures or any(abs((each.speed or 1) - 1) > 0.03 for each in pictures):
        return None
    fates = [
        min((_fate(ours, theirs, pictures, sounds) for theirs in original), key=_BY_GRAVITY.index)
        for ours in query
    ]
    # A silent track beside the original's takes nothing away.
    return max((f for f in fates if f != "removed"), key=_BY_GRAVITY.index, default="removed")


def _fate(
    query: QueryTrack, original: Track, pictures: Sequence[Segment], sounds: Sequence[Segment]
) -> Soundtrack:
    changed: list[float] = []
    frames = muted = added = 0
    for excerpt, line in _excerpts(query, pictures, sounds):
        alive()
        frames += excerpt.end - excerpt.start
        laid = overlaid(excerpt, original, register(excerpt, original, line).line)
        rows: NDArray[np.float64]
        if laid:
            overlay = laid[0]
            muted += int((overlay.quiet[1] & ~overlay.unchanged).sum())
            different = ~overlay.unchanged & ~overlay.quiet[1]
            added += int((different & overlay.quiet[0]).sum())
            rows = overlay.frames[different]
        else:  # The original's track has ended.
            loud = coarse(excerpt.magnitude).max(1) > SILENCE + 20
            rows = excerpt.start + 2.0 * loud[::2].nonzero()[0]
            added += len(rows)
        changed += rows.tolist()
    if is_changed(changed, frames):
        return "changed" if sounds else "added" if added > 0.9 * len(changed) else "replaced"
    return "removed" if 4 * muted > frames else "same"


def _excerpts(
    query: QueryTrack, pictures: Sequence[Segment], sounds: Sequence[Segment]
) -> Iterator[tuple[Excerpt, Line]]:
    for segment in pictures:
        start, end = (time * FRAME_RATE for time in segment.query)
        edge = min(_EDGE, (end - start) / 8)
        start, end = start + edge, min(end - edge, query.frames)
        count = int(np.ceil((end - start) / _EXCERPT)) if end - start > _EDGE else 0
        for number in range(count):
            first, last = (start + (end - start) * n / count for n in (number, number + 1))
            time = (first + last) / 2 / FRAME_RATE
            guide = next((s for s in sounds if s.query[0] <= time <= s.query[1]), segment)
            offset = (guide.original_at(time) - time) * FRAME_RATE
            yield Excerpt(query, first, last), Line(offset, 1.0, 1.0)
