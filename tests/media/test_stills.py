import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.media import examples
from tests.media.examples import difference, flattened, saved, scene, shown
from twinprint.errors import LimitError, MediaError, NotMediaError, UsageError
from twinprint.media import fit_area, limits, open_media

PHOTO = scene()
GREY = cv2.cvtColor(PHOTO, cv2.COLOR_RGB2GRAY)
LARGE = scene(0, (800, 600))


def as_rgb(grey):
    return np.dstack([grey] * 3)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(orientation, format):
    pixels = scene(0, (96, 64))
    data = examples.oriented(pixels, orientation, format)
    with open_media(data) as still:
        assert still.size == (96, 64)
    assert difference(shown(data), pixels) < 10
    assert difference(shown(data, (24, 16)), shown(pixels, (24, 16))) < 10


@pytest.mark.parametrize("quarter_turns", range(4))
def test_heic_rotation(quarter_turns):
    assert difference(shown(examples.heic(PHOTO, quarter_turns)), PHOTO) < 4


@pytest.mark.parametrize(
    "exif",
    [
        b"junk",
        b"II*\0\xff\xff\xff\x7f",
        b"II*\0\x08\0\0\0\xff\xff\x12\x01",
        b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x63\0\0\0\0\0\0",
    ],
    ids=["no header", "wild offset", "cut off", "orientation 99"],
)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_is_ignored(exif, format):
    assert difference(shown(saved(PHOTO, format, exif=b"Exif\0\0" + exif)), PHOTO) < 4


@pytest.mark.parametrize("size", [None, (50, 37)])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_hidden_colours_never_count(mode, size):
    first, second = (
        Image.fromarray(examples.cut_out(PHOTO, scene(n))).convert(mode) for n in (1, 2)
    )
    assert np.array_equal(shown(saved(first), size), shown(saved(second), size))
    assert difference(shown(saved(first), size), shown(flattened(first), size)) < 1


@pytest.mark.parametrize("format", ["PNG", "GIF"])
def test_palette_transparency(format):
    image = Image.fromarray(PHOTO).quantize(8)
    data = saved(image, format, transparency=3)
    hidden = np.asarray(image) == 3
    expected = np.where(hidden[..., None], 255, np.asarray(image.convert("RGB")))
    assert hidden.any()
    assert np.array_equal(shown(data), expected)


@pytest.mark.parametrize("ink", [0, 255])
def test_a_logo_of_one_colour_stands_out_from_its_ground(ink):
    shape = np.where(GREY > 128, 255, 0).astype(np.uint8)
    logo = np.dstack([np.full_like(PHOTO, ink), shape])
    assert np.array_equal(shown(saved(logo))[..., 0], shape if ink else 255 - shape)


def test_the_other_ground_exists_only_where_something_is_transparent():
    image = Image.fromarray(examples.cut_out(PHOTO, scene(1)))
    with open_media(saved(image)) as still:
        assert difference(next(still.pages()).other_ground().rgb(), flattened(image, 0)) < 1
    with open_media(saved(Image.fromarray(PHOTO).convert("RGBA"))) as still:
        assert next(still.pages()).other_ground() is None


@pytest.mark.parametrize("write", [examples.deep_png, examples.deep_tiff])
@pytest.mark.parametrize("pixels", [PHOTO, GREY], ids=["colour", "grey"])
def test_16_bits_are_scaled(write, pixels):
    assert np.array_equal(shown(write(pixels)), PHOTO if pixels is PHOTO else as_rgb(GREY))


@pytest.mark.parametrize(("format", "options"), [("PNG", {}), ("TIFF", {"compression": "group4"})])
def test_a_1_bit_scan_is_averaged_into_greys(format, options):
    data = saved(Image.fromarray(GREY).convert("1"), format, **options)
    assert difference(shown(data, (40, 30)), shown(GREY, (40, 30))) < 4


@pytest.mark.parametrize("profile", [None, b"not a profile"])
def test_cmyk_without_a_usable_profile(profile):
    data = saved(Image.fromarray(PHOTO).convert("CMYK"), "JPEG", icc_profile=profile)
    assert difference(shown(data), PHOTO) < 2


