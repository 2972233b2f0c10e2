"""Each kind of still that users bring matches its plain copy, by the default method."""

import numpy as np
import pytest
from PIL import Image

import twinprint
from tests.media import examples
from tests.media.examples import flattened, saved, scene, shown

SIZE = 480, 360
PHOTO = scene(0, SIZE)
GREY = np.asarray(Image.fromarray(PHOTO).convert("L"))
LARGE = scene(0, (800, 600))
CUT_OUT = Image.fromarray(examples.cut_out(PHOTO, scene(1, SIZE)))
PALETTE = Image.fromarray(PHOTO).quantize(64)
PALETTE.info["transparency"] = 3
SCAN = Image.fromarray(LARGE).convert("L").point(lambda level: 255 * (level > 128), "1")
LOGO = Image.merge("LA", (Image.new("L", SCAN.size), SCAN.convert("L")))
STRIP = scene(0, (10_000, 200))

# Each makes the file, and has the pixels that a viewer shows.
KINDS = {
    "HEIC, turned": (lambda: examples.heic(PHOTO, 1), PHOTO),
    "broken EXIF": (lambda: saved(PHOTO, "JPEG", exif=b"Exif\0\0II*\0\xff\xff"), PHOTO),
    "transparency": (lambda: saved(CUT_OUT), flattened(CUT_OUT)),
    "grey with alpha": (lambda: saved(CUT_OUT.convert("LA")), flattened(CUT_OUT.convert("LA"))),
    "palette transparency": (lambda: saved(PALETTE), flattened(PALETTE)),
    "black logo": (lambda: saved(LOGO), flattened(LOGO)),
    "16-bit grey PNG": (lambda: examples.deep_png(GREY), GREY),
    "16-bit colour TIFF": (lambda: examples.deep_tiff(PHOTO), PHOTO),
    "1-bit scan": (lambda: saved(SCAN, "TIFF", compression="group4"), flattened(SCAN)),
    "CMYK": (lambda: saved(Image.fromarray(PHOTO).convert("CMYK"), "JPEG"), PHOTO),
    "Display P3": (lambda: examples.in_colour_space(PHOTO, examples.DISPLAY_P3), PHOTO),
    "Adobe RGB": (lambda: examples.in_colour_space(PHOTO, examples.ADOBE_RGB), PHOTO),
    "AVIF": (lambda: saved(PHOTO, "AVIF", speed=10), PHOTO),
    "WebP": (lambda: saved(PHOTO, "WEBP"), PHOTO),
    "progressive JPEG": (lambda: saved(PHOTO, "JPEG", progressive=True), PHOTO),
    "BMP": (lambda: saved(PHOTO, "BMP"), PHOTO),
    "DNG": (lambda: examples.camera_raw(LARGE, LARGE, orientation=6), LARGE),
    "NEF": (lambda: examples.camera_raw(LARGE, LARGE, dng=False), LARGE),
    "phone JPEG": (lambda: examples.pages([PHOTO, scene(1)], "MPO"), PHOTO),
    "strip": (lambda: saved(STRIP, "BMP"), STRIP),
    "icon": (lambda: saved(shown(PHOTO, (16, 16))), shown(PHOTO, (16, 16))),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_the_same_as_its_plain_copy(compare, kind):
    make, pixels = KINDS[kind]
    file, plain = make(), saved(pixels, "JPEG", subsampling=0)
    for match in (compare(file, plain), compare(plain, file)):
        assert match is not None
        assert (match.relation, match.mirrored) == ("same", False)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_regions_are_in_upright_pixels(compare, orientation):
    post = scene(1, (640, 400)).copy()
    post[40:280, 270:590] = shown(PHOTO, (320, 240))
    match = compare(saved(PHOTO), examples.oriented(post, orientation))
    assert not match.mirrored
    corners = [(270, 40), (590, 40), (590, 280), (270, 280)]
    assert np.array(match.region) == pytest.approx(np.array(corners), abs=5)


def test_transparency_matches_its_copy_on_black(compare):
    file, on_black = saved(CUT_OUT), saved(flattened(CUT_OUT, 0), "JPEG")
    assert compare(file, on_black) is not None
    assert compare(on_black, file) is not None


def test_hidden_pixels_match_nothing(compare):
    hiding = np.dstack([PHOTO, np.zeros_like(GREY)])
    hiding[:100, :100] = np.dstack([scene(2, (100, 100)), np.full((100, 100), 255)])
    assert compare(saved(PHOTO), saved(hiding)) is None


def test_any_page_of_a_tiff_matches(compare):
    tiff = examples.pages([scene(1), scene(2), PHOTO])
    assert compare(tiff, saved(PHOTO, "JPEG")).pages == (1, 3)
    assert compare(saved(PHOTO, "JPEG"), tiff).pages == (3, 1)


@pytest.mark.parametrize(
    "levels",
    [np.full((360, 480), 200), np.linspace(0, 255, 480) + np.zeros((360, 1)), GREY // 100],
    ids=["solid", "gradient", "nearly black"],
)
def test_a_blank_picture_matches_only_its_own_bytes(shared_pool, levels):
    png, bmp = (saved(levels.astype(np.uint8), format) for format in ("PNG", "BMP"))
    other, itself = (twinprint.compare_result(png, query, pool=shared_pool) for query in (bmp, png))
    assert other.matches == ()
    assert "too little detail" in other.warnings[0]
    assert itself.matches[0].relation == "same"


@pytest.mark.parametrize(
    "name",
    [
        "adobe-rgb.jpg",
        "cmyk.jpg",
        "cmyk-no-profile.jpg",
        "fox.avif",
        "iphone.heic",
        "multipage.tif",
    ],
)
def test_a_real_file_matches_a_small_jpeg_of_it(compare, corpus, name):
    path = corpus / "formats" / name
    image = Image.fromarray(shown(path))
    image.thumbnail((400, 400))
    assert compare(path, saved(image, "JPEG", quality=80)) is not None


def test_a_real_cmyk_photo_matches_itself_without_its_profile(compare, corpus):
    assert compare(corpus / "formats/cmyk.jpg", corpus / "formats/cmyk-no-profile.jpg") is not None
