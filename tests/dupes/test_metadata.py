"""Whatever only a lesser copy holds keeps it, and an ordinary copy holds nothing of the kind."""

import random
import shutil
import struct
import subprocess
import zlib
from io import BytesIO

import pillow_heif
import pytest
from PIL import Image, ImageCms

from tests import samples
from tests.dupes.library import kept, pan, put, tune, video, xmp_packet
from tests.dupes.programs import ffmpeg, needs, readings, tag
from tests.media.examples import saved
from twinprint.dupes import metadata
from twinprint.dupes.profiling import read_profile
from twinprint.media.signatures import still_format

TINY = samples.picture(1).resize((64, 48))
FORMATS = {"jpg": "JPEG", "png": "PNG", "webp": "WEBP", "tif": "TIFF", "gif": "GIF", "avif": "AVIF"}
DATES = "2011:05:06 07:08:09", "2011:05:06 07:08:10"
WORDS = "Low tide", "Löw tide"
WORDED = """
    EXIF:ImageDescription EXIF:UserComment EXIF:XPSubject EXIF:XPAuthor EXIF:SerialNumber
    EXIF:DocumentName GPS:GPSAreaInformation IPTC:Headline IPTC:City IPTC:SpecialInstructions
    XMP:State XMP:Title-de XMP:CreatorCity XMP:RegionName XMP-dwc:TaxonID Comment PNG:Disclaimer
    Photoshop:URL ItemList:Title ItemList:Lyrics ItemList:EncodedBy Keys:Description
    Keys:CameraIdentifier UserData:Author UserData:ClipFileName
"""
DATED = "CreateDate EXIF:ModifyDate XMP:DateCreated QuickTime:CreateDate QuickTime:TrackModifyDate"
TAGS = {
    **dict.fromkeys(WORDED.split(), WORDS),
    **dict.fromkeys(DATED.split(), DATES),
    "EXIF:ISO": (100, 200),
    "EXIF:ExposureCompensation": (0, -0.3),
    "GPS:GPSLatitudeRef": ("N", "S"),
    "GPS:GPSLongitude": (34.50001, 34.50002),
    "GPS:GPSImgDirection": (10, 11),
    "IPTC:DateCreated": ("2011:05:06", "2011:05:07"),
    "XMP:Exposure2012": (0.65, 0.7),
    "XMP:Rating": (0, 5),
    "UserData:GPSCoordinates": ("12.5 34.5", "-12.5 34.5"),
}


def extras(path):
    return set(read_profile(str(path), frozenset())[1][0].extras)


def extras_in(data, tmp_path):
    with put(tmp_path / "file", data).open("rb") as file:
        return set(metadata.of_picture(file, still_format(data)))


def plain(extension):
    if extension == "heic":
        return heic(TINY)
    if extension in FORMATS:
        return saved(TINY, FORMATS[extension])
    return video(
        pan(1, 1)[:3], size=(64, 48), container={"mkv": "matroska"}.get(extension, extension)
    )


def heic(*pictures, **options):
    file, output = pillow_heif.HeifFile(), BytesIO()
    for picture in pictures:
        file.add_from_pillow(picture)
    file.save(output, enc_params={"preset": "ultrafast"}, **options)
    return output.getvalue()


@needs("exiftool")
@pytest.mark.parametrize("extension", [*FORMATS, "heic", "mp4", "mov"])
def test_every_value_that_exiftool_reads_counts(lib, extension):
    bare = put(lib / f"bare.{extension}", plain(extension))
    pairs = {
        name: [put(lib / f"{number}{side}.{extension}", bare.read_bytes()) for side in "ab"]
        for number, name in enumerate(TAGS)
    }
    tag({p: {name: v} for name in TAGS for p, v in zip(pairs[name], TAGS[name], strict=True)})
    read = readings(lib)
    # Not every format has a place for every tag.
    written = {name: (a, b) for name, (a, b) in pairs.items() if read[a] != read[b]}
    assert len(written) >= 8
    for name, pair in written.items():
        first, second = map(extras, pair)
        assert first - second, name
        assert second - first, name
    assert not extras(bare)


