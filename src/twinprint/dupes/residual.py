"""What one picture has and another of its size lacks: detail, a filter's doing, or noise.

An encoder drops part of a picture, most of all where there is much, and leaves the rest as strong
as it was. Blurring and sharpening scale whole bands. Noise lies as thick on the sky as on a hedge.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from twinprint.dupes.blocks import FREQUENCY
from twinprint.media import Pixels
from twinprint.media.resize import as_grey
from twinprint.sameness.arrays import Floats, blur, contrast, sample

_BANDS = np.array(
    [(low <= FREQUENCY) & (high >= FREQUENCY) for low, high in ((1, 2), (3, 4), (5, 7), (8, 14))]
)
_SAMPLES = 20_000


@dataclass(frozen=True)
class Residual:
    """Of a first picture less a second. Each array is a mean for four bands, lowest first."""

    first: Floats
    second: Floats
    """The power of each."""
    error: Floats
    """The power of the difference."""
    evenness: float
    """The error in the flattest quarter of the blocks, as a share of that in the busiest."""

    @classmethod
    def of(cls, first: Floats, second: Floats) -> Self:
        """From the coefficients of at least one block."""
        error = (first - second) ** 2
        order = np.argsort(((first + second)[:, 1:] ** 2).sum(1))
        by_block, quarter = error[order, 1:].mean(1), max(1, len(order) // 4)
        evenness = np.sqrt(by_block[:quarter].mean() / (by_block[-quarter:].mean() + 1e-6))
        ours, theirs, errors = (
            _BANDS @ power.mean(0, np.float64) / _BANDS.sum(1) + 1e-6
            for power in (first**2, second**2, error)
        )
        return cls(ours, theirs, errors, float(evenness))

    def swapped(self) -> "Residual":
        return Residual(self.second, self.first, self.error, self.evenness)

    @property
    def size(self) -> float:
        """The root of the mean squared difference, in levels."""
        return float(np.sqrt(np.average(self.error, weights=_BANDS.sum(1))))

    @property
    def surplus(self) -> float:
        """The first's extra power over the difference's: 1 if it is the second and something more.

        The mean of the bands above the lowest, which a slight change of contrast would swamp.
        """
        return float(((self.first - self.second) / self.error)[1:3].clip(-2, 2).mean())

    @property
    def gain(self) -> Floats:
        """By what factor the first holds what the second does."""
        return (self.first + self.second - self.error) / (2 * self.second)

    @property
    def is_noise(self) -> bool:
        """Whether the difference is white, and takes no notice of the picture."""
        white = 0.8 < self.error[3] / self.error[0] < 1.1
        return bool(white and self.evenness > 0.5 and self.gain[3] > 0.95 and self.surplus < 1.3)

    @property
    def lacks_lowest(self) -> bool:
        """Whether the first is not plainly the richer in the lowest band."""
        return bool(self.first[0] - self.second[0] < 0.5 * self.error[0])

    @property
    def is_softening(self) -> bool:
        """Whether the second is the first with most of its finest detail gone."""
        return bool(self.gain[1:3].min() > 1.05 and self.first[2] > 2 * self.second[2] + 0.2)

    @property
    def is_sharpening(self) -> bool:
        """Whether the first looks like the second sharpened, more than that like the first blurred.

        Sharpening lifts all that is fine by about one factor. Blurring takes ever more of it.
        """
        gain, strength = self.gain, np.sqrt(self.first / self.second)
        coherent = gain[2] > max(1.1, 0.85 * strength[2]) and gain[3] > 0.85 * gain[2]
        return bool(coherent and strength[3] < strength[2] ** 1.45)


def bits_for(first: Floats, size: float) -> float:
    """Roughly, the bits a pixel that these coefficients take, if they may be off by `size`."""
    return float(np.log2(1 + first[:, 1:] ** 2 / (12 * size**2 + 0.1)).mean())


def has_other_grain(first: Pixels, second: Pixels) -> bool:
    """Whether both are grainy where they are smooth, each in its own way, as two exposures are."""
    a, b = (as_grey(rgb).astype(np.float32) for rgb in (first, second))
    mean = blur(a + b, 2)
    edges = sample(contrast(mean, 7), _SAMPLES)
    smooth = edges <= np.quantile(edges, 0.25)
    a, b = (sample(grey - blur(grey, 1), _SAMPLES)[smooth] for grey in (a, b))
    if len(a) < 500 or min(np.median(np.abs(a)), np.median(np.abs(b))) < 0.7:
        return False
    return bool(np.mean(np.sign(a) == np.sign(b)) < 0.68)
