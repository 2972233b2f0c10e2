"""A degraded copy must not be best, though its name and age speak for it."""

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageFilter, ImageOps

from benchmarks import dupes_material as material
from benchmarks.sameness import line_art
from tests import samples
from tests.dupes.library import names, photo, put


def through_jpeg(image, quality):
    return material.decoded(material.encoded(image, quality=quality))


def noised(image):
    return material.exposure(image, np.random.default_rng(1))


def subsampled(image):
    luma, *chroma = image.convert("YCbCr").split()
    halves = (plane.reduce(2).resize(image.size) for plane in chroma)
    return Image.merge("YCbCr", (luma, *halves)).convert("RGB")


def unchanged(image):
    return image


ORIGINALS = {
    "png": {},
    "jpg": {"quality": 92},
    "webp": {"quality": 95},
    "avif": {"quality": 92, "speed": 10},
}
PROVED = {
    "q40.jpg": (unchanged, {"quality": 40}),
    "q40.webp": (unchanged, {"quality": 40}),
    "q40.avif": (unchanged, {"quality": 40, "speed": 10}),
    "from q30.png": (lambda i: through_jpeg(i, 30), {}),
    "from q30.jpg": (lambda i: through_jpeg(i, 30), {"quality": 98}),
    "smaller.png": (lambda i: i.resize((200, 200)), {}),
    "enlarged.png": (lambda i: i.resize((400, 400)), {}),
    "enlarged in blocks.png": (lambda i: i.resize((400, 400), Image.NEAREST), {}),
}
DOUBTFUL = {
    "q30.tif": (unchanged, {"compression": "jpeg", "quality": 30}),
    "blurred.png": (lambda i: i.filter(ImageFilter.GaussianBlur(0.8)), {}),
    "sharpened.png": (lambda i: i.filter(ImageFilter.UnsharpMask(1, 70, 0)), {}),
    "noised.bmp": (noised, {}),
    "posterised.png": (lambda i: ImageOps.posterize(i, 6).point(lambda level: level + 2), {}),
    "subsampled.png": (subsampled, {}),
}


def small_photo():
    return photo().resize((256, 256), Image.LANCZOS)


def spare(found):
    return [len(group.spare) for group in found.groups]


@pytest.mark.parametrize("form", ORIGINALS)
@pytest.mark.parametrize("kind", PROVED | DOUBTFUL)
def test_a_degraded_copy_is_not_best(find, lib, form, kind):
    edit, options = (PROVED | DOUBTFUL)[kind]
    data = material.encoded(
        small_photo(), Image.registered_extensions()[f".{form}"], **ORIGINALS[form]
    )
    put(lib / kind, edit(material.decoded(data)), **options)
    put(lib / f"original (1).{form}", data)
    found = find()
    assert names(found) == [[f"original (1).{form}", kind]]
    assert kind in DOUBTFUL or spare(found) == [1]


@pytest.mark.parametrize(("finer", "coarser"), [(95, 85), (90, 60), (80, 60)])
def test_of_two_exports_the_coarser_is_spare(find, lib, finer, coarser):
    put(lib / "a.jpg", small_photo(), quality=coarser)
    put(lib / "b (1).jpg", small_photo(), quality=finer)
    found = find()
    assert (names(found), spare(found)) == ([["b (1).jpg", "a.jpg"]], [1])


def test_a_heic_beats_its_coarse_jpeg_in_any_colour_space(find, lib):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    lib.mkdir()
    pillow_heif.from_pillow(small_photo()).save(lib / "a (1).heic", quality=80, icc_profile=swapped)
    pixels = pillow_heif.open_heif(lib / "a (1).heic").to_pillow()
    put(lib / "a.jpg", pixels, quality=30, icc_profile=swapped)
    found = find()
    assert (names(found), spare(found)) == ([["a (1).heic", "a.jpg"]], [1])


def test_both_stay_if_one_is_blurred_or_the_other_sharpened(find, lib):
    put(lib / "a.png", small_photo())
    put(lib / "b.png", small_photo().filter(ImageFilter.GaussianBlur(0.6)))
    [group] = find().groups
    assert "cannot be told" in group.members[1].keep


def test_a_clean_smaller_copy_stays_beside_a_ruined_larger_one(find, lib):
    put(lib / "ruined.jpg", photo(), quality=15)
    put(lib / "clean.png", photo().resize((360, 360), Image.LANCZOS))
    assert spare(find()) == [0]


def test_the_detail_of_every_page_counts(find, lib):
    first, second = small_photo(), samples.picture(1)
    put(lib / "a.tif", through_jpeg(first, 50), save_all=True, append_images=[second])
    put(lib / "b.tif", first, save_all=True, append_images=[through_jpeg(second, 50)])
    assert spare(find()) == [0]


@pytest.mark.parametrize(
    ("draw", "name", "scale", "resizer"),
    [
        (lambda: material.text_page(1, 138), "small.jpg", 0.4, Image.LANCZOS),
        (lambda: line_art(1), "small.png", 0.6, Image.BOX),
    ],
    ids=["text", "line art"],
)
def test_a_resized_drawing_is_spare(find, lib, draw, name, scale, resizer):
    drawing = draw()
    put(lib / "original.png", drawing)
    put(lib / name, drawing.resize([round(scale * side) for side in drawing.size], resizer))
    found = find()
    assert (names(found), spare(found)) == ([["original.png", name]], [1])


def test_an_arrow_and_its_mirror_image_both_stay(find, lib):
    arrow = Image.new("RGBA", (128, 128))
    ImageDraw.Draw(arrow).polygon([(20, 20), (110, 63), (110, 64), (20, 107), (50, 64)], "navy")
    put(lib / "next.png", arrow)
    put(lib / "previous.png", ImageOps.mirror(arrow))
    [group] = find().groups
    assert "mirror" in group.members[1].keep


def deep(image, bits):
    """As many bits of real data, in an array of 16."""
    levels = cv2.GaussianBlur(np.asarray(image, np.float32), (3, 3), 0.5)
    return np.rint(levels * (2**bits - 1) / 255).astype(np.uint16)


def put_deep(path, values):
    put(path, cv2.imencode(path.suffix, values)[1].tobytes())


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("bits", [10, 12])
def test_deep_pictures_are_compared_at_their_own_range(find, lib, suffix, mode, bits):
    picture = samples.picture(1).convert(mode)
    changed = picture.copy()
    changed.paste(picture.crop((90, 90, 110, 110)).point(lambda level: level - 40), (90, 90))
    put_deep(lib / "a.png", deep(picture, bits))
    put_deep(lib / "b.tif", deep(picture, bits))
    put_deep(lib / f"changed{suffix}", deep(changed, bits))
    put_deep(lib / f"unrelated{suffix}", deep(samples.picture(2).convert(mode), bits))
    found = find()
    assert (names(found), spare(found)) == ([["a.png", "b.tif"]], [1])


def test_sixteen_bits_in_name_only_are_not_best(find, lib):
    values = deep(small_photo(), 16)
    put_deep(lib / "a.png", (values >> 8) * 257)
    put_deep(lib / "original (1).png", values)
    assert names(find()) == [["original (1).png", "a.png"]]


def test_unrelated_dark_photos_form_no_group(find, lib):
    for seed in range(4):
        put(lib / f"{seed}.png", samples.picture(seed).point(lambda level: level // 16))
    assert names(find()) == []