CASES = {
    "xmp place": ("place", {}, {"XMP:State": "North Province", "XMP:Country": "Exampleland"}),
    "xmp dates": ("date", {}, {"XMP:DateTimeOriginal": DATES[0], "XMP:CreateDate": DATES[0]}),
    "iptc place": ("place", {}, {"IPTC:City": "Sampleton"}),
    "iptc headline": ("description", {}, {"IPTC:Headline": "Low tide"}),
    "iptc dates": ("date", {}, {"IPTC:DateCreated": "2011:05:06"}),
    "jpeg comment": ("description", {}, {"Comment": "Scanned from album 3"}),
    "xp tags": ("credit, description", {}, {"XPSubject": "Coast survey", "XPAuthor": "An office"}),
    "lightroom": ("edits", {}, {"XMP-crs:Exposure2012": 0.65}),
    "gps sign": ("place", *({"GPSLatitude": 12.5, "GPSLatitudeRef": side} for side in "NS")),
}


@needs("exiftool")
def test_a_picture_stays_for_what_only_it_holds(find, lib):
    assignments = {}
    for seed, (name, (_, best, less)) in enumerate(CASES.items()):
        assignments[put(lib / f"best {name}.jpg", samples.jpeg(seed))] = best
        assignments[put(lib / f"{name}.jpg", samples.copy_of(seed))] = less
    tag(assignments)
    assert kept(find()) == {f"{n}.jpg": f"better in one way: {c[0]}" for n, c in CASES.items()}


def png_with(*kinds_and_bodies):
    data = plain("png")
    for kind, body in zip(kinds_and_bodies[::2], kinds_and_bodies[1::2], strict=True):
        chunk = struct.pack(">I4s", len(body), kind) + body + zlib.crc32(kind + body).to_bytes(4)
        data = data[:-12] + chunk + data[-12:]
    return data


def test_a_drawing_that_can_still_be_edited_is_the_best(find, lib):
    put(lib / "plain.png", plain("png"))
    put(lib / "tagged(1).png", png_with(b"tEXt", b"mxfile\0%3Cmxfile%3E"))
    assert kept(find()) == {"plain.png": None}


def jpeg_with(marker, body, *, late=False):
    data = saved(TINY, "JPEG", progressive=True)
    place = data.rfind(b"\xff\xda") if late else 2
    return data[:place] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + data[place:]


def webp_with(body):
    data = plain("webp") + struct.pack("<4sI", b"PSAI", len(body)) + body
    return data[:4] + struct.pack("<I", len(data) - 8) + data[8:]


def box(kind, body):
    return struct.pack(">I4s", len(body) + 8, kind) + body


def exif_entry(tag, kind, body):
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<HHHI4sI", 1, tag, kind, 4, body, 0)


def two_pages(note):
    second = TINY.copy()
    second.encoderinfo = {"tiffinfo": {285: note.decode()}}
    return saved(TINY, "TIFF", save_all=True, append_images=[second])


