import numpy as np
import pytest
from PIL import Image

from tests.media.examples import saved, scene
from twinprint.media import open_media
from twinprint.media.memory import ArrayPicture
from twinprint.methods.pdq.hashing import MIRRORED, pdq

SIZES = [(64, 64), (5, 9), (129, 40), (320, 240), (257, 515)]


def distance(a, b):
    return int(np.bitwise_count(a ^ b).sum())


def as_described(pixels):
    """Each step as Meta describes it, with no shortcut."""
    luma = pixels @ [0.299, 0.587, 0.114]
    for _ in range(4):
        window = (len(luma) + 127) // 128
        ahead = (window + 2) // 2
        boxes = (luma[max(0, n + ahead - window) : n + ahead] for n in range(len(luma)))
        luma = np.array([box.mean(axis=0) for box in boxes]).T
    rows, columns = ([int((n + 0.5) * side / 64) for n in range(64)] for side in luma.shape)
    grid = luma[np.ix_(rows, columns)]
    steps = [*(grid[1:] - grid[:-1]).ravel(), *(grid[:, 1:] - grid[:, :-1]).ravel()]
    quality = min(100, sum(abs(int(step * 100 / 255)) for step in steps) // 90)
    waves = [np.cos(np.pi / 128 * k * (2 * np.arange(64) + 1)) for k in range(1, 17)]
    spectrum = [down @ grid @ across for down in waves for across in waves]
    median = sorted(spectrum)[127]
    number = sum(1 << n for n, value in enumerate(spectrum) if value > median)
    return np.frombuffer(number.to_bytes(32), np.uint8), quality


@pytest.mark.parametrize("size", SIZES)
def test_the_hash_is_as_described(size):
    pixels = scene(1, size) // 8
    bits, quality = pdq(ArrayPicture(pixels))
    expected, expected_quality = as_described(pixels)
    assert (distance(bits[0], expected), quality) == (0, expected_quality)


@pytest.mark.parametrize("size", [*SIZES, (4, 90), (2100, 1300), (20_000, 70)])
def test_pdqhash_agrees(size):
    pdqhash = pytest.importorskip("pdqhash")
    pixels = scene(2, size) // 4
    bits, quality = pdq(ArrayPicture(pixels))
    expected, expected_quality = pdqhash.compute(pixels)
    assert distance(bits[0], np.packbits(expected)) <= (4 if max(size) > 2047 else 0)
    assert abs(quality - expected_quality) <= 1


def test_pdqhash_agrees_on_real_photos(corpus):
    pdqhash = pytest.importorskip("pdqhash")
    for path in sorted((corpus / "photos").glob("*.jpg"))[::40]:
        with open_media(path) as still, Image.open(path) as image:
            bits, quality = pdq(next(still.pages()))
            expected, expected_quality = pdqhash.compute(np.asarray(image.convert("RGB")))
        assert distance(bits[0], np.packbits(expected)) <= 2
        assert abs(quality - expected_quality) <= 1


def test_the_eight_orientations_are_the_hashes_of_the_turned_pictures():
    hashes, _ = pdq(ArrayPicture(scene()), turned=True)
    assert distance(hashes[0], pdq(ArrayPicture(scene()))[0][0]) == 0
    for mirrored in (False, True):
        for turns in range(4):
            pixels = np.rot90(scene()[:, ::-1] if mirrored else scene(), turns)
            bits = pdq(ArrayPicture(pixels))[0][0]
            (place,) = [n for n in range(8) if distance(hashes[n], bits) == 0]
            assert MIRRORED[place] == mirrored


def test_a_large_jpeg_read_at_a_reduced_size_keeps_its_hash():
    pixels = scene(3, (2301, 1203))
    with open_media(saved(pixels, "JPEG")) as still:
        assert distance(pdq(next(still.pages()))[0][0], as_described(pixels)[0]) <= 2
