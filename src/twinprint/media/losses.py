"""Signs that part of a video file was not read, where its demuxer reports no error."""

from typing import Any

import av

# Ours: how far packets may be out of order, or a header's duration be out.
SLACK_SECONDS = 1
# Ours: the share of a broadcast, and the further bytes, that may lie before and after its video.
_BARE_SHARE, _BARE_BYTES = 0.1, 50_000
# Ours: more than the headers that lie between two blocks of a sound Matroska file.
_GAP_BYTES = 2000


class Losses:
    """Sees every packet of one pass over a file of `length` bytes."""

    def __init__(self, video: av.VideoStream, form: str, length: int) -> None:
        self._video, self._format, self._length = video, form, length
        self._reach = 0.0
        """The latest time in any stream."""
        self._bytes = range(0)
        """Where in the file the video's packets have been."""
        self._next_byte = 0

    def before(self, packet: "av.Packet[Any]") -> bool:
        """Whether something was lost just before this packet."""
        if (stamp := decoding_stamp(packet)) is not None and packet.time_base:
            end = (stamp + (packet.duration or 0)) * float(packet.time_base)
            self._reach = max(self._reach, end)
        if not packet.size or (place := packet.pos) is None:
            return False
        if packet.stream_index == self._video.index:
            self._bytes = range(self._bytes.start if self._bytes else place, place + packet.size)
        if self._format != "matroska":
            return False
        # Its demuxer skips from damage to the next cluster. The packets of a block share a place.
        due, has_more = self._next_byte, packet.has_sidedata("matroska_block_additional")
        self._next_byte = 0 if has_more else max(due, place) + packet.size
        return 0 < due < place - _GAP_BYTES

    def at_end(self, broadcast: bool, frame_length: float) -> bool:
        """Whether the header promised more, or much of a broadcast is in other streams."""
        video = self._video
        if broadcast:
            return len(self._bytes) < (1 - _BARE_SHARE) * self._length - _BARE_BYTES
        if self._format == "mov":
            index = video.index_entries
            return len(index) > 0 and index[-1].pos + index[-1].size > self._length
        if self._format == "avi":
            return self._reach < (video.frames - 1) * float(video.time_base or 0) - frame_length
        assert isinstance(video.container, av.container.InputContainer)
        promised = (video.container.duration or 0) / av.time_base
        return self._reach < promised - SLACK_SECONDS - 3 * frame_length


def decoding_stamp(packet: "av.Packet[Any]") -> int | None:
    return packet.pts if packet.dts is None else packet.dts