@pytest.mark.parametrize("primaries", [examples.DISPLAY_P3, examples.ADOBE_RGB])
def test_wide_gamuts_become_srgb(primaries):
    data = examples.in_colour_space(PHOTO, primaries)
    assert difference(np.asarray(Image.open(io.BytesIO(data))), PHOTO) > 4
    assert difference(shown(data), PHOTO) < 2


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("AVIF", {"speed": 10, "quality": 90}),
        ("WEBP", {}),
        ("JPEG", {"progressive": True}),
        ("BMP", {}),
        ("TIFF", {}),
        ("TIFF", {"compression": "tiff_lzw"}),
        ("JPEG2000", {}),
        ("PPM", {}),
    ],
)
def test_formats(format, options):
    assert difference(shown(saved(PHOTO, format, **options)), PHOTO) < 4


@pytest.mark.parametrize("dng", [True, False], ids=["DNG", "NEF"])
@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_raw_is_read_through_its_preview(orientation, dng):
    data = examples.camera_raw(LARGE, scene(5, (800, 600)), orientation=orientation, dng=dng)
    assert difference(shown(data), LARGE) < 3


def test_raw_without_a_preview_is_developed():
    developed = shown(examples.camera_raw(None, LARGE, orientation=6), (80, 60))
    assert np.corrcoef(developed.ravel(), shown(LARGE, (80, 60)).ravel())[0, 1] > 0.9


@pytest.mark.parametrize("name", ["a.HEIC", "a.PNG", "a.mp4", "a"])
def test_a_file_is_read_by_its_content(tmp_path, name):
    (tmp_path / name).write_bytes(saved(PHOTO, "JPEG"))
    assert difference(shown(tmp_path / name), PHOTO) < 4


def test_every_page_of_a_tiff_counts():
    pictures = [PHOTO, scene(1, (100, 150)), as_rgb(GREY)]
    with open_media(examples.pages([*pictures[:2], GREY])) as still:
        for _ in range(2):
            read = [page.rgb() for page in still.pages()]
            assert all(np.array_equal(*pair) for pair in zip(read, pictures, strict=True))


def test_a_phone_jpeg_with_a_second_picture_is_one_still():
    with open_media(examples.pages([PHOTO, scene(1)], "MPO", quality=95)) as still:
        (page,) = still.pages()
        assert difference(page.rgb(), PHOTO) < 4


@pytest.mark.parametrize(
    ("size", "format"),
    [((1, 1), "JPEG"), ((16, 16), "PNG"), ((16, 16), "ICO"), ((10_000, 200), "JPEG")],
)
def test_extreme_shapes(size, format):
    data = saved(Image.new("RGB", size, (200, 30, 30)), format)
    assert shown(data).shape == (size[1], size[0], 3)
    assert np.abs(shown(data, (64, 64)) - np.array([200, 30, 30])).max() <= 2


@pytest.mark.parametrize("size", [(803, 601), (997, 333), (645, 1001)])
def test_any_size_can_be_asked_for_and_nothing_shifts(size):
    pixels = scene(0, size)
    with open_media(saved(pixels, "JPEG", subsampling=0)) as still:
        page = next(still.pages())
        for wanted in [(64, 64), fit_area(size, 5000), (333, 7), (7, 300), (401, 300), (1, 1)]:
            moved = (np.roll(pixels, shift, (0, 1)) for shift in (0, -1, 1))
            expected = (cv2.resize(each, wanted, interpolation=cv2.INTER_AREA) for each in moved)
            errors = [difference(page.rgb(wanted), each) for each in expected]
            assert errors[0] == min(errors) < 5
            assert page.grey(wanted).shape == wanted[::-1]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_200_megapixel_jpeg_is_never_held_whole(tmp_path):
    # Restart markers let one coded band be repeated, so the test does not hold it either.
    band = saved(scene(0, (20_000, 16)), "JPEG", quality=30, restart_marker_rows=1)
    start = band.index(b"\xff\xda") + 14
    head = band[:start].replace(struct.pack(">2H", 16, 20_000), struct.pack(">2H", 10_000, 20_000))
    bands = b"".join(band[start:-2] + bytes([0xFF, 0xD0 + n % 8]) for n in range(625))
    (tmp_path / "wide.jpg").write_bytes(head + bands[:-1] + b"\xd9")
    script = (
        "import sys; from twinprint.media import open_media\n"
        "page = next(open_media(sys.argv[1]).pages()); page.rgb((400, 200))\n"
        "print(*page.size, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    words = subprocess.check_output([sys.executable, "-c", script, tmp_path / "wide.jpg"]).split()
    width, height, kilobytes = map(int, words)
    assert (width, height) == (20_000, 10_000)
    assert kilobytes < 250_000


@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "HEIC", "DNG"]
)
@pytest.mark.parametrize("share", [0.001, 0.6])
def test_a_cut_off_download_says_so(format, share):
    small = scene(0, (96, 64))
    special = {"HEIC": examples.heic, "DNG": lambda pixels: examples.camera_raw(pixels, pixels)}
    data = special[format](small) if format in special else saved(small, format)
    with pytest.raises(MediaError, match="cut off") as caught:
        shown(data[: max(20, int(len(data) * share))])
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><html><body>404 Not Found</body></html>", "web page"),
        (b"Rar!\x1a\x07\0", "RAR"),
        (b"%PDF-1.7", "PDF"),
        (b"just some words\n" * 500, "no picture or video"),
        (np.random.default_rng(0).bytes(5000), "no picture or video"),
    ],
    ids=["empty", "html", "rar", "pdf", "text", "noise"],
)
def test_what_is_not_media_is_named(data, cause):
    with pytest.raises(NotMediaError, match=cause):
        open_media(data)


