"""One pass over a video file's packets, on the clock that a player shows."""

from collections.abc import Callable, Iterator
from typing import IO, Any, NoReturn, cast

import av
from av.stream import Disposition

from twinprint.errors import MediaError, NotMediaError, OnlySound
from twinprint.media.files import Cursor
from twinprint.media.limits import MAX_FRAME_PIXELS, check_pixels
from twinprint.media.losses import SLACK_SECONDS, Losses, decoding_stamp
from twinprint.media.streams import Feed

# Demuxers of self-contained files. Playlists, scripts and image sequences name other files.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,dv,rm,nut,ivf,h264,hevc,wtv"
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS), "threads": "1"}
# Cameras write tags in any encoding. PyAV 18, the last for Python 3.11, must be told to bear that.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__[:3] == "18." else {}
# These store no time of display, only the order of decoding.
_UNTIMED = {"avi", "h264", "hevc"}
_INDEXED = {"mov", "matroska"}
# FFmpeg's `dts_delta_threshold`: in a broadcast stream, a longer step is a new clock.
JUMP_SECONDS = 10
# Ours: a flagged packet this close to a jump of the clock, or to the start, is no damage.
_JOIN_PACKETS = 3
# FFmpeg's own decoders pass over a WebM's transparency, and would show the colours under it.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


def _refuse_to_open(*_: object) -> NoReturn:
    raise MediaError("The video refers to another file, which is never opened.")


def open_input(cursor: Cursor | Feed, *more_demuxers: str) -> av.container.InputContainer:
    """Raises `av.FFmpegError` if the file is in no accepted format."""
    is_mp4 = isinstance(cursor, Cursor) and cursor.read(8)[4:] == b"ftyp"
    if cursor.seekable():
        cursor.seek(0)
    demuxers = ",".join([_DEMUXERS, "yuv4mpegpipe", *more_demuxers])
    return av.open(
        cursor,
        "r",
        # An MP4's index tells enough, so probing it need decode no frame.
        options=DECODER_OPTIONS | ({"skip_frame": "all"} if is_mp4 else {}),
        container_options={"format_whitelist": demuxers, "protocol_whitelist": "none"},
        io_open=_refuse_to_open,
        **_ANY_TAGS,
    )


def is_broadcast(container: av.container.InputContainer) -> bool:
    """Whether the stream may start anywhere, and its clock may jump."""
    return av.format.Flags.ts_discont in av.format.Flags(container.format.flags)


