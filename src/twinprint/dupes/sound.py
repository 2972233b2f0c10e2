"""The sound of a video, and whether two videos have the same."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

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
_BLOCK_SECONDS = 8
_RATED_PACKETS = 1000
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


@dataclass(frozen=True)
class Track:
    source: files.AtHand
    number: int

    def blocks(self, rate: int = _RATE, layout: str = "mono") -> Iterator[Samples]:
        """A block at a time, with a column for each channel. The last block may be longer."""
        resampler = av.AudioResampler("flt", layout, rate, frame_size=rate)
        channels, held = av.AudioLayout(layout).nb_channels, []
        with files.open_file(self.source) as file, closing(Container(file)) as container:
            stream = container.input.streams.audio[self.number]
            if stream.codec_context is None:
                raise MediaError("The sound is in a codec that is not read.")
            try:
                for frame in chain(container.input.decode(stream), [None]):
                    if frame is not None:
                        frame.pts = None
                    for second in resampler.resample(frame):
                        alive()
                        held.append(second.to_ndarray().reshape(-1, channels))
                        if len(held) > _BLOCK_SECONDS + 1:
                            yield np.concatenate(held[:_BLOCK_SECONDS])
                            del held[:_BLOCK_SECONDS]
            except (av.FFmpegError, ValueError) as error:
                raise MediaError("The sound is damaged.") from error
        if held:
            yield np.concatenate(held)

    def bit_rate(self) -> float:
        """Of its beginning. Few headers can be trusted to say."""
        with files.open_file(self.source) as file, closing(Container(file)) as container:
            stream, size, samples = container.input.streams.audio[self.number], 0, 0
            with suppress(av.FFmpegError):
                for packet in islice(container.input.demux(stream), _RATED_PACKETS):
                    size += packet.size
                    samples += sum(frame.samples for frame in packet.decode())
            return 8 * size * stream.rate / max(1, samples)

    def is_silent(self) -> bool:
        with suppress(MediaError):
            return all(np.abs(block).max() < _SILENCE for block in self.blocks())
        return False


def audible_tracks(source: files.AtHand) -> list[Track]:
    """The sound tracks that are not silent. One that does not decode counts."""
    with files.open_file(source) as file, closing(Container(file)) as container:
        tracks = [Track(source, number) for number in range(len(container.input.streams.audio))]
    return [track for track in tracks if not track.is_silent()]


def paired_tracks(first: files.AtHand, second: files.AtHand) -> list[tuple[Track, Track]] | None:
    """Each audible track of `second`, after its like in `first`. None if one has no like."""
    ours, pairs = audible_tracks(first), []
    with suppress(MediaError):
        for b in audible_tracks(second):
            # Of several mixes of one sound, the one in the same place is tried first.
            likes = (a for a in sorted(ours, key=lambda a: a.number != b.number) if _same(a, b))
            if (like := next(likes, None)) is None:
                return None
            pairs.append((like, b))
        return pairs
    return None


def aligned(a: Samples, b: Samples, most_lag: int) -> tuple[Samples, Samples]:
    """Two blocks of one length, each cut so that they start together."""
    size, reach = 1 << (len(a) + most_lag).bit_length(), min(most_lag, len(a) // 4)
    x, y = (np.fft.rfft(each.reshape(len(a), -1).sum(1), size) for each in (a, b))
    lags = np.arange(-reach, reach + 1)
    lag = int(lags[np.abs(np.fft.irfft(x * y.conj())[lags]).argmax()])
    return a[max(lag, 0) : len(a) + min(lag, 0)], b[max(-lag, 0) : len(b) + min(-lag, 0)]


def _same(first: Track, second: Track) -> bool:
    nothing = np.zeros(0, np.float32)
    a = b = nothing
    loudest = _SILENCE
    for more_a, more_b in zip_longest(first.blocks(), second.blocks(), fillvalue=nothing):
        a, b = np.append(a, more_a), np.append(b, more_b)
        count = min(len(a), len(b))
        loudest = max(loudest, *(_level(samples) for samples in (a, b)))
        if not _alike(a[:count], b[:count], max(_SILENCE, loudest / 20)):
            return False
        a, b = a[count:], b[count:]
        # One of them has ended, and the other is silent so far.
        a, b = (rest if _level(rest) > _SILENCE else rest[:_RATE] for rest in (a, b))
        if max(len(a), len(b)) > 2 * _BLOCK_SECONDS * _RATE:
            return False
    return all(_level(rest[2 * _MOST_LAG :]) < loudest / 20 for rest in (a, b))


def _level(samples: Samples) -> float:
    return float(np.sqrt(np.mean(samples**2))) if len(samples) else 0.0


def _alike(a: Samples, b: Samples, quiet: float) -> bool:
    """Whether every stretch in which either is louder than `quiet` sounds the same in both."""
    if len(a) < 2 * _FRAME:
        return True
    a, b = aligned(a, b, _MOST_LAG)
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
