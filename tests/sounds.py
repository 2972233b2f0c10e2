"""Sound files and videos with sound, made in memory."""

import io
from fractions import Fraction

import av
import numpy as np

from tests import samples
from twinprint.evaluation.tunes import RATE

CODECS = {
    "mp3": "libmp3lame",
    "adts": "aac",
    "mp4": "aac",
    "flac": "flac",
    "wav": "pcm_s16le",
    "ogg": "flac",
    "opus": "libopus",
    "matroska": "flac",
    "mpegts": "aac",
}


def encoded(*arguments, video=None, seconds=None, delay=0, degrade=None):
    """`encoded(TRACK, ..., [FORMAT])`. `video` is the seed of a pan, or -1 for black frames.

    A track is samples at `RATE`, in one row or two. It starts `delay` seconds after the pictures.
    """
    *tracks, form = arguments if isinstance(arguments[-1], str) else (*arguments, "wav")
    rate = 48000 if form == "opus" else RATE
    with av.open(file := io.BytesIO(), "w", format=form) as container:
        tracks = [np.atleast_2d(np.asarray(track, np.float32)) for track in tracks]
        layouts = ["mono" if len(track) == 1 else "stereo" for track in tracks]
        streams = [container.add_stream(CODECS[form], rate, layout=each) for each in layouts]
        if video is not None:
            _add_pan(container, video, seconds or tracks[0].shape[1] / RATE + delay, degrade)
        for stream, track, layout in zip(streams, tracks, layouts, strict=True):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(track), "fltp", layout)
            frame.sample_rate, frame.time_base = RATE, Fraction(1, RATE)
            frame.pts = round(delay * RATE)
            container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def _add_pan(container, seed, seconds, degrade):
    count = round(seconds * 10)
    scene = np.array(samples.picture(abs(seed), (240 + 4 * count, 180))) * (seed >= 0)
    stream = container.add_stream("libx264", 10, width=240, height=180, pix_fmt="yuv420p")
    stream.options = {"preset": "ultrafast"}
    for step in range(count):
        pixels = np.ascontiguousarray(scene[:, 4 * step :][:, :240])
        frame = av.VideoFrame.from_ndarray(degrade(pixels) if degrade else pixels, "rgb24")
        container.mux(stream.encode(frame))
    container.mux(stream.encode(None))


def cut(sound, start, seconds):
    return sound[round(start * RATE) : round((start + seconds) * RATE)]


def noise(seed, seconds, level=0.05):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE)).astype(np.float32)


def tone(seconds, *hertz):
    time = np.arange(round(seconds * RATE)) / RATE
    return sum(0.3 / n * np.sin(2 * np.pi * each * time) for n, each in enumerate(hertz, 1))
