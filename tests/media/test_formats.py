"""The rarer formats, and those on which viewers disagree."""

import base64
import io
import struct

import numpy as np
import pyjpegxl
import pytest
import tifffile
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from tests.commands import records
from tests.media.examples import difference, saved, scene, shown
from tests.server.site import serving
from twinprint import Catalogue, LimitError, MediaError
from twinprint.dupes import find_duplicates
from twinprint.media import open_media

PHOTO = scene()
GREY = np.dstack([PHOTO[..., 1]] * 3)
FLOATS = (PHOTO / 255).astype(np.float32)


def tiff(samples, **options):
    options.setdefault("photometric", "rgb" if samples.ndim == 3 else "minisblack")
    tifffile.imwrite(file := io.BytesIO(), samples, **options)
    return file.getvalue()


def packed_tiff(pixels, depth):
    """Written at 16 bits; then the samples are packed in their place, and the tags mended."""
    values = np.rint(pixels / 255 * (2**depth - 1)).astype(np.uint16)
    packed = np.packbits((values[..., None] >> np.arange(depth)[::-1] & 1).astype(np.uint8))
    file = io.BytesIO(tiff(values, rowsperstrip=len(values)))
    with tifffile.TiffFile(file) as written:
        [page] = written.pages
        page.tags["BitsPerSample"].overwrite((depth,) * page.samplesperpixel)
        page.tags["StripByteCounts"].overwrite(len(packed))
        file.seek(page.dataoffsets[0])
        file.write(packed.tobytes())
    return file.getvalue()


