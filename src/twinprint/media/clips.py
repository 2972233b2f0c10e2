"""Encode frames as an MP4 file. One thread and fixed settings, so equal frames give equal bytes."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.video.stream import VideoStream

from twinprint.media.base import Pixels, size_of
from twinprint.media.resize import resize


@dataclass(frozen=True)
class Codec:
    encoder: str
    options: dict[str, str]


def h264(crf: float = 23, preset: str = "veryfast") -> Codec:
    """H.264 at a constant rate factor from 0 (lossless) to 51."""
    # Without this, x264's rate control gives other bytes from run to run on some processors.
    repeatable = {"x264-params": "cpu-independent=1"}
    return Codec("libx264", {"crf": str(crf), "preset": preset, **repeatable})


def mpeg4(quantiser: int = 4) -> Codec:
    """MPEG-4 part 2, the format of XviD, at a fixed quantiser from 1 (best) to 31."""
    return Codec("mpeg4", {"qmin": str(quantiser), "qmax": str(quantiser)})


def encode_clip(frames: Iterable[Pixels], rate: float, codec: Codec | None = None) -> bytes:
    """RGB frames, `rate` to the second, as the bytes of an MP4 file; H.264 at CRF 23 by default.

    Every frame is resampled to the first one's size, rounded down to even numbers.
    """
    codec = codec or h264()
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream(
            codec.encoder, Fraction(rate).limit_denominator(1001), dict(codec.options)
        )
        assert isinstance(stream, VideoStream)
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.thread_count = "yuv420p", 1
        for number, pixels in enumerate(frames):
            if number == 0:
                encoder.width, encoder.height = (max(2, side // 2 * 2) for side in size_of(pixels))
            frame = av.VideoFrame.from_ndarray(resize(pixels, (encoder.width, encoder.height)))
            frame = frame.reformat(format="yuv420p", threads=1)
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def write_clip(
    path: Path, frames: Iterable[Pixels], rate: float, codec: Codec | None = None
) -> None:
    """As `encode_clip`, to a file."""
    path.write_bytes(encode_clip(frames, rate, codec))
