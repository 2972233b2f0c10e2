"""What is stored of a recording: for each track, its peaks and a coarse spectrogram.

All numbers are little-endian. `TPS1`, the number of tracks (u16), and each track's frames (u32).
Then, for each block of 512 frames of each track, where its two parts end (u32 each, counted from
the end of this table). Each part is compressed with zlib:

- The peaks, in five runs of a byte each: the low and high bytes of the step in time from the last
  peak, in quarter frames; the same of the frequency, in eighths of a bin; and the rank.
- The levels of `BANDS` bands for every second frame, in steps of 2.5 dB above `FLOOR`, each less
  the one before it in time, modulo 256.
"""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, pairwise

import numpy as np
from numpy.typing import NDArray

from twinprint.errors import FormatError
from twinprint.media.base import Samples
from twinprint.media.limits import MAX_SECONDS, MAX_TRACKS
from twinprint.methods.sound import spectrogram
from twinprint.methods.sound.peaks import MARGIN, RANKS, Peaks, find_peaks, joined
from twinprint.methods.sound.spectrogram import BANDS, BINS, FLOOR, FRAME_RATE, STRIDE, Floats

BLOCK = 512
SILENCE = -85.0
"""A track with no band ever louder than this is silent."""

_MAGIC = b"TPS1"
_STEP = 2.5
_DEPTH = 65
"""Decibels below the loudest band of a block from which on nothing is kept."""
_BLOCKS_AT_ONCE = 4
_MOST_PEAKS = 4 * BLOCK
_MALFORMED = "This is no fingerprint of sound, or it is damaged."


def record(
    tracks: Iterable[Iterable[Samples]], keep: Callable[[int, Floats], None] | None = None
) -> bytes | None:
    """None if all is silent. `keep` is shown each track's number with its magnitudes, in order."""
    lengths, parts, loudest = [], [], FLOOR
    for number, track in enumerate(tracks):
        lengths.append(0)
        chunks = spectrogram.magnitudes(track, BLOCK * _BLOCKS_AT_ONCE)
        for wide, start, end in _with_margins(chunks):
            if keep:
                keep(number, wide[start:end])
            peaks, levels = find_peaks(wide), spectrogram.coarse(wide)
            peaks = peaks._replace(frame=np.round(peaks.frame * 4) / 4)
            loudest = max(loudest, levels.max())
            for first in range(start, end, BLOCK):
                last = min(first + BLOCK, end)
                parts.append(_packed_peaks(peaks.between(first, last).later(-first)))
                parts.append(_packed_levels(levels[first:last:STRIDE]))
            lengths[-1] += end - start
    if loudest < SILENCE:
        return None
    numbers = np.array([*lengths, *accumulate(map(len, parts))], "<u4")
    return b"".join([_MAGIC, struct.pack("<H", len(lengths)), numbers.tobytes(), *parts])


def _with_margins(chunks: Iterator[Floats]) -> Iterator[tuple[Floats, int, int]]:
    """Each chunk amid its neighbours' frames, and where in those it starts and ends."""
    before = nothing = np.zeros((0, BINS), np.float32)
    for chunk, after in pairwise(chain(chunks, [nothing])):
        yield np.concatenate([before, chunk, after[:MARGIN]]), len(before), len(before) + len(chunk)
        before = chunk[-MARGIN:]


def _packed_peaks(peaks: Peaks) -> bytes:
    steps = np.diff(np.round(peaks.frame * 4).astype(int), prepend=0)
    eighths = np.round(peaks.bin * 8).astype(int)
    runs = [steps & 255, steps >> 8, eighths & 255, eighths >> 8, peaks.rank]
    return zlib.compress(np.array(runs, np.uint8).tobytes(), 1)


def _packed_levels(levels: Floats) -> bytes:
    steps = np.round((np.maximum(levels, levels.max() - _DEPTH) - FLOOR) / _STEP).astype(np.uint8)
    steps[1:] -= steps[:-1].copy()
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return packer.compress(steps.tobytes()) + packer.flush()