HIDING_PLACES = {
    "JPEG segment": lambda v: jpeg_with(0xEB, b"JP" + v),
    "JPEG comment between scans": lambda v: jpeg_with(0xFE, v, late=True),
    "JPEG extended XMP": lambda v: jpeg_with(0xE1, b"http://ns.adobe.com/xmp/extension/\0" + v),
    "JPEG bytes between segments": lambda v: (d := plain("jpg"))[:20] + v + d[20:],
    "Photoshop path": lambda v: jpeg_with(0xED, b"Photoshop 3.0\08BIM\x07\xd0\0\0\0\0\0\4" + v),
    "broken Photoshop block": lambda v: jpeg_with(0xED, b"Photoshop 3.0\0" + v),
    "private EXIF tag": lambda v: jpeg_with(0xE1, exif_entry(0xFDE8, 7, v)),
    "EXIF tag of no known type": lambda v: jpeg_with(0xE1, exif_entry(0x10F, 99, v)),
    "broken EXIF": lambda v: jpeg_with(0xE1, b"Exif\0\0" + v),
    "broken XMP": lambda v: saved(TINY, "JPEG", xmp=b"<a " + v),
    "broken profile": lambda v: saved(TINY, "JPEG", icc_profile=v),
    "PNG chunk": lambda v: png_with(b"prVt", v),
    "PNG compressed text": lambda v: png_with(b"zTXt", b"chara\0\0" + zlib.compress(v)),
    "PNG broken text": lambda v: png_with(b"zTXt", b"Software\0\0" + v),
    "PNG text that the XMP only seems to repeat": lambda v: png_with(
        b"tEXt",
        b"scan:batch\0" + v,
        b"iTXt",
        b"XML:com.adobe.xmp\0\0\0\0\0" + xmp_packet("<dc:a>mine ours</dc:a>"),
    ),
    "WebP chunk": webp_with,
    "GIF extension": lambda v: plain("gif")[:-1] + b"!\xff\x0bSOMEONE_1.0\4" + v + b"\0;",
    "TIFF second page": two_pages,
    "HEIC box": lambda v: plain("heic") + box(b"uuid", bytes(16) + v),
    "HEIC second picture": lambda v: heic(TINY, Image.new("RGB", (64, 48), tuple(v[1:]))),
    "AVIF padding": lambda v: plain("avif") + box(b"free", v),
    "Netpbm comment": lambda v: saved(TINY, "PPM").replace(b"\n", b"\n#" + v + b"\n", 1),
    "JPEG 2000": lambda v: saved(TINY, "JPEG2000", comment=v),
    **{f"{e} trailer": lambda v, e=e: plain(e) + v for e in [*FORMATS, "heic"]},
    "BMP trailer": lambda v: saved(TINY, "BMP") + v,
}


@pytest.mark.parametrize("make", HIDING_PLACES.values(), ids=HIDING_PLACES)
def test_what_is_unknown_or_broken_counts_by_its_bytes(make, tmp_path):
    first, again, second = (extras_in(make(v), tmp_path) for v in (b"mine", b"mine", b"ours"))
    assert first == again
    assert first - second


@pytest.mark.parametrize(
    "data",
    [
        plain("jpg") + bytes(3000),
        jpeg_with(0xFE, b"CREATOR: gd-jpeg v1.0 (using IJG JPEG v62), quality = 90\n"),
        saved(TINY, "JPEG", dpi=(300, 300), restart_marker_blocks=1),
        saved(
            TINY,
            "PNG",
            icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        ),
        saved(TINY, "GIF", save_all=True, append_images=[TINY.rotate(9)], loop=0),
        saved(TINY, "PNG", save_all=True, append_images=[TINY.rotate(9)]),
        saved(TINY.convert("RGBA").rotate(9), "AVIF"),
        saved(TINY, "TIFF", big_tiff=True, compression="tiff_lzw"),
        saved(TINY.convert("1"), "PPM"),
        saved(TINY.convert("P"), "BMP"),
        saved(TINY, "JPEG", xmp=xmp_packet(attributes='dc:format="image/jpeg"')),
    ],
    ids=lambda data: still_format(data),
)
def test_coding_and_padding_are_harmless(data, tmp_path):
    assert not extras_in(data, tmp_path)


def test_the_tiles_transparency_and_thumbnail_of_a_heic_are_harmless(tmp_path):
    picture = samples.picture(1).convert("RGBA").rotate(9)
    picture.info["thumbnails"] = [64]
    assert not extras_in(heic(picture), tmp_path)
    assert not extras_in(heic(samples.picture(1), tile_size=128), tmp_path)


