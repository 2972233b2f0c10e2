"""Video that is being edited: frames on demand, and where each piece of it came from."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice

from twinprint.errors import MediaError
from twinprint.evaluation.edits.stills import Edited, in_place
from twinprint.evaluation.geometry import Corners, intersection, project
from twinprint.media.base import Pixels, Size, Video, size_of
from twinprint.media.operations import scaled_size
from twinprint.records import Segment

LONGEST_SIDE = 640
"""Larger video is shrunk before it is edited, which bounds the memory for its frames."""
_INSTANT = 1e-6


@dataclass(frozen=True)
class Piece:
    source: str
    segment: Segment
    region: Corners

    def retimed(self, offset: float, factor: float) -> "Piece":
        """The piece once each time `t` of its footage has moved to `offset + factor * t`."""
        start, end = sorted(offset + factor * time for time in self.segment.query)
        speed = (self.segment.speed or 1) / factor
        return replace(self, segment=Segment((start, end), self.segment.original, speed))


@dataclass(frozen=True)
class Footage:
    frame_at: Callable[[float], Pixels]
    duration: float
    rate: float
    pieces: tuple[Piece, ...]
    crf: int = 26
    """The H.264 rate factor to save it at; 26 is about that of a social network."""

    @property
    def size(self) -> Size:
        return size_of(self.frame_at(0))

    def frames(self) -> Iterator[Pixels]:
        for number in range(max(1, round(self.duration * self.rate))):
            yield self.frame_at(number / self.rate)

    def each_frame(self, edit: Callable[[Pixels, float], Edited]) -> "Footage":
        """Edit each frame, given its time. The region is taken from the middle frame."""
        middle = edit(self.frame_at(self.duration / 2), self.duration / 2)
        pieces = tuple(
            replace(p, region=intersection(project(p.region, middle.transform), middle.region))
            for p in self.pieces
        )
        return replace(self, frame_at=lambda t: edit(self.frame_at(t), t).pixels, pieces=pieces)

    def played_at(self, speed: float) -> "Footage":
        """Faster, slower or, at a negative speed, backwards from the end."""
        duration = self.duration / abs(speed)
        first, offset = (0.0, 0.0) if speed > 0 else (self.duration - 2 * _INSTANT, duration)
        return replace(
            self,
            frame_at=lambda t: self.frame_at(first + speed * t),
            duration=duration,
            pieces=tuple(piece.retimed(offset, 1 / speed) for piece in self.pieces),
        )

    def cut(self, start: float, duration: float) -> "Footage":
        """A stretch of footage that is still one piece, at its own speed."""
        (piece,) = self.pieces
        first = piece.segment.original[0] + start
        segment = Segment((0.0, duration), (first, first + duration), 1.0)
        pieces = (replace(piece, segment=segment),)
        return replace(
            self, frame_at=lambda t: self.frame_at(start + t), duration=duration, pieces=pieces
        )


def from_frames(source: str, frames: Sequence[Pixels], rate: float, start: float = 0) -> Footage:
    """Frames that were taken from `source`, the first at the time `start`."""
    duration = len(frames) / rate
    segment = Segment((0.0, duration), (start, start + duration), 1.0)

    def frame_at(time: float) -> Pixels:
        return frames[min(max(0, int((time + _INSTANT) * rate)), len(frames) - 1)]

    return Footage(frame_at, duration, rate, (Piece(source, segment, in_place(frames[0]).region),))


def read_footage(source: str, video: Video, start: float, duration: float, rate: float) -> Footage:
    size = scaled_size(video.size, min(1.0, LONGEST_SIDE / max(video.size)))
    shown = islice(video.frames(rate, start=start), max(1, round(duration * rate)))
    frames = [picture.rgb(size) for _, picture in shown]
    if not frames:
        raise MediaError(f"The video has no frame after {start:g} seconds.")
    return from_frames(source, frames, rate, start)


def join(parts: Sequence[Footage]) -> Footage:
    """Footage of one size, end to end."""
    *starts, duration = accumulate((part.duration for part in parts), initial=0.0)

    def frame_at(time: float) -> Pixels:
        index = max(0, bisect_right(starts, time + _INSTANT) - 1)
        return parts[index].frame_at(time - starts[index])

    pieces = tuple(
        piece.retimed(start, 1)
        for part, start in zip(parts, starts, strict=True)
        for piece in part.pieces
    )
    return Footage(frame_at, duration, max(part.rate for part in parts), pieces)
