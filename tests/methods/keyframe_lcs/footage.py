"""Generated pictures and clips, at ten frames a second."""

import cv2
import numpy as np


def scene(seed, width=64, height=64):
    """A grey picture with both large shapes and fine detail."""
    rng = np.random.default_rng(seed)
    coarse, fine = (
        cv2.resize(rng.normal(size=(height // cell, width // cell)), (width, height))
        for cell in (12, 2)
    )
    return np.clip(128 + 55 * coarse + 12 * fine, 0, 255).astype(np.uint8)


def pan(seed, count):
    """A camera that drifts across a scene, so that about one frame in three is a keyframe."""
    wide = scene(seed, 4 * (64 + count), 4 * 64)
    wide = cv2.resize(wide[:64, : 64 + count], None, fx=4, fy=4)
    return [cv2.resize(wide[:, 2 * n : 2 * n + 256], (64, 64)) for n in range(count)]


def black(count):
    return [np.zeros((64, 64), np.uint8)] * count