def test_xmp_is_compared_by_meaning(tmp_path):
    def holds(*parts):
        return extras_in(saved(TINY, "JPEG", xmp=xmp_packet(*parts)), tmp_path)

    def array(kind, *items):
        listed = "".join(f"<rdf:li>{item}</rdf:li>" for item in items)
        return holds(f"<dc:list><rdf:{kind}>{listed}</rdf:{kind}></dc:list>")

    def face(name, place):
        return f'<rdf:Description dc:name="{name}" dc:place="{place}"/>'

    assert holds("<dc:source>\n pier\n</dc:source>") == holds("", 'dc:source="pier"') != set()
    assert array("Bag", "b") < array("Bag", "a", "b") == array("Bag", "b", "a")
    assert array("Seq", "a", "b") - array("Seq", "b", "a")
    assert array("Bag", face("A", 1), face("B", 2)) - array("Bag", face("A", 2), face("B", 1))


@pytest.mark.parametrize("extension", [*FORMATS, "heic"])
def test_no_damage_makes_a_reader_fail(extension, tmp_path):
    exif = Image.Exif()
    exif[271] = "Maker"
    options = {"exif": exif.tobytes(), "xmp": xmp_packet("", 'dc:source="pier"')}
    whole = (
        heic(TINY, **options) if extension == "heic" else saved(TINY, FORMATS[extension], **options)
    )
    chance, kinds = random.Random(1), set()
    for _ in range(150):
        data = bytearray(whole[: chance.choice([len(whole), chance.randrange(64, len(whole))])])
        for _ in range(4):
            data[chance.randrange(32, min(len(data), 700))] = chance.choice([0, 1, 8, 255])
        kinds |= {extra.partition(":")[0] for extra in extras_in(bytes(data), tmp_path)}
    assert "metadata that cannot be read" in kinds


@needs("exiftool", "ffmpeg", "mogrify")
def test_an_ordinary_resized_picture_is_spare(find, lib):
    best = put(lib / "best.jpg", samples.picture(1, (480, 360)), quality=95)
    values = {
        "Make": "Maker", "ModifyDate": DATES[0], "DateTimeOriginal": DATES[0], "Copyright": "© A",
        "ExposureTime": "1/250", "GPSLatitude": 51.123456, "GPSLatitudeRef": "S", "Comment": "Hi",
        "UserComment": "Pier", "XMP:Subject": "sea", "XMP:CreateDate": DATES[0],
    }  # fmt: skip
    tag({best: values})
    picture = Image.open(best)
    small = picture.resize((240, 180), Image.Resampling.LANCZOS)
    for extension in "jpg", "png", "webp", "tif", "avif":
        small.save(lib / f"bare.{extension}")
        small.save(lib / f"block.{extension}", exif=picture.info["exif"], xmp=picture.info["xmp"])
        small.save(lib / f"rewritten.{extension}", exif=picture.getexif())
    for extension in "jpg", "png", "webp", "tif":
        source = shutil.copy(best, lib.parent / "magick.jpg")
        subprocess.run(["mogrify", "-path", lib, "-format", extension, "-resize", "50%", source])
    for extension in "jpg", "png":
        ffmpeg("-i", best, "-vf", "scale=240:180", "-q:v", 3, lib / f"ffmpeg.{extension}")
    copies = [path for path in lib.iterdir() if path != best]
    assert len(copies) == 21
    assert kept(find()) == {path.name: None for path in copies}


def subtitles(words, start=0.1):
    return f"1\n00:00:00,{1000 * start:03.0f} --> 00:00:00,900\n{words}\n"


def chapters(title):
    return f";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=10\ntitle={title}\n"


VIDEO_CASES = {
    "title": ("description", lambda n: ["-metadata", f"title=Take {n}"]),
    "copyright": ("credit", lambda n: ["-metadata", "copyright=A notice"] * n),
    "place": ("place", lambda n: ["-metadata", f"location=+12.500{n}+034.5000/"]),
    "date": ("date", lambda n: ["-metadata", f"creation_time=2011-05-06T07:08:0{n}Z"]),
    "track title": ("metadata", lambda n: ["-metadata:s:v", f"handler_name=Camera {n}"]),
    "subtitles": ("subtitles", lambda n: ["-f", "srt", "-i", subtitles(f"Line {n}")]),
    "subtitle times": ("subtitles", lambda n: ["-f", "srt", "-i", subtitles("Line", 0.1 + n / 5)]),
    "chapters": ("chapters", lambda n: ["-f", "ffmetadata", "-i", chapters(f"Part {n}")]),
}


