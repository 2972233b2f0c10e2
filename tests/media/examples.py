"""Small pictures, and files of the kinds that users bring, made from them."""

import io
import struct
from functools import cache

import av
import cv2
import numpy as np
from PIL import ExifTags, Image

from twinprint.media import open_media

# The D50 XYZ of each space's red, green and blue, as its published profile gives them.
SRGB = [[0.4361, 0.2225, 0.0139], [0.3851, 0.7169, 0.0971], [0.1431, 0.0606, 0.7141]]
DISPLAY_P3 = [[0.5151, 0.2412, -0.0011], [0.2920, 0.6922, 0.0419], [0.1571, 0.0666, 0.7841]]
ADOBE_RGB = [[0.6097, 0.3111, 0.0195], [0.2053, 0.6257, 0.0609], [0.1492, 0.0632, 0.7446]]
# What a camera does to the upright picture, for each EXIF orientation.
_STORED = {
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


@cache
def scene(seed=0, size=(320, 240)):
    """Soft colours under many shapes: detail at every scale, and no symmetry."""
    rng = np.random.default_rng(seed)
    pixels = cv2.resize(
        rng.integers(30, 226, (5, 6, 3), np.uint8), size, None, 0, 0, cv2.INTER_CUBIC
    )
    for reach in np.geomspace(0.2, 0.02, 150) * np.sqrt(size[0] * size[1]):
        corners = rng.uniform(0, size) + rng.uniform(-reach, reach, (4, 2))
        cv2.fillPoly(pixels, [corners.astype(np.int32)], rng.integers(10, 246, 3).tolist())
    pixels = cv2.GaussianBlur(pixels, (0, 0), 0.8)
    pixels.flags.writeable = False
    return pixels


def saved(picture, format="PNG", **options):
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    file = io.BytesIO()
    image.save(file, format, **({"quality": 95} if format in ("JPEG", "WEBP") else {}) | options)
    return file.getvalue()


def shown(source, size=None):
    """The first page as twinprint reads it."""
    with open_media(source) as media:
        assert media.kind == "image"
        return next(media.pages()).rgb(size)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def oriented(pixels, orientation, format="JPEG"):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return saved(np.ascontiguousarray(_STORED[orientation](pixels)), format, exif=exif)


def cut_out(pixels, hidden):
    """RGBA: an ellipse of `pixels`, and `hidden` under the transparency around it."""
    height, width = pixels.shape[:2]
    alpha = np.zeros((height, width), np.uint8)
    cv2.ellipse(alpha, ((width / 2, height / 2), (width * 0.9, height * 0.9), 0), 255, -1)
    return np.dstack([np.where(alpha[..., None], pixels, hidden), alpha])


def flattened(image, level=255):
    ground = Image.new("RGBA", image.size, (level, level, level, 255))
    return np.asarray(Image.alpha_composite(ground, image.convert("RGBA")).convert("RGB"))


def in_colour_space(pixels, primaries):
    """A JPEG of sRGB `pixels`, converted to other primaries and tagged with their profile."""
    signal = pixels / 255
    light = np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    light = light @ np.array(SRGB) @ np.linalg.inv(primaries)
    stored = np.round(255 * light.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)
    return saved(stored, "JPEG", icc_profile=_profile(primaries), subsampling=0)


def _profile(primaries):
    """An ICC profile with a matrix and a gamma of 2.2."""

    def xyz(values):
        return struct.pack(">3i", *(round(value * 65536) for value in values))

    white = xyz((0.9642, 1, 0.8249))
    tags = {b"wtpt": b"XYZ \0\0\0\0" + white}
    for channel, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + xyz(primary)
        tags[channel + b"TRC"] = b"curv" + struct.pack(">IIHH", 0, 1, 563, 0)
    table, data, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, value in tags.items():
        table += name + struct.pack(">II", start + len(data), len(value))
        data += value
    head = struct.pack(">I4xI12s12x4s28x", start + len(data), 0x02100000, b"mntrRGB XYZ ", b"acsp")
    return (head + white).ljust(128, b"\0") + table + data


def deep_png(pixels):
    """16 bits to a sample, grey or colour."""
    samples = pixels.astype(np.uint16) * 257
    return cv2.imencode(".png", samples if pixels.ndim == 2 else samples[..., ::-1])[1].tobytes()


def deep_tiff(pixels):
    samples = pixels.astype(np.uint16) * 257
    return cv2.imencode(".tif", samples if pixels.ndim == 2 else samples[..., ::-1])[1].tobytes()


def pages(pictures, format="TIFF", **options):
    first, *rest = map(Image.fromarray, pictures)
    return saved(first, format, save_all=True, append_images=rest, **options)


def heic(pixels, quarter_turns=0, transfer=13):
    """A HEIC that a viewer must turn anticlockwise to show `pixels`."""
    stored = np.ascontiguousarray(np.rot90(pixels, -quarter_turns))
    height, width = stored.shape[:2]
    movie = io.BytesIO()
    with av.open(movie, "w", format="mp4") as container:
        options = {"preset": "ultrafast", "x265-params": "log-level=none:qp=14:pools=none"}
        stream = container.add_stream("libx265", 1, options, width=width, height=height)
        stream.codec_context.color_range = 2
        frame = av.VideoFrame.from_ndarray(stored).reformat(format="yuv420p", dst_color_range=2)
        (packet,) = stream.encode(frame) + stream.encode(None)
        packet.pts = packet.dts = 0
        container.mux(packet)
    movie.seek(0)
    with av.open(movie) as container:
        settings = container.streams.video[0].codec_context.extradata
        data = bytes(next(container.demux()))

    def box(name, *parts):
        return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)

    version_0, head = bytes(4), box(b"ftyp", b"heic\0\0\0\0mif1heic")
    properties = (
        box(b"hvcC", settings),
        box(b"ispe", version_0, struct.pack(">II", width, height)),
        box(b"irot", bytes([quarter_turns])),
        box(b"colr", b"nclx", struct.pack(">3HB", 1 if transfer == 13 else 9, transfer, 6, 0x80)),
    )
    meta = box(
        b"meta",
        version_0,
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", version_0, b"\0\1"),
        box(b"iloc", version_0, struct.pack(">5H2I", 0x4400, 1, 1, 0, 1, len(head) + 8, len(data))),
        box(b"iinf", version_0, b"\0\1", box(b"infe", b"\2\0\0\0\0\1\0\0hvc1\0")),
        box(
            b"iprp",
            box(b"ipco", *properties),
            box(b"ipma", version_0, struct.pack(">IH5B", 1, 1, 4, 0x81, 2, 4, 0x83)),
        ),
    )
    return head + box(b"mdat", data) + meta


