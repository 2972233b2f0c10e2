"""Which of two duplicates is nearer the source. Neither pixels nor bytes tell that.

Two things do. An enlargement has nothing finer than its source had. And JPEG rounds each cosine
coefficient to a multiple of a known step, so a JPEG's source lies evenly within half a step of
it, whereas what was made from the JPEG lies much nearer, or else further.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from twinprint.media import Pixels, Size
from twinprint.sameness.arrays import Floats, blur, contrast, sample

_BASIS = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T
_BLOCK_DCT = np.kron(_BASIS, _BASIS).T
_MOST_BLOCKS = 6000
_MOST_LINES = 256
_BANDS = 25
_SAMPLES = 20_000


@dataclass(frozen=True)
class Rounding:
    """How another picture's coefficients lie about a JPEG's, in steps."""

    distance: float
    """The median. It is a quarter for the JPEG's source."""
    beyond: float
    """The share that would round to another multiple."""


def rounding(
    jpeg: Pixels, steps: Floats, other: Pixels, other_steps: Floats | None = None
) -> Rounding | None:
    """Both are grey, and turned as the JPEG is stored. None if there is too little to go on.

    `other_steps` says that `other` is a JPEG with the same blocks.
    """
    height, width = jpeg.shape
    if min(height, width) < 16:
        return None
    exact, theirs = _coefficients(jpeg), _coefficients(_resampled(other, (width, height)))
    ours = np.rint(exact / steps)
    used = ours != 0
    used[:, 0] = False
    # Pixels are whole numbers, which puts each coefficient out by up to about 1.
    slack = np.ones(64, np.float32)
    if other_steps is not None:
        rounded = np.rint(theirs / other_steps) * other_steps
        clipped = np.maximum(np.abs(rounded - theirs), np.abs(ours * steps - exact)).max(1) > 1.2
        if (clean := used & ~clipped[:, None] & (steps != other_steps)).sum() >= 200:
            used, theirs = clean, rounded
            slack[np.minimum(steps, other_steps) >= 4] = 0.1
    theirs /= steps
    if used.sum() < 200:
        return None
    if other.shape != jpeg.shape:
        # Each resizer weakens each frequency by a factor of its own.
        strong = np.abs(ours) > 1
        theirs *= ((ours * theirs * strong).sum(0) + 4) / ((theirs**2 * strong).sum(0) + 4)
    distance = np.abs(ours - theirs)
    beyond = distance > 0.5 + slack / steps
    return Rounding(float(np.median(distance[used])), float(beyond[used].mean()))


def gap_filling(jpeg: Pixels, steps: Floats, coarser: Floats) -> float | None:
    """How often a JPEG has values that none of the `coarser` steps' multiples would round to.

    As a share of the values on either side: near 1, unless it was made from such a JPEG.
    """
    values = np.abs(np.rint(_coefficients(jpeg) / steps)).astype(np.intp)
    values[:, 0] = 0
    found = expected = 0.0
    for place in np.flatnonzero((coarser > steps) & (coarser <= 2 * steps) & (steps >= 3)):
        counts = np.bincount(values[:, place], minlength=4)
        levels = np.arange(len(counts)) * steps[place]
        gaps = np.abs(levels - np.rint(levels / coarser[place]) * coarser[place]) > steps[place] / 2
        inner = np.flatnonzero(gaps[2:-1]) + 2
        found += counts[inner].sum()
        expected += np.sqrt(counts[inner - 1] * counts[inner + 1]).sum()
    return found / expected if expected >= 10 else None


@dataclass(frozen=True)
class Spectra:
    """Mean power by frequency, in twentieths of the finest that the smaller picture can hold."""

    large: NDArray[np.float64]
    small: NDArray[np.float64]

    @classmethod
    def of(cls, pairs: list[tuple[Pixels, Pixels]]) -> "Spectra":
        """From grey pictures, the larger of each pair first."""
        total, counts = np.zeros((2, _BANDS)), np.zeros(_BANDS)
        for wide, narrow in (*pairs, *((a.T, b.T) for a, b in pairs)):
            step = max(1, len(narrow) // _MOST_LINES)
            lines = _resampled(np.ascontiguousarray(wide), (wide.shape[1], len(narrow)))
            a, b = (_line_spectra(each[::step]) for each in (lines, narrow))
            b = np.pad(b, ((0, 0), (0, max(0, a.shape[1] - b.shape[1]))))[:, : a.shape[1]]
            band = np.arange(a.shape[1]) * 20 // narrow.shape[1]
            counts += np.bincount(band, minlength=_BANDS)[:_BANDS]
            for row, product in enumerate((a * a, b * b)):
                total[row] += np.bincount(band, product.mean(0), _BANDS)[:_BANDS]
        return cls(*(total + 1e-9) / counts.clip(1))

    @property
    def cliff(self) -> float:
        """The larger one's power just past that frequency, over its power at 0.6 of it."""
        return float(self.large[21:].max() / self.large[10:14].mean())

    def ratio(self, start: int, stop: int) -> float:
        """The larger one's power over the smaller one's, in a range of bands."""
        return float(self.large[start:stop].sum() / self.small[start:stop].sum())


def has_other_grain(first: Pixels, second: Pixels) -> bool:
    """Whether both are grainy where they are smooth, each in its own way, as two exposures are."""
    a, b = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) for rgb in (first, second))
    mean = blur(a + b, 2)
    edges = sample(contrast(mean, 7), _SAMPLES)
    smooth = edges <= np.quantile(edges, 0.25)
    a, b = (sample(grey - blur(grey, 1), _SAMPLES)[smooth] for grey in (a, b))
    if len(a) < 500 or min(np.median(np.abs(a)), np.median(np.abs(b))) < 0.7:
        return False
    return bool(np.mean(np.sign(a) == np.sign(b)) < 0.68)


def _resampled(grey: Pixels, size: Size) -> Pixels:
    """As sharp as can be without aliasing."""
    return np.asarray(Image.fromarray(grey).resize(size, Image.Resampling.LANCZOS))


def _coefficients(grey: Pixels) -> Floats:
    rows, columns = grey.shape[0] // 8, grey.shape[1] // 8
    blocks = grey[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8).swapaxes(1, 2)
    step = int((rows * columns / _MOST_BLOCKS) ** 0.5) or 1
    return blocks[::step, ::step].reshape(-1, 64).astype(np.float32) @ _BLOCK_DCT


def _line_spectra(lines: Pixels) -> Floats:
    """The cosine transform of each row, scaled so that its length does not matter."""
    count = lines.shape[1]
    mirrored = np.fft.rfft(np.hstack([lines, lines[:, ::-1]]).astype(np.float32))[:, :count]
    return (mirrored * np.exp(-0.5j * np.pi * np.arange(count) / count)).real / count