class Container:
    """Raises `av.FFmpegError` if the file is in no accepted format."""

    def __init__(self, file: IO[bytes] | Feed) -> None:
        self._cursor = file if isinstance(file, Feed) else Cursor(file)
        self.input = open_input(self._cursor)
        try:
            self.stream = _main_stream(self.input)
        except MediaError:
            self.close()
            raise
        self._format = self.input.format.name.partition(",")[0]
        self.timed = self._format not in _UNTIMED
        """Whether packets carry their time of display."""
        self.broadcast = is_broadcast(self.input)
        self.keeps_alpha = self._format != "avi"
        """Screen recorders leave an AVI's fourth byte at zero, and players ignore it."""
        self.unit = float(self.stream.time_base or 1 / av.time_base)
        self.origin = (self.input.start_time or 0) / av.time_base
        self.frame_length = 1 / float(self.stream.guessed_rate or self.stream.average_rate or 25)
        self.damaged = False

    def close(self) -> None:
        self.input.close()

    @property
    def duration(self) -> float | None:
        """What the header says, in seconds."""
        if self.stream.duration and self.stream.duration > 0:
            lead = (self.stream.start_time or 0) * self.unit - self.origin
            return self.stream.duration * self.unit + max(0, lead)
        whole = (self.input.duration or 0) / av.time_base
        # Matroska gives the time of the end, not the length.
        whole -= self.origin if self._format == "matroska" else 0
        return whole if whole > 0 else None

    def decoder(self) -> av.VideoCodecContext:
        own = self.stream.codec_context
        tags = {name.lower(): value for name, value in self.stream.metadata.items()}
        if own.name in _ALPHA_DECODERS and tags.get("alpha_mode") == "1":
            name = _ALPHA_DECODERS[own.name]
            return cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))
        return own

    def seconds(self, timestamp: int) -> float:
        return timestamp * self.unit - self.origin

    def packets(self, start: float, alive: Callable[[], None]) -> Iterator["av.Packet[Any]"]:
        """The video's packets from a keyframe at or before `start`, with jumps in time closed."""
        if start > SLACK_SECONDS and self._format in _INDEXED:
            self.input.seek(int((self.origin + start - SLACK_SECONDS) * av.time_base))
        packets = self._close_jumps(self._demux(alive))
        if start > 0 and self.timed:
            yield from self._wind_on(packets, start)
        yield from packets

    def _demux(self, alive: Callable[[], None]) -> Iterator["av.Packet[Any]"]:
        packets, losses = self.input.demux(), Losses(self.stream, self._format, self._cursor.length)
        while True:
            alive()
            try:
                packet = next(packets)
            # PyAV 18 ends with an IndexError if a stream has begun since the file was opened.
            except (StopIteration, IndexError):
                if self._cursor.seekable():
                    self.damaged |= losses.at_end(self.broadcast, self.frame_length)
                return
            except (av.FFmpegError, OSError):
                self.damaged = True
                return
            self.damaged |= losses.before(packet)
            if packet.size and packet.stream_index == self.stream.index:
                yield packet

    def _close_jumps(self, packets: Iterator["av.Packet[Any]"]) -> Iterator["av.Packet[Any]"]:
        shift, last, end = 0, None, self.duration
        flagged, joined = None, 0
        for number, packet in enumerate(packets):
            if (stamp := decoding_stamp(packet)) is not None:
                if last is not None and self._is_jump(last, stamp + shift, end):
                    shift, joined = last + round(self.frame_length / self.unit) - stamp, number
                last = stamp + shift
            # A broadcast flags a packet where some are lost, but also where recordings are joined.
            if flagged is None:
                flagged = number if packet.is_corrupt else None
            elif number == flagged + _JOIN_PACKETS:
                self.damaged |= flagged - joined > _JOIN_PACKETS
                flagged = None
            if shift:
                packet.pts = None if packet.pts is None else packet.pts + shift
                packet.dts = None if packet.dts is None else packet.dts + shift
            yield packet

    def _is_jump(self, last: int, stamp: int, end: float | None) -> bool:
        step = (stamp - last) * self.unit
        if self.broadcast:
            return not 0 <= step <= JUMP_SECONDS
        if step > JUMP_SECONDS:
            # A frame may be held for long, but not past the end of the video.
            return end is not None and self.seconds(stamp) > end + JUMP_SECONDS
        return step < -SLACK_SECONDS - 16 * self.frame_length

    def _wind_on(self, packets: Iterator["av.Packet[Any]"], start: float) -> list["av.Packet[Any]"]:
        """Read up to `start` without decoding, and return the packets since the last keyframe."""
        held: list[av.Packet[Any]] = []
        size = 0
        for packet in packets:
            reached = packet.pts is None or self.seconds(packet.pts) > start
            if packet.is_keyframe and not reached:
                held, size = [], 0
            held.append(packet)
            size += packet.size
            if reached or size > 64 * 1024**2:
                break
        return held


def _main_stream(container: av.container.InputContainer) -> av.VideoStream:
    """The stream that a player shows: never a cover picture or a track of thumbnails."""
    extras = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & extras]
    if not streams:
        if container.streams.audio:
            raise OnlySound("The file holds sound only, with no video.")
        raise NotMediaError("The file holds no video.")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise MediaError("The video is in a codec that is not read.")

    def rank(stream: av.VideoStream) -> tuple[bool, bool, bool, int]:
        decoder = stream.codec_context
        return (
            stream.frames != 1,
            decoder.name not in {"mjpeg", "png", "bmp"},
            bool(stream.disposition & Disposition.default),
            decoder.width * decoder.height,
        )

    stream = max(streams, key=rank)
    if all(size := (stream.codec_context.width, stream.codec_context.height)):
        check_pixels(size, MAX_FRAME_PIXELS)
    return stream