def camera_raw(preview, sensor, *, orientation=1, dng=True):
    """A TIFF laid out as DNG and NEF are: a thumbnail, then the sensor's data and a JPEG preview.

    The thumbnail shows something else, so that a reader which takes it is caught.
    """
    file = bytearray(b"II*\0\0\0\0\0")

    def append(data):
        file.extend(bytes(len(file) % 2))
        file.extend(data)
        return len(file) - len(data)

    def directory(pixels, data, tags):
        tags |= {256: [pixels.shape[1]], 257: [pixels.shape[0]], 278: [pixels.shape[0]]}
        tags |= {273: [append(data)], 279: [len(data)]}
        fields = b""
        for tag, value in sorted(tags.items()):
            kind = {str: 2, bytes: 1, tuple: 3, list: 4}[type(value)]
            value = value.encode() + b"\0" if kind == 2 else value
            packed = struct.pack(f"<{len(value)}{'BBHI'[kind - 1]}", *value)
            place = packed if len(packed) <= 4 else struct.pack("<I", append(packed))
            fields += struct.pack("<HHI4s", tag, kind, len(value), place)
        return append(struct.pack("<H", len(tags)) + fields + bytes(4))

    sensor = _STORED[orientation](sensor)
    rows, columns = np.indices(sensor.shape[:2])
    mosaic = ((sensor[rows, columns, rows % 2 + columns % 2] / 255) ** 2.2 * 65535).astype("<u2")
    bayer = {254: [0], 258: (16,), 259: (1,), 262: (32803,), 277: (1,), 33421: (2, 2)}
    children = [directory(mosaic, mosaic.tobytes(), bayer | {33422: b"\0\1\1\2"})]
    reduced = {254: [1], 258: (8, 8, 8), 277: (3,)}
    if preview is not None:
        preview = np.ascontiguousarray(_STORED[orientation](preview))
        jpeg = saved(preview, "JPEG")
        children.append(directory(preview, jpeg, reduced | {259: (7,), 262: (6,)}))
    thumbnail = scene(99, (160, 120))
    camera = {271: "NIKON CORPORATION", 272: "NIKON D800", 274: (orientation,), 330: children}
    if dng:
        camera |= {271: "Example", 272: "Camera", 50706: b"\1\4\0\0"}
    first = directory(thumbnail, thumbnail.tobytes(), reduced | {259: (1,), 262: (2,)} | camera)
    file[4:8] = struct.pack("<I", first)
    return bytes(file)
