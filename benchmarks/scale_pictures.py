"""Distinct pictures by the hundred thousand: frames of video, drawings and compositions."""

from itertools import islice

import av
import cv2
import numpy as np

from training.material import read, training_files
from training.templates import TEMPLATES, Content

_SIZES = (256, 192), (192, 256), (270, 180), (288, 162)
_DRAWN = 25
"""One picture in so many is a page, an app's screen, a packshot or a watermarked composition."""


def frames(corpus):
    """The tenth frame of each clip."""
    for path in sorted((corpus / "clips").iterdir()):
        with av.open(path) as video:
            *_, frame = islice(video.decode(video=0), 10)
            yield frame.to_ndarray(format="rgb24")


def _bent(source, size, rng):
    """A part of `source`, turned and bent so far that its keypoints are new ones."""
    height, width = source.shape[:2]
    grid = np.stack(np.meshgrid(*(np.linspace(-1, 1, 6) * side / max(size) for side in size)), 2)
    angle = rng.normal(0, 0.3)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    grid = (grid + rng.normal(0, 0.07, grid.shape)) @ turn * rng.uniform(0.25, 0.6, 2)
    grid[..., 0] *= rng.choice([-1, 1])
    grid = grid * max(width, height) + rng.uniform(0.3, 0.7, 2) * (width, height)
    where = cv2.resize(grid.astype(np.float32), size)
    return cv2.remap(source, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def composed(sources, rng):
    """Two bent pictures that fade into each other."""
    size = _SIZES[rng.integers(len(_SIZES))]
    first, second = (_bent(sources[n], size, rng) for n in rng.integers(len(sources), size=2))
    share = cv2.resize(rng.random((4, 4), np.float32), size)
    return cv2.blendLinear(first, second, share, 1 - share)


def make_pictures(corpus, folder, count):
    """The paths of `count` JPEG files, made where they are missing.

    Only photos of the training share go into them, and no query is a copy of one of those.
    """
    paths = [folder / f"{number // 1000:03}" / f"{number:06}.jpg" for number in range(count)]
    if paths[-1].exists():
        return paths
    stills = list(frames(corpus))
    sources = [*map(read, training_files(corpus / "photos")), *stills]
    for number, path in enumerate(paths):
        rng = np.random.default_rng(number)
        if number % _DRAWN == 0:
            design = np.random.default_rng(rng.integers(count // _DRAWN // 10 + 1))
            draw = TEMPLATES[design.integers(len(TEMPLATES))]
            pixels = draw(design, Content(number), lambda rng: composed(sources, rng))
        elif number % 100 == 1 and stills:
            pixels = stills.pop()
        else:
            pixels = composed(sources, rng)
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(path, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])
    return paths
