"""Files that viewers show, and that Pillow alone refuses or misreads."""

import io
import struct
import zlib

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.media import examples, films
from tests.media.examples import difference, flattened, saved, scene, shown
from twinprint.errors import MediaError

PHOTO = scene(0, (64, 48))
PLANES = list(PHOTO.transpose(2, 0, 1))
SELECTION = examples.cut_out(PHOTO, PHOTO)[..., 3]


@pytest.mark.parametrize("size", [None, (8, 6)])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("trailer", [b"", b"\0\0\1\2Panorama_Shot_Info\xff\xda\0\x08abcdefghSEFT"])
def test_a_jpeg_needs_no_end_marker_but_every_row(trailer, mode, size):
    data = saved(Image.fromarray(PHOTO).convert(mode), "JPEG")
    assert np.array_equal(shown(data[:-2] + trailer, size), shown(data, size))
    with pytest.raises(MediaError, match="ends too early"):
        shown(data[:-200], size)


@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after them"])
@pytest.mark.parametrize(
    ("chunk", "damage"),
    [
        (b"zTXtnote\0\0" + zlib.compress(bytes(2 << 20)), 0),
        (b"iCCPpress\0\0" + zlib.compress(bytes(2 << 20)), 0),
        (b"tEXtnote\0text", 1),
        (b"prVtdata", 1),
    ],
    ids=["large text", "large profile", "checksum", "private"],
)
def test_a_png_loses_only_its_faulty_metadata(chunk, damage, place):
    data = examples.oriented(PHOTO, 6, "PNG")
    whole = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk) ^ damage)
    )
    assert np.array_equal(shown(data[:place] + whole + data[place:]), PHOTO)


def psd(planes, *, bits=8, packed=False, grey=False, layers=0):
    samples = [(plane * np.uint16(257)).astype(">u2") if bits == 16 else plane for plane in planes]
    rows = [row.tobytes() for plane in samples for row in plane]
    if packed:
        rows = [bytes([len(row) - 1]) + row for row in rows]
        rows = [struct.pack(">H", len(row)) for row in rows] + rows
    shape = len(planes), *planes[0].shape, bits, 1 if grey else 3
    return struct.pack(">4sH6xHIIHH8xIIhH", b"8BPS", 1, *shape, 6, 2, layers, packed) + b"".join(
        rows
    )


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("bits", [8, 16])
def test_a_photoshop_file_shows_its_composite(bits, packed):
    plain = psd(PLANES, bits=bits, packed=packed)
    [frame] = av.CodecContext.create("psd", "r").decode(av.Packet(plain))
    assert difference(frame.to_ndarray(format="rgb24"), PHOTO) < 1
    for selections in range(3):
        data = psd(PLANES + [SELECTION] * selections, bits=bits, packed=packed)
        assert np.array_equal(shown(data), PHOTO)
    grey = psd([PLANES[0], SELECTION], bits=bits, packed=packed, grey=True)
    assert np.array_equal(shown(grey)[..., 0], PLANES[0])
    clear = psd([*PLANES, SELECTION], bits=bits, packed=packed, layers=-1)
    assert np.array_equal(shown(clear), flattened(Image.fromarray(np.dstack([PHOTO, SELECTION]))))


@pytest.mark.parametrize("order", "<>")
def test_a_tiff_in_planes_of_16_bits(order):
    file, planes = io.BytesIO(), np.array(PLANES, np.uint16) << 8
    tifffile.imwrite(file, planes, photometric="rgb", planarconfig="separate", byteorder=order)
    assert np.array_equal(shown(file.getvalue()), PHOTO)


@pytest.mark.parametrize("used", [False, True])
def test_a_bitmaps_alpha_counts_only_if_it_is_used(used):
    masks = 0xFF0000, 0xFF00, 0xFF, 0xFF000000
    head = struct.pack("<2s8xIIiiHHI20x4I68x", b"BM", 138, 124, 64, -48, 1, 32, 3, *masks)
    data = head + np.dstack([PHOTO[..., ::-1], SELECTION * used]).tobytes()
    expected = flattened(Image.fromarray(np.dstack([PHOTO, SELECTION]))) if used else PHOTO
    assert np.array_equal(shown(data), expected)


def test_an_hdr_heic_looks_like_its_sdr_grade():
    stored = films.graded(scene())
    assert difference(stored, scene()) > 12
    assert difference(shown(examples.heic(stored, transfer=18)), scene()) < 7