@needs("ffmpeg")
@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_a_video_stays_for_what_only_it_holds(find, lib, tmp_path, extension):
    lib.mkdir()
    codec = "mov_text" if extension == "mp4" else "srt"
    for seed, (name, (_, options)) in enumerate(VIDEO_CASES.items()):
        for less, size in enumerate([None, (96, 72)]):
            source, extra = put(tmp_path / "in.mp4", video(pan(seed, 1), size=size)), options(less)
            if "-i" in extra:
                extra[-1] = put(tmp_path / "text", extra[-1])
            path = lib / f"{name if less else f'best {name}'}.{extension}"
            ffmpeg("-i", source, *extra, "-c:v", "copy", "-c:s", codec, path)
    assert kept(find()) == {
        f"{name}.{extension}": f"better in one way: {kind}"
        for name, (kind, _) in VIDEO_CASES.items()
    }


def with_user_data(value):
    data = plain("mp4")
    for parent in b"moov", b"udta":  # Both end where the file does.
        place = data.rindex(parent) - 4
        length = int.from_bytes(data[place : place + 4]) + 12
        data = data[:place] + length.to_bytes(4) + data[place + 4 :]
    return data + box(b"MINE", value)


@pytest.mark.parametrize(
    "make",
    [
        with_user_data,
        lambda v: plain("mp4") + box(b"uuid", bytes(16) + v),
        lambda v: plain("mp4") + v,
        lambda v: plain("mkv") + v,
        lambda v: plain("avi") + b"IDIT\4\0\0\0" + v,
    ],
    ids=["user data", "box", "MP4 trailer", "Matroska trailer", "AVI chunk"],
)
def test_what_ffmpeg_passes_over_counts(make, lib):
    first, again, second = (extras(put(lib / "a", make(v))) for v in (b"mine", b"mine", b"ours"))
    assert first == again
    assert first - second


@needs("ffmpeg")
@pytest.mark.parametrize("kind", ["an attachment", "a second picture"])
def test_an_attachment_or_cover_counts_by_its_content(lib, kind):
    source, held = put(lib / "in.mkv", plain("mkv")), []
    mime = "mimetype=" + ("text/plain" if kind == "an attachment" else "image/jpeg")
    for seed in 1, 2:
        extra = ["-attach", put(lib / "cover.jpg", samples.jpeg(seed)), "-metadata:s:t", mime]
        ffmpeg("-i", source, *extra, "-c", "copy", lib / "out.mkv")
        held.append(extras(lib / "out.mkv"))
    assert [extra.partition(":")[0] for extra in held[0] - held[1]] == [kind]


@needs("ffmpeg")
def test_an_ordinary_resized_video_holds_nothing_of_its_own(lib):
    best, source = lib / "best.mov", put(lib / "in.mp4", video(pan(1, 1), tune(1, 1)))
    inputs = source, put(lib / "a.srt", subtitles("Line")), put(lib / "a.txt", chapters("Part"))
    tags = (
        "title=Tête",
        "comment=Hi",
        "location=+12.3456-034.5678+010.123/",
        "creation_time=2011-05-06T07:08:09Z",
    )
    ffmpeg(
        *(word for each in inputs for word in ("-i", each)),
        *(word for each in tags for word in ("-metadata", each)),
        *("-timecode", "01:00:00:00", "-c", "copy", "-c:s", "mov_text", best),
    )
    held = extras(best)
    assert {each.partition(":")[0] for each in held} >= {"subtitles", "chapters", "place", "date"}
    for name in "a.mp4", "a.mov", "a.mkv", "a.webm", "a.avi", "a.ts", "all.mp4":
        carried = ["-map_metadata", 0, "-c:s", "mov_text"] * (name == "all.mp4")
        ffmpeg("-i", best, "-vf", "scale=64:48", *carried, lib / name)
        assert extras(lib / name) <= held, name