def test_a_header_past_the_limit_is_refused_before_decoding():
    png = saved(PHOTO)
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    png = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    jpeg = saved(PHOTO, "JPEG").replace(struct.pack(">2H", 240, 320), b"\xea\x60" * 2, 1)
    for data in (png, jpeg):
        with pytest.raises(LimitError, match=r"60000 × 60000 .* 300 megapixels"):
            open_media(data)


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 3)
    open_media(examples.pages([GREY] * 3)).close()
    with pytest.raises(LimitError, match="pages"):
        open_media(examples.pages([GREY] * 4))


def test_every_kind_of_source_gives_the_same_pixels(tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(examples.oriented(PHOTO, 6, "PNG"))
    with path.open("rb") as file, Image.open(path) as image:
        arrays = PHOTO, PHOTO / 255, PHOTO.astype(np.uint16) * 257
        for source in (path, str(path), path.read_bytes(), file, image, *arrays):
            assert np.array_equal(shown(source), PHOTO)
        assert not file.closed


def test_sources_that_are_no_picture(tmp_path):
    for source, cause in [
        (tmp_path / "missing.jpg", "no such file"),
        (tmp_path, "folder"),
        (np.zeros((3, 50, 50)), "shape"),
        (np.full((50, 50), 200.0), "from 0 to 1"),
        (io.StringIO("text"), "binary"),
    ]:
        with pytest.raises(MediaError, match=cause):
            open_media(source)
    with pytest.raises(UsageError, match="not int"):
        open_media(7)


def test_real_camera_jpegs_look_as_a_viewer_shows_them(corpus):
    for path in sorted((corpus / "large").glob("*.jpg")):
        with Image.open(path) as image:
            image.draft(None, (200, 200))
            expected = ImageOps.exif_transpose(image).resize((90, 90), Image.Resampling.BOX)
        assert difference(shown(path, (90, 90)), np.asarray(expected)) < 8, path.name


def test_a_real_cmyk_profile_is_applied(corpus):
    from PIL import ImageCms

    path = corpus / "formats" / "cmyk.jpg"
    with Image.open(path) as image:
        profile, srgb = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        expected = np.asarray(ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB"))
        assert difference(np.asarray(image.convert("RGB")), expected) > 8
    assert difference(shown(path), expected) < 1


@pytest.mark.parametrize(
    ("name", "size", "count"),
    [
        ("iphone.heic", (3024, 4032), 1),
        ("fox.avif", (1204, 800), 1),
        ("multipage.tif", (2464, 3248), 2),
    ],
)
def test_real_files(corpus, name, size, count):
    with open_media(corpus / "formats" / name) as still:
        assert still.size == size
        assert [page.grey((64, 64)).std() > 15 for page in still.pages()] == [True] * count


def test_a_heic_that_lacks_its_last_tiles_is_cut_off(corpus):
    data = (corpus / "formats" / "iphone.heic").read_bytes()
    with pytest.raises(MediaError, match="ends too early"):
        shown(data[: len(data) // 2])


def test_a_heic_may_have_a_trailer_but_no_data_missing():
    data = examples.heic(PHOTO)
    assert difference(shown(data + b"\xff\xff\xff\xffa phone's trailer"), PHOTO) < 4
    with pytest.raises(MediaError, match="ends too early"):
        shown(data + b"\0\0\1\0mdat and too little")
