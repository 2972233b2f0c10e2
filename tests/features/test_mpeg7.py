import itertools
import json
import math

import numpy as np
import pytest
from PIL import Image

from tests.samples import picture
from twinprint.features.edge_histogram import LEVELS, edge_histogram
from twinprint.features.scalable_colour import LIMITS, OFFSETS, scalable_colour


def plain_bin(red, green, blue):
    top = max(red, green, blue)
    spread = top - min(red, green, blue)
    if top == red:
        n = green - blue if green > blue else 6 * spread + green - blue
    else:
        n = 2 * spread + blue - red if top == green else 4 * spread + red - green
    hue = 255 * n // (6 * spread) if spread else 0
    saturation = 255 * spread // top if top else 0
    return top // 64, saturation // 64, hue // 16


def plain_scalable_colour(rgb):
    pixels = rgb.reshape(-1, 3).tolist()
    cells = np.zeros((4, 4, 16), int)
    for pixel in pixels:
        cells[plain_bin(*pixel)] += 1
    for cell in np.ndindex(cells.shape):
        share = math.floor(2047 * cells[cell] / len(pixels) + 0.49999)
        cells[cell] = min(15, math.floor(15 * (share / 818.8) ** 0.4 + 0.5))
    steps = [1, 1, 1]
    for axis in (2, 1, 0, 2, 1, 0, 2, 2):
        reach = steps[axis]
        steps[axis] *= 2
        for low in itertools.product(*map(range, (0, 0, 0), cells.shape, steps)):
            high = tuple(at + reach * (n == axis) for n, at in enumerate(low))
            cells[low], cells[high] = cells[low] + cells[high], cells[high] - cells[low]
    bands = cells[::2, ::2, ::4], cells[::2, ::2, 2::4], cells[1::2, ::2, ::2], cells[:, 1::2, ::2]
    return np.clip(np.concatenate(bands, axis=None) - OFFSETS, -LIMITS, LIMITS)


def plain_enlarge(grey):
    height, width = grey.shape
    k = 70 / min(height, width)
    padded = np.pad(grey, (0, 1), "edge").tolist()
    result = np.zeros((int(height * k + 0.5), int(width * k + 0.5)), int)
    for y, x in np.ndindex(result.shape):
        (row, down), (column, across) = divmod(y / k, 1), divmod(x / k, 1)
        upper, lower = (
            line[int(column)] * (1 - across) + line[int(column) + 1] * across
            for line in padded[int(row) : int(row) + 2]
        )
        result[y, x] = math.floor(upper * (1 - down) + lower * down + 0.5)
    return result


def plain_edge_histogram(rgb):
    grey = rgb.astype(int).sum(axis=2) // 3
    if min(grey.shape) < 70:
        grey = plain_enlarge(grey)
    height, width = grey.shape
    half = max(1, math.isqrt(width * height // 1100) // 2)
    edges, blocks = np.zeros((16, 5)), np.zeros(16)
    for y in range(0, height - 2 * half + 1, 2 * half):
        for x in range(0, width - 2 * half + 1, 2 * half):
            tl, tr, bl, br = (
                int(grey[top : top + half, left : left + half].sum()) / half**2
                for top in (y, y + half)
                for left in (x, x + half)
            )
            strengths = [
                abs((tl + bl) - (tr + br)),
                abs((tl + tr) - (bl + br)),
                abs(math.sqrt(2) * (tl - br)),
                abs(math.sqrt(2) * (tr - bl)),
                abs(2 * (tl - tr - bl + br)),
            ]
            region = 4 * (4 * y // height) + 4 * x // width
            blocks[region] += 1
            edges[region, strengths.index(max(strengths))] += max(strengths) >= 11
    shares = edges / np.maximum(blocks, 1)[:, None]
    return [np.abs(LEVELS[kind] - shares[at, kind]).argmin() for at, kind in np.ndindex(16, 5)]


@pytest.mark.parametrize("size", [(1, 1), (16, 16), (69, 90), (131, 77), (300, 231), (200, 9)])
def test_the_fast_descriptors_equal_the_plain_ones(size):
    rgb = np.asarray(picture(sum(size), size))
    assert scalable_colour(rgb).tolist() == plain_scalable_colour(rgb).tolist()
    assert edge_histogram(rgb).tolist() == plain_edge_histogram(rgb)


def test_colours_count_the_same_when_met_again():
    rgb = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    expected = plain_scalable_colour(rgb).tolist()
    assert [scalable_colour(rgb).tolist() for _ in range(2)] == [expected] * 2


@pytest.mark.parametrize(
    ("colour", "start"),
    [
        ((255, 0, 0), [-202, 71, 42, 69, 8, 14, 22, 29]),
        ((128, 128, 128), [-202, 56, 12, 54, 8, 14, 22, 29]),
    ],
)
def test_solid_pictures(colour, start):
    rgb = np.full((80, 80, 3), colour, np.uint8)
    assert scalable_colour(rgb)[:8].tolist() == start
    assert edge_histogram(rgb).tolist() == [0] * 80


@pytest.mark.parametrize("name", ["hues.png", "stripes.png", "shapes.png"])
def test_all_208_values_equal_those_of_mpeg7fex(corpus, name):
    vectors = corpus.parent / "vectors"
    if not vectors.is_dir():
        pytest.skip("there is no folder of reference vectors beside the corpus")
    expected = json.loads((vectors / "expected.json").read_bytes())["pictures"][name]
    rgb = np.asarray(Image.open(vectors / name).convert("RGB"))
    assert scalable_colour(rgb).tolist() == expected["scalable_color"]
    assert edge_histogram(rgb).tolist() == expected["edge_histogram"]
