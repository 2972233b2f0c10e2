"""The rows that the index holds for a picture: its outline hash, and its keypoints."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Keypoints, find_keypoints
from twinprint.features.outline import outline
from twinprint.methods.align.codebook import POINT_CELLS, codebook, pack
from twinprint.search import geometry
from twinprint.search.pyramid import Pyramid

KEY = np.dtype(
    [
        ("cell", "<u4"),
        ("code", "u1", 16),
        ("picture", "<u4"),  # a still's page, or a video's frame
        ("xy", "<u2", 2),
        ("scale", "u1"),
        ("angle", "u1"),
    ]
)
OUTLINE_SPLITS = 12
OUTLINES = POINT_CELLS
"""The first cell of the rows whose code is an outline hash. Its first bits number the cells."""
CELLS = OUTLINES + (1 << OUTLINE_SPLITS)
XY_STEPS, SCALE_STEPS, ANGLE_STEPS = 8, 16, 256 / (2 * np.pi)
_SCALE_OFFSET = 4
POINTS = 96
_LEAST_AREA = 150 * 150  # small pictures are enlarged, to bring their finest blobs into range

Keys = NDArray[Any]


def keypoints_at(grey: Pyramid, area: float, count: int) -> Keypoints:
    """Keypoints found with the picture resized to `area`, given in the picture's own pixels."""
    zoom = min(3.0, (area / grey.pixels.size) ** 0.5)
    width, height = (min(8000, max(1, round(side * zoom))) for side in grey.size)
    found = find_keypoints(grey.resized((width, height)), count)
    if not len(found.xy):
        return found
    xy = geometry.apply(geometry.stretch((width, height), grey.size), found.xy)
    return Keypoints(xy, found.scale / zoom, found.angle, found.histograms)


def original_keypoints(grey: Pyramid, count: int = POINTS) -> Keypoints:
    return keypoints_at(grey, max(grey.pixels.size, _LEAST_AREA), count)


def outline_key(grey: Pyramid, picture: int) -> Keys:
    key, code = np.zeros(1, KEY), outline(grey.pixels)
    key["cell"] = OUTLINES + (int.from_bytes(code[:2].tobytes()) >> 16 - OUTLINE_SPLITS)
    key["code"], key["picture"] = code, picture
    return key


def point_keys(grey: Pyramid, picture: int, count: int = POINTS) -> Keys:
    points = original_keypoints(grey, count)
    descriptors = codebook().describe(points.histograms)
    keys = np.zeros(len(descriptors), KEY)
    keys["cell"], keys["code"] = codebook().cells(descriptors), pack(descriptors)
    keys["picture"] = picture
    keys["xy"] = np.rint(points.xy.clip(0) * XY_STEPS)
    keys["scale"] = np.rint((np.log2(points.scale) + _SCALE_OFFSET) * SCALE_STEPS)
    keys["angle"] = np.rint(points.angle * ANGLE_STEPS) % 256
    return keys


def picture_keys(grey: Pyramid, picture: int) -> Keys:
    return np.concatenate([outline_key(grey, picture), point_keys(grey, picture)])


def poses(keys: Keys) -> tuple[NDArray[np.complex64], NDArray[np.complex64]]:
    """Each keypoint's position, and an arrow that has its scale and angle, as complex numbers."""
    position = (keys["xy"][:, 0] + 1j * keys["xy"][:, 1]) / XY_STEPS
    scale = 2 ** (keys["scale"] / SCALE_STEPS - _SCALE_OFFSET)
    arrow = scale * np.exp(1j * keys["angle"] / ANGLE_STEPS)
    return position.astype(np.complex64), arrow.astype(np.complex64)
