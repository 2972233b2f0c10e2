import numpy as np
import pytest
from PIL import Image, ImageEnhance

from benchmarks import dupes_material as material
from benchmarks.sameness import RESIZERS, copy_of, grid_chart, invoice, line_art, thumbnail
from tests import samples
from tests.dupes.library import photo
from twinprint.sameness import RESIZED, changes_between

PICTURES = {
    "photo": photo,
    "page": lambda: material.text_page(1, 138).crop((0, 0, 850, 400)),
    "line art": lambda: line_art(1),
    "grid chart": lambda: grid_chart(1),
}


def changes(first, second, limits=None):
    return changes_between(np.asarray(first), np.asarray(second), limits)


@pytest.mark.parametrize("kind", PICTURES)
def test_any_resizer_leaves_the_same_picture(kind):
    picture = PICTURES[kind]()
    copies = {name: copy_of(picture, 0.6, name, 80) for name in RESIZERS}
    assert [name for name, copy in copies.items() if not changes(picture, copy).same] == []


@pytest.mark.parametrize("kind", PICTURES)
@pytest.mark.parametrize(("side", "step"), [(256, 10), (700, 30)])
def test_a_thumbnail_is_the_same_as_a_resized_copy(kind, side, step):
    picture = PICTURES[kind]()
    stored = thumbnail(picture, side, step)
    for scale, resizer, quality in (0.4, "bicubic", 75), (0.6, "box", None), (0.75, "lanczos", 90):
        assert changes(stored, copy_of(picture, scale, resizer, quality), RESIZED).same


@pytest.mark.parametrize(("scale", "resizer"), [(1, "box"), (0.7, "nearest"), (0.5, "lanczos")])
def test_one_changed_digit_is_found_where_it_is(scale, resizer):
    page, other = invoice(1, 1350), invoice(1, 1850)
    y, x, _ = np.argwhere(np.asarray(page) != np.asarray(other)).mean(0) / (*page.size[::-1], 1)
    found = changes(page, copy_of(other, scale, resizer, 85))
    [(left, top, right, bottom)] = found.spots
    assert left < x < right < left + 0.05
    assert top < y < bottom < top + 0.05
    assert not (found.tone or found.colour)


def test_a_thumbnail_shows_one_changed_digit():
    assert changes(thumbnail(invoice(1, 1350), 700, 20), invoice(1, 1850), RESIZED).spots


def test_a_change_all_over_is_no_spot_and_hides_none():
    darker = ImageEnhance.Brightness(photo()).enhance(0.8)
    assert changes(photo(), darker).tone
    assert not changes(photo(), darker).spots
    grey = photo().convert("L").convert("RGB")
    assert changes(photo(), grey).colour
    assert not changes(photo(), grey).tone
    darker.paste("white", (300, 20, 320, 40))
    assert len(changes(photo(), darker).spots) == 1


def test_dark_pictures_are_compared_at_their_own_range():
    first, second = (samples.picture(seed).convert("L").convert("RGB") for seed in (1, 2))
    first, second = (picture.point(lambda level: level // 32) for picture in (first, second))
    assert changes(first, second, RESIZED).spots
    assert changes(first, first.resize((180, 135))).same


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (16, 16), (2000, 3)])
def test_any_shape_can_be_compared(size):
    picture = photo().resize(size)
    assert changes(picture, picture).same
    assert changes(picture, picture.resize((2 * size[0], 2 * size[1]), Image.NEAREST)).same
    assert not changes(picture, Image.new("RGB", (5, 5), "blue")).same
