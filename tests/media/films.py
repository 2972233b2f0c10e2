"""Small videos, in the containers and with the quirks that users bring."""

import io
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from tests.media.examples import scene
from twinprint.media import open_media
from twinprint.media.clips import h264

SIZE = 192, 144
_OPTIONS = {
    "libx264": h264(18, "superfast").options,
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:crf=18:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "20", "b": "0"},
    "libsvtav1": {"preset": "12", "crf": "20", "svtav1-params": "lp=1"},
    "mpeg4": {"qmax": "3"},
    "mpeg2video": {"qmax": "3"},
}


@cache
def moment(seconds, seed=0, size=SIZE):
    """The frame at a time: a camera wanders over a scene, and a ball crosses it."""
    x, y = 95 + 90 * np.sin(seconds * 0.6 + 4.8), 70 + 60 * np.sin(seconds * 0.9)
    view = np.array([[1, 0, -x], [0, 1, -y]]) * np.array([size]).T / np.array([SIZE]).T
    pixels = cv2.warpAffine(scene(seed, (384, 288)), view, size)
    ball = round(size[0] * (0.5 + 0.4 * np.sin(seconds * 2.3))), size[1] // 2
    return cv2.circle(pixels, ball, size[1] // 10, (240, 230, 60), -1)


def steady(seconds, rate=10):
    return [n / rate for n in range(round(seconds * rate))]


def film(
    times,
    frame=moment,
    *,
    format="mp4",
    codec="libx264",
    rate=10,
    offset=0.0,
    layout="yuv420p",
    options=None,
    muxer=None,
    prepare=None,
    before=None,
):
    """A file that shows `frame(time)` at each of `times`, on a clock that starts at `offset`.

    `prepare` may change the stream, and `before` may add other streams and return their packets.
    """
    file = io.BytesIO()
    unit = Fraction(1, rate if codec.startswith("mpeg") or format == "avi" else 1000)
    with av.open(file, "w", format=format, container_options=muxer) as container:
        others = before(container) if before else []
        stream = container.add_stream(codec, rate, _OPTIONS.get(codec, {}) | (options or {}))
        encoder = stream.codec_context
        encoder.height, encoder.width = frame(times[0]).shape[:2]
        encoder.pix_fmt, encoder.time_base, encoder.thread_count = layout, unit, 1
        if prepare:
            prepare(stream)
        container.mux(others)
        for time in times:
            pixels = np.ascontiguousarray(frame(time))
            picture = av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] > 3 else "rgb24")
            picture = picture.reformat(format=layout, threads=1)
            picture.pts, picture.time_base = round((time + offset) / unit), unit
            picture.colorspace = encoder.colorspace
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return file.getvalue()


def turned(times, degrees):
    """As a phone stores it: a player must turn it anticlockwise by `degrees`."""
    return film(
        times,
        lambda time: np.rot90(moment(time), -degrees // 90),
        prepare=lambda stream: stream.set_display_rotation(degrees),
    )


def anamorphic(times, **options):
    """Stored at three quarters of its width."""

    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    return film(times, lambda time: moment(time, size=(144, 144)), prepare=widen, **options)


def interlaced(times):
    """The odd rows are a twentieth of a second later than the even ones."""

    def fields(time):
        pixels = moment(time).copy()
        pixels[1::2] = moment(time + 0.05)[1::2]
        return pixels

    return film(times, fields, options={"flags": "+ildct+ilme"})


def graded(pixels):
    """HDR as phones record it: BT.2020 and HLG, with white at 203 nits (BT.2408)."""
    widen = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    shown = (pixels / 255) ** 2.4 @ np.array(widen).T * 0.203
    light = shown / np.maximum(shown @ [0.2627, 0.678, 0.0593], 1e-9)[..., None] ** (1 / 6)
    bright = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
    return np.round(255 * np.where(light <= 1 / 12, np.sqrt(3 * light), bright)).astype(np.uint8)


def hlg(times):
    def tag(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9

    return film(
        times, lambda time: graded(moment(time)), codec="libx265", layout="yuv420p10le", prepare=tag
    )


def resized_midway(times):
    """Two broadcasts end to end, the second at a larger size and with its clock started again."""
    half = len(times) // 2
    large = film(
        times[half:],
        lambda time: moment(time, size=(256, 192)),
        format="mpegts",
        offset=-times[half],
    )
    return film(times[:half], format="mpegts") + large


def cover(container, attached=True):
    """A picture, larger than the video, as a stream of its own."""
    stream = container.add_stream("mjpeg", 1, width=320, height=240, pix_fmt="yuvj420p")
    if attached:
        stream.disposition = av.stream.Disposition.attached_pic.value
    return stream.encode(av.VideoFrame.from_ndarray(scene(7).copy())) + stream.encode(None)


def sound(container):
    stream = container.add_stream("aac", 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    return stream.encode(frame) + stream.encode(None)


def played(source, rate=None, size=None, **options):
    """The times and pixels of the frames, and the video after they were read."""
    with open_media(source) as video:
        assert video.kind == "video"
        frames = [(time, frame.rgb(size)) for time, frame in video.frames(rate, **options)]
    return [time for time, _ in frames], [pixels for _, pixels in frames], video
