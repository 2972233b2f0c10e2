"""The fingerprint: blank removal, keyframes and their hashes (Singh, sections IV.A to IV.C)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from twinprint.errors import FormatError, LimitError, TooLittleDetail
from twinprint.features.block_hash import (
    BLOCKS,
    LEVEL,
    MAX_SUM,
    SIDE,
    Frames,
    Hashes,
    block_sums,
    distance,
    equalise,
    texture,
)
from twinprint.media import Media, Picture, Still, Video
from twinprint.methods.keyframe_lcs.timeline import MAX_TICKS, RATE, Timeline
from twinprint.records import Kind

VERSION = 1
# The paper gives no thresholds. Changing one changes `VERSION`.
BLANK_DEVIATION = 4
"""A frame whose grey levels have a smaller standard deviation is blank."""
BLANK_TEXTURE = 1
"""So is one whose `texture` is lower. A gradient has under 0.8, and a photo over 3."""
KEYFRAME_DISTANCE = 8 * LEVEL
"""A frame further than this from the last keyframe is the next."""

_SUM = np.dtype("<u2")


class Tick(NamedTuple):
    """What is on screen at one tick."""

    detail: float
    """Below 1 for a blank frame."""
    frame: Frames
    hash: Hashes

    @classmethod
    def of(cls, picture: Picture) -> Self:
        grey = picture.grey((SIDE, SIDE))
        frame = equalise(grey)
        detail = min(float(grey.std()) / BLANK_DEVIATION, texture(grey) / BLANK_TEXTURE)
        return cls(detail, frame, block_sums(frame))


def read_ticks(media: Media) -> Iterator[Tick]:
    """Each page of a still, or a video's frame at each tick."""
    if isinstance(media, Still):
        yield from map(Tick.of, media.pages())
        return
    assert isinstance(media, Video)
    shown = None
    for count, (_, picture) in enumerate(media.frames(RATE)):
        if count == MAX_TICKS:
            raise LimitError(f"The video is longer than {MAX_TICKS // RATE // 3600} hours.")
        if picture is not shown:
            shown, tick = picture, Tick.of(picture)
        yield tick


@dataclass(frozen=True, eq=False)
class VideoHash:
    """Stored as a version byte, the timeline, and 64 little-endian 16-bit sums a keyframe."""

    timeline: Timeline
    hashes: Hashes

    @classmethod
    def of(cls, media: Media, on_keyframe: Callable[[Frames], None] | None = None) -> Self:
        """Hash `media`, handing each equalised keyframe to `on_keyframe`."""
        return cls.from_ticks(media.kind, read_ticks(media), on_keyframe)

    @classmethod
    def from_ticks(
        cls, kind: Kind, ticks: Iterable[Tick], on_keyframe: Callable[[Frames], None] | None = None
    ) -> Self:
        hashes: list[Hashes] = []
        spans: list[int] = []
        gaps: dict[int, int] = {}
        samples = 0
        for tick in ticks:
            if tick.detail < 1:
                gaps[samples] = gaps.get(samples, 0) + 1
                continue
            samples += 1
            if kind == "video" and hashes and distance(tick.hash, hashes[-1]) <= KEYFRAME_DISTANCE:
                spans[-1] += 1
                continue
            hashes.append(tick.hash)
            spans.append(1)
            if on_keyframe:
                on_keyframe(tick.frame)
        if not hashes:
            raise TooLittleDetail(f"The {kind} has too little detail: it is blank, or nearly.")
        blanks = np.array(list(gaps.items()), np.int64).reshape(-1, 2)
        return cls(Timeline(kind, np.array(spans, np.int64), blanks), np.array(hashes))

    def to_bytes(self) -> bytes:
        return bytes([VERSION]) + self.timeline.to_bytes() + self.hashes.astype(_SUM).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        damaged = FormatError("The bytes are not a keyframe-lcs fingerprint.")
        if not data or data[0] == 0:
            raise damaged
        if data[0] > VERSION:
            raise FormatError(
                f"The keyframe-lcs fingerprint has version {data[0]}, which is newer than this "
                "release reads; upgrade twinprint."
            )
        timeline, rest = Timeline.split_from(data[1:])
        if len(rest) != len(timeline.spans) * BLOCKS * _SUM.itemsize:
            raise damaged
        hashes = np.frombuffer(rest, _SUM).reshape(-1, BLOCKS)
        if hashes.max() > MAX_SUM:
            raise damaged
        return cls(timeline, hashes)