class Track:
    """One sound track of a fingerprint. Its blocks are unpacked when they are asked for."""

    def __init__(
        self, number: int, frames: int, origin: int, data: memoryview, ends: NDArray[np.uint32]
    ) -> None:
        self.number, self.frames = number, frames
        self.origin = origin
        """Where its frames begin, if the fingerprint's tracks are laid end to end."""
        self._data, self._ends = data, ends

    def peaks(self, start: float, end: float) -> Peaks:
        return joined([self._peaks(block) for block in self._blocks(start, end)]).between(
            start, end
        )

    def levels(self, start: int, end: int) -> Floats:
        """The coarse spectrogram from row `start` up to row `end`, which must be within it."""
        blocks = self._blocks(start * STRIDE, end * STRIDE)
        skipped = blocks.start * BLOCK // STRIDE
        steps = np.concatenate([self._levels(block) for block in blocks])
        return steps[start - skipped : end - skipped] * np.float32(_STEP) + np.float32(FLOOR)

    def check(self) -> None:
        """Raises `FormatError` if the spectrogram does not unpack."""
        for block in self._blocks(0, self.frames):
            self._levels(block)

    def _blocks(self, start: float, end: float) -> range:
        return range(max(int(start), 0) // BLOCK, -int(-min(end, self.frames) // BLOCK))

    def _peaks(self, block: int) -> Peaks:
        data = self._part(2 * block, 5 * _MOST_PEAKS)
        if len(data) % 5:
            raise FormatError(_MALFORMED)
        runs = data.reshape(5, -1).astype(np.int32)
        frame, bin_ = np.cumsum(runs[0] | runs[1] << 8) / 4, (runs[2] | runs[3] << 8) / 8
        if ((frame >= BLOCK) | (bin_ < 12) | (bin_ >= BINS) | (runs[4] >= RANKS)).any():
            raise FormatError(_MALFORMED)
        return Peaks(frame + block * BLOCK, bin_.astype(np.float32), runs[4].astype(np.uint8))

    def _levels(self, block: int) -> NDArray[np.uint8]:
        rows = -(-min(BLOCK, self.frames - block * BLOCK) // STRIDE)
        if len(data := self._part(2 * block + 1, rows * BANDS)) != rows * BANDS:
            raise FormatError(_MALFORMED)
        return data.reshape(rows, BANDS).cumsum(0, dtype=np.uint8)

    def _part(self, number: int, most: int) -> NDArray[np.uint8]:
        unpacker = zlib.decompressobj()
        try:
            data = unpacker.decompress(
                self._data[slice(*self._ends[number : number + 2])], most + 1
            )
        except zlib.error as error:
            raise FormatError(_MALFORMED) from error
        if not unpacker.eof:
            raise FormatError(_MALFORMED)
        return np.frombuffer(data, np.uint8)


def tracks_of(fingerprint: bytes) -> list[Track]:
    """Raises `FormatError`, here or when a block is read."""
    try:
        magic, count = struct.unpack_from("<4sH", fingerprint)
        lengths = np.frombuffer(fingerprint, "<u4", count, 6).tolist()
        firsts = list(accumulate((-(-frames // BLOCK) for frames in lengths), initial=0))
        ends = np.frombuffer(fingerprint, "<u4", 2 * firsts[-1], 6 + 4 * count)
    except (struct.error, ValueError) as error:
        raise FormatError(_MALFORMED) from error
    data = memoryview(fingerprint)[6 + 4 * count + ends.nbytes :]
    too_long = count > MAX_TRACKS or max(lengths, default=0) > (MAX_SECONDS + 60) * FRAME_RATE
    if magic != _MAGIC or too_long or not len(ends) or ends[-1] != len(data):
        raise FormatError(_MALFORMED)
    ends = np.insert(ends, 0, 0)
    return [
        Track(number, frames, first * BLOCK, data, ends[2 * first : 2 * last + 1])
        for number, (frames, (first, last)) in enumerate(
            zip(lengths, pairwise(firsts), strict=True)
        )
    ]
