"""Which frames a decoder may leave out when a video is only sampled."""

import math
from bisect import bisect, insort

from twinprint.media.timeline import Ticks

# H.264 and HEVC reorder at most 16 frames; a longer record serves nothing.
_MEMORY = 64


class Skipper:
    """Sees each frame's time in the order of decoding, and keeps one within half a step of
    every tick.

    Only the decoder knows whether others depend on a frame, so an optional one may still come out.
    """

    def __init__(self, ticks: Ticks) -> None:
        self._ticks = ticks
        self._kept: list[float] = []
        self._optional: list[float] = []

    def is_optional(self, time: float) -> bool:
        place = bisect(self._kept, time)
        optional = 0 < place < len(self._kept) and not self._leaves_tick_bare(
            self._kept[place - 1], time, self._kept[place]
        )
        record = self._optional if optional else self._kept
        insort(record, time)
        del record[:-_MEMORY]
        return optional

    def _leaves_tick_bare(self, before: float, time: float, after: float) -> bool:
        """Whether the frame may be on screen at a tick that neither neighbour is close to."""
        half = 0.5 / self._ticks.rate
        earliest = max(time - 0.001, before + half)
        first = math.ceil((earliest - self._ticks.start) * self._ticks.rate)
        return self._ticks.at(first) < after - half

    def handover(self, earlier: float, later: float) -> float:
        """When the later of two successive decoded frames takes over from the earlier."""
        place = bisect(self._optional, earlier)
        if place < len(self._optional) and self._optional[place] < later:
            return max(self._optional[place], (earlier + later) / 2)
        return later
