"""From a picture to its 208 values, and to those of its 40 attacked versions."""

import numpy as np
from numpy.typing import NDArray

from twinprint.features.edge_histogram import edge_histogram
from twinprint.features.scalable_colour import GAINS, OFFSETS, scalable_colour
from twinprint.media.attacks import Attack
from twinprint.media.base import Pixels, Size, size_of
from twinprint.media.operations import scaled_size
from twinprint.media.resize import resize

LONGEST_SIDE = 512
UNIT = np.concatenate([GAINS, np.ones(80)])
"""Along each of the 208 dimensions, the length at which colours and edges weigh alike."""

# Nikolaidis and Pitas, section 2.5. They count 40 and list 39, so the 60% downsampling is ours,
# as are the frames' colours.
_PARAMETERS: dict[str, list[object]] = {
    "colourise": [(0, 0.1), (1, 0.1), (2, 0.1)],
    "crop": [0.05, 0.1, 0.2, 0.3],
    "despeckle": [3],
    "downsample": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.9],
    "mirror": [None],
    "quantise": [256],
    "frame": [(0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 0, 255)],
    "rotate": [90, 180, 270],
    "up-then-down": [2, 4, 8],
    "down-then-up": [2, 4, 8],
    "saturation": [0.7, 0.8, 0.9, 1.1, 1.2],
    "intensity": [0.8, 0.9, 1.1, 1.2],
}
ATTACKS = tuple(Attack(kind, value) for kind, values in _PARAMETERS.items() for value in values)


def working_size(size: Size) -> Size:
    """What every picture is reduced to before it is described."""
    return scaled_size(size, min(1, LONGEST_SIDE / max(size)))


def describe(rgb: Pixels) -> NDArray[np.int16]:
    """The paper's SCEH vector: ScalableColor, then EdgeHistogram."""
    return np.concatenate([scalable_colour(rgb), edge_histogram(rgb)])


def detail(vectors: NDArray[np.int16]) -> NDArray[np.int64]:
    """For each vector, the sum of its colour and edge codes: about 470 for a photo."""
    return np.maximum(vectors[..., 0] + OFFSETS[0] + vectors[..., 128:].sum(axis=-1), 1)


def train(rgb: Pixels) -> NDArray[np.int16]:
    """Shape (41, 208): the picture's own vector, then one for each attack."""
    versions = rgb, *(attack(rgb) for attack in ATTACKS)
    # A frame makes a picture larger, and a query with one would be reduced again.
    return np.array([describe(resize(each, working_size(size_of(each)))) for each in versions])
