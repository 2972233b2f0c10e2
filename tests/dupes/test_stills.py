import numpy as np
import pytest
from PIL import Image

from benchmarks import dupes_material as material
from tests import samples
from tests.dupes.library import names, photo, put, taken
from tests.media.examples import camera_raw
from twinprint.dupes import find_duplicates


@pytest.fixture
def original(lib):
    return Image.open(put(lib / "original.jpg", photo(), quality=85)).convert("RGB")


@pytest.mark.parametrize("kind", material.COPIES)
def test_a_copy_is_grouped_behind_its_original(find, lib, original, kind):
    put(lib / kind, material.COPIES[kind](original, np.random.default_rng(1)))
    assert names(find()) == [["original.jpg", kind]]


@pytest.mark.parametrize("quality", [40, 80, 88, 100])
def test_saving_again_at_any_quality_makes_the_lesser_copy(find, lib, original, quality):
    put(lib / "again.jpg", original, quality=quality)
    [group] = find().groups
    assert [member.reason for member in group.members] == ["least encoded", "encoded again"]
    assert group.best.name.endswith("original.jpg")


def test_a_jpeg_beats_its_lossless_conversion_but_not_its_lossless_source(find, lib, original):
    put(lib / "converted.png", original)
    assert names(find()) == [["original.jpg", "converted.png"]]
    put(lib / "source.png", photo())
    assert names(find())[0][0] == "source.png"


@pytest.mark.parametrize("turn", Image.Transpose)
def test_turned_and_mirrored_copies_are_the_same(find, lib, turn):
    picture = samples.picture(1)
    put(lib / "a.png", picture)
    put(lib / "b.jpg", picture.transpose(turn), quality=90)
    [group] = find().groups
    assert group.members[1].reason == "encoded again, turned or mirrored"
    assert bool(group.spare) == turn.name.startswith("ROTATE")


@pytest.mark.parametrize("kind", material.NEAR_MISSES)
def test_a_near_miss_is_no_duplicate(find, lib, original, kind):
    put(lib / "other.jpg", material.NEAR_MISSES[kind](original, np.random.default_rng(1)))
    assert names(find()) == []


def test_a_small_change_in_a_large_photo_is_seen(find, lib):
    large = samples.picture(2, (3000, 2000))
    put(lib / "a.jpg", large, quality=90)
    put(lib / "small.jpg", large.resize((1500, 1000)))
    mouth = 1400, 900, 1424, 908
    large.paste(large.crop(mouth).point(lambda level: level - 35), mouth)
    put(lib / "b.jpg", large, quality=90)
    assert names(find()) == [["a.jpg", "small.jpg"]]


def test_pages_that_differ_in_one_digit_are_told_apart(find, lib):
    put(lib / "138.png", material.text_page(1, 138))
    put(lib / "188.png", material.text_page(1, 188))
    put(lib / "188.jpg", material.text_page(1, 188))
    assert names(find()) == [["188.png", "188.jpg"]]


def test_two_exposures_are_told_apart_by_their_grain(find, lib):
    for seed in 1, 2:
        put(
            lib / f"{seed}.jpg", material.exposure(photo(), np.random.default_rng(seed)), quality=92
        )
    assert names(find()) == []


@pytest.mark.parametrize(
    ("fraction", "groups"), [("57", 0), ("120", 1), (None, 1)], ids=["burst", "padded", "dropped"]
)
def test_the_cameras_clock_tells_shots_apart(find, lib, fraction, groups):
    put(lib / "a.jpg", photo(), quality=90, exif=taken("2024:05:01 10:00:00", "12"))
    put(lib / "b.jpg", photo(), quality=70, exif=taken("2024:05:01 10:00:00", fraction))
    assert len(find().groups) == groups


def test_metadata_decides_between_equals_and_is_never_given_up(find, lib):
    put(lib / "bare.jpg", photo())
    put(lib / "dated.jpg", photo(), exif=taken("2024:05:01 10:00:00"))
    assert names(find()) == [["dated.jpg", "bare.jpg"]]
    put(lib / "finer.png", photo())
    [group] = find().groups
    assert group.best.name.endswith("finer.png")
    assert [file.name for file in group.spare] == [str(lib / "bare.jpg")]


def test_blank_files_group_only_by_equal_bytes(find, lib):
    for name, size in ("a.png", 200), ("b.png", 200), ("c.png", 100):
        put(lib / name, Image.new("RGB", (size, size), "navy"))
    assert names(find()) == [["a.png", "b.png"]]


def test_every_page_counts(find, lib):
    first, second, third = map(samples.picture, range(3))
    for name, last, compression in (
        ("a", second, None),
        ("b", second, "tiff_lzw"),
        ("c", third, None),
    ):
        put(
            lib / f"{name}.tif", first, save_all=True, append_images=[last], compression=compression
        )
    put(lib / "first.png", first)
    assert names(find()) == [["a.tif", "b.tif"]]


def test_transparency_is_compared_and_kept(find, lib):
    logo = Image.new("RGBA", (300, 300))
    logo.paste(samples.picture(3), (30, 20))
    put(lib / "logo.png", logo)
    put(lib / "flat.png", Image.alpha_composite(Image.new("RGBA", logo.size, "white"), logo))
    assert names(find()) == [["logo.png", "flat.png"]]
    (lib / "flat.png").unlink()
    logo.paste("white", (30, 240, 270, 270))
    put(lib / "with a white bar.png", logo)
    assert names(find()) == []


def test_a_raw_file_is_never_the_spare_copy(find, lib):
    large = samples.picture(4, (1400, 1050))
    preview = np.asarray(large.resize((700, 525)))
    put(lib / "shot.dng", camera_raw(preview, np.asarray(samples.picture(5))))
    put(lib / "shot.jpg", large, quality=95)
    put(lib / "web.jpg", large.resize((400, 300)))
    [group] = find().groups
    assert group.best.name.endswith("shot.dng")
    assert [file.name for file in group.spare] == [str(lib / "web.jpg")]


def test_the_corpus_look_alikes_form_no_group(pool, corpus):
    assert names(find_duplicates(corpus / "lookalikes", pool=pool)) == []
