"""The sound of a video, and whether two videos have the same."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import zip_longest

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from twinprint.errors import MediaError
from twinprint.media import files
from twinprint.media.container import Container
from twinprint.workers import alive

Samples = NDArray[np.float32]

_RATE = 8000
_BLOCK = 8 * _RATE
_MOST_LAG = _RATE // 4
"""Encoders and containers start the sound a few frames early or late."""
_SILENCE = 1e-3
"""60 dB below full scale."""
_FRAME = 256
_STRETCH = 16
"""Frames that are judged together: half a second."""
_LEAST_LIKENESS = 0.86, 0.93
"""The cosine between two spectrograms, in a block's worst stretch and in its second worst.
Unrelated noises reach π/4, or 0.79; AAC at 32 kbit/s falls to 0.9 now and then."""


def audible_tracks(source: files.AtHand) -> list[int]:
    """The numbers of the sound tracks that are not silent. One that does not decode counts."""
    with files.open_file(source) as file, closing(Container(file)) as container:
        count = len(container.input.streams.audio)
    return [track for track in range(count) if not _is_silent(source, track)]


def holds_sound_of(first: files.AtHand, second: files.AtHand) -> bool:
    """Whether each audible track of `second` is among those of `first`."""
    ours = audible_tracks(first)
    try:
        return all(
            any(_same(_blocks(first, a), _blocks(second, b)) for a in ours)
            for b in audible_tracks(second)
        )
    except MediaError:
        return False


def _is_silent(source: files.AtHand, track: int) -> bool:
    with suppress(MediaError):
        return all(np.abs(block).max() < _SILENCE for block in _blocks(source, track))
    return False


def _blocks(source: files.AtHand, track: int) -> Iterator[Samples]:
    """A track in one channel, a block at a time. The last block may be longer."""
    held = np.zeros(0, np.float32)
    with files.open_file(source) as file, closing(Container(file)) as container:
        stream = container.input.streams.audio[track]
        if stream.codec_context is None:
            raise MediaError("The sound is in a codec that is not read.")
        resampler = av.AudioResampler("flt", "mono", _RATE, frame_size=_RATE)
        try:
            for frame in container.input.decode(stream):
                frame.pts = None
                for second in resampler.resample(frame):
                    alive()
                    held = np.append(held, second.to_ndarray())
                    if len(held) >= _BLOCK + _RATE:
                        yield held[:_BLOCK]
                        held = held[_BLOCK:]
            for rest in resampler.resample(None):
                held = np.append(held, rest.to_ndarray())
        except (av.FFmpegError, ValueError) as error:
            raise MediaError("The sound is damaged.") from error
    if len(held):
        yield held


def _same(first: Iterator[Samples], second: Iterator[Samples]) -> bool:
    nothing = np.zeros(0, np.float32)
    a = b = nothing
    loudest = _SILENCE
    for more_a, more_b in zip_longest(first, second, fillvalue=nothing):
        a, b = np.append(a, more_a), np.append(b, more_b)
        count = min(len(a), len(b))
        loudest = max(loudest, *(_level(samples) for samples in (a, b)))
        if not _alike(a[:count], b[:count], max(_SILENCE, loudest / 20)):
            return False
        a, b = a[count:], b[count:]
        # One of them has ended, and the other is silent so far.
        a, b = (rest if _level(rest) > _SILENCE else rest[:_RATE] for rest in (a, b))
        if max(len(a), len(b)) > 2 * _BLOCK:
            return False
    return all(_level(rest[2 * _MOST_LAG :]) < loudest / 20 for rest in (a, b))


def _level(samples: Samples) -> float:
    return float(np.sqrt(np.mean(samples**2))) if len(samples) else 0.0


def _alike(a: Samples, b: Samples, quiet: float) -> bool:
    """Whether every stretch in which either is louder than `quiet` sounds the same in both."""
    if len(a) < 2 * _FRAME:
        return True
    size, reach = 1 << (len(a) + _MOST_LAG).bit_length(), min(_MOST_LAG, len(a) // 4)
    fits = np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj())
    lags = np.arange(-reach, reach + 1)
    lag = int(lags[np.abs(fits[lags]).argmax()])
    a, b = a[max(lag, 0) : len(a) + min(lag, 0)], b[max(-lag, 0) : len(b) + min(-lag, 0)]
    ours, theirs = (
        np.abs(np.fft.rfft(sliding_window_view(s, _FRAME)[::_FRAME] * np.hanning(_FRAME)))[:, 2:112]
        for s in (a, b)
    )
    floor = quiet**2 * _FRAME**2 * 3 / 16  # what a frame at that level sums to
    likeness = []
    for rows in np.array_split(np.arange(len(ours)), max(1, len(ours) // _STRETCH)):
        x, y = ours[rows].ravel(), theirs[rows].ravel()
        if max(x @ x, y @ y) > floor * len(rows):
            likeness.append(x @ y / (np.sqrt((x @ x) * (y @ y)) + 1e-9))
    return all(each > least for each, least in zip(sorted(likeness), _LEAST_LIKENESS, strict=False))