def svg(body, about='width="320" height="240"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {about}>{body}</svg>'.encode()


def showing(address):
    return f'<image width="320" height="240" href="{address}"/>'


def inline(content, kind="image/png"):
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def with_gamma(pixels, gamma, *more):
    chunks = PngInfo()
    for chunk in (b"gAMA", round(gamma * 100_000).to_bytes(4)), *more:
        chunks.add(*chunk)
    return saved(pixels, pnginfo=chunks)


def icon(*pictures):
    """Each a picture and the depth that its entry declares."""
    start, directory, data = 6 + 16 * len(pictures), b"", b""
    for picture, depth in pictures:
        png = saved(picture)
        directory += struct.pack(
            "<4B2H2I", *picture.size, 0, 0, 1, depth, len(png), start + len(data)
        )
        data += png
    return struct.pack("<3H", 0, 1, len(pictures)) + directory + data


def cropped_avif(pixels, width, height, x, y, orientation=1):
    """A colour profile of the right length is written, and its box is then made the crop's."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(pixels, "AVIF", quality=95, speed=10, icc_profile=bytes(28), exif=exif)
    clap = b"clap" + struct.pack(">IIIIiIiI", width, 1, height, 1, x, 1, y, 1)
    data = bytearray(data.replace(b"colrprof" + bytes(28), clap))
    first = data.index(b"ipma") + 15
    for place in range(first, first + data[first - 1]):
        data[place] |= 0x80  # A crop must be marked as essential.
    return bytes(data)


_SMALL = Image.fromarray(PHOTO).resize((240, 180))
_LINEAR = np.rint(255 * FLOATS**2.2).astype(np.uint8)
_PADDED = np.pad(PHOTO, ((40, 0), (20, 60), (0, 0)))
_BIG = {"bigtiff": True, "byteorder": ">"}
FORMATS = {
    "a.jxl": (
        pyjpegxl.encode_from_numpy(PHOTO, lossless=True, speed=pyjpegxl.EncoderSpeed.Lightning),
        PHOTO,
    ),
    "a.svg": (b"<?xml version='1.0'?>\n<!-- - -->" + svg(showing(inline(saved(PHOTO)))), PHOTO),
    "10.tif": (packed_tiff(PHOTO[..., 1], 10), GREY),
    "12.tif": (packed_tiff(PHOTO, 12), PHOTO),
    "14.tif": (packed_tiff(PHOTO[..., 1], 14), GREY),
    "float.tif": (tiff(FLOATS, compression="zlib"), PHOTO),
    "half.tif": (tiff(FLOATS.astype(np.float16)), PHOTO),
    "planes.tif": (tiff(FLOATS.transpose(2, 0, 1), planarconfig="separate"), PHOTO),
    "swapped.tif": (tiff(FLOATS[..., 1], byteorder=">", compression="zlib"), GREY),
    "big.tif": (tiff(np.rot90(PHOTO), extratags=[(274, "H", 1, 6)], **_BIG), PHOTO),
    "a.ico": (icon((_SMALL.quantize(4), 4), (_SMALL, 32), (_SMALL.resize((32, 24)), 32)), _SMALL),
    "a.avif": (cropped_avif(_PADDED, 320, 240, -20, 20), PHOTO),
    "turned.avif": (cropped_avif(np.rot90(_PADDED), 240, 320, 20, 20, 6), PHOTO),
    "linear.png": (with_gamma(_LINEAR, 1.0), PHOTO),
}


@pytest.mark.parametrize("name", FORMATS)
def test_it_is_read_as_its_specification_says(name):
    data, expected = FORMATS[name]
    lossy = name.endswith(("avif", "png"))
    assert difference(shown(data), np.asarray(expected)) < (4 if lossy else 0.3)


def test_each_is_found_from_the_command_line_python_and_the_server(tmp_path):
    (folder := tmp_path / "queries").mkdir()
    for name, (data, _) in FORMATS.items():
        (folder / name).write_bytes(data)
    with Catalogue(tmp_path / "catalogue", jobs=1) as catalogue:
        catalogue.add([("colour", PHOTO), ("grey", GREY)])
        wanted = ["grey" if pixels is GREY else "colour" for _, pixels in FORMATS.values()]
        assert [catalogue.find(data)[0].original for data, _ in FORMATS.values()] == wanted
        with serving(catalogue.store.folder, catalogue.pool) as site:
            assert [site.found(data)[0] for data, _ in FORMATS.values()] == wanted
    lines = records(
        "find", *map(folder.joinpath, FORMATS), "--catalogue", tmp_path / "catalogue", "--jobs", 1
    )
    assert [line["matches"][0]["original"] for line in lines] == wanted


def test_dupes_keeps_a_deep_file_a_drawing_and_the_picture_made_from_it(tmp_path):
    for name in ("12.tif", "float.tif", "a.svg", "a.jxl"):
        (folder := tmp_path / name).mkdir()
        (folder / name).write_bytes(FORMATS[name][0])
        (folder / "0.png").write_bytes(saved(PHOTO))
    with Catalogue(jobs=1) as catalogue:
        groups = [find_duplicates(each, catalogue=catalogue).groups for each in tmp_path.iterdir()]
    spare = {file.path.removeprefix(f"{tmp_path}/") for [group] in groups for file in group.spare}
    assert spare <= {"12.tif/0.png", "float.tif/0.png", "a.jxl/0.png"}


@pytest.mark.parametrize("name", ["a.jxl", "a.svg", "12.tif", "big.tif", "half.tif"])
def test_a_cut_off_one_says_so(name):
    with pytest.raises(MediaError, match="cut off"):
        shown(FORMATS[name][0][:9000])


def test_every_page_of_a_big_endian_bigtiff_counts_and_its_size_is_checked_first():
    data = tiff(np.stack([PHOTO, scene(1)]), photometric="rgb", **_BIG)
    with open_media(data) as still:
        assert np.array_equal([page.rgb() for page in still.pages()], [PHOTO, scene(1)])
    with tifffile.TiffFile(file := io.BytesIO(data)) as written:
        written.pages[0].tags["ImageWidth"].overwrite(2_000_000)
    with pytest.raises(LimitError):
        open_media(file.getvalue())


def test_gamma_gives_way_to_srgb_and_the_usual_one_changes_nothing():
    for data in (with_gamma(PHOTO, 1.0, (b"sRGB", b"\0")), with_gamma(PHOTO, 0.45455)):
        assert np.array_equal(shown(data), PHOTO)


def test_a_crop_that_leaves_the_picture_is_ignored():
    assert shown(cropped_avif(PHOTO, 320, 240, 8, 0)).shape == PHOTO.shape


def test_the_fourth_byte_of_a_plain_bmp_is_not_alpha():
    data = bytearray(saved(np.dstack([PHOTO, PHOTO[..., 0]]), "BMP"))
    assert struct.unpack_from("<I10xHI", data, 14) == (40, 32, 0)
    assert np.array_equal(shown(bytes(data)), PHOTO)


@pytest.mark.parametrize(
    ("about", "size"),
    [
        ('width="1in" height="36pt"', (96, 48)),
        ('width="100%" viewBox="0 0 20,10"', (1024, 512)),
        ('height="50" viewBox="0 0 20 10"', (100, 50)),
        ('width="1e6" height="1e6"', (4000, 4000)),
    ],
)
def test_a_drawing_has_its_size_in_css_pixels(about, size):
    with open_media(svg("", about)) as still:
        assert still.size == size


def test_a_drawing_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "a.png").write_bytes(saved(PHOTO))
    by_filter = f'<filter id="f"><feImage href="{path}"/></filter>'
    by_filter += '<rect width="99" height="99" filter="url(#f)"/>'
    nested = showing(inline(svg(showing(path)), "image/svg+xml"))
    for body in (showing(path), showing("a.png"), showing(path.as_uri()), by_filter, nested):
        assert shown(svg(body)).std() == 0
    with open_media(svg(showing(path))) as still:
        assert "never opened" in still.warnings[0]


def test_text_is_drawn_whatever_fonts_the_system_has():
    assert shown(svg('<text y="99" font-size="60" font-family="Unheard Of">Pier</text>')).std() > 9
