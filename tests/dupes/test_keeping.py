"""Deleting every spare copy loses nothing."""

import io
import os
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from tests import samples
from tests.dupes.library import (
    RATE,
    contents,
    kept,
    names,
    pan,
    photo,
    put,
    tune,
    video,
    xmp_packet,
)
from tests.media.examples import saved
from twinprint.dupes import find_duplicates, move_copies

END = b"\xff\xd9"
XMP = "XML:com.adobe.xmp"


def put_older(path, content):
    os.utime(put(path, content), (1e9, 1e9))


def test_of_equal_files_the_one_with_a_sidecar_is_the_best(find, lib):
    put_older(lib / "a.jpg", samples.jpeg(1))
    put(lib / "b.jpg", samples.jpeg(1))
    put(lib / "b.xmp", "edits")
    [group] = find().groups
    assert (Path(group.best.name).name, group.members[0].reason) == ("b.jpg", "sidecars")
    assert len(group.spare) == 1


@pytest.mark.parametrize(
    ("progressive", "damage"),
    [
        (False, lambda data: data[:-12] + END),
        (False, lambda data: data[:-12] + bytes(5000)),
        (True, lambda data: data[:-20] + END),
        (True, lambda data: data[: data.rfind(b"\xff\xda")] + END),
    ],
    ids=["cut and closed", "filled with zeros", "cut in a scan", "cut between scans"],
)
def test_a_cut_jpeg_is_never_the_best(find, lib, progressive, damage):
    picture = photo()
    picture.paste("grey", (0, 368, 400, 400))  # So that the loss is too slight to see.
    picture.paste((131, 128, 128), (384, 384, 392, 392))
    whole = saved(picture, "JPEG", quality=90, progressive=progressive)
    put_older(lib / "cut.jpg", damage(whole))
    put(lib / "whole.jpg", whole)
    [group] = find().groups
    assert names(find()) == [["whole.jpg", "cut.jpg"]]
    assert "damaged" in group.members[1].reason


def test_a_damaged_jpeg_stays_if_it_is_the_sharpest(find, lib):
    picture = samples.picture(1, (480, 360))
    put(lib / "cut.jpg", saved(picture, "JPEG", quality=90, progressive=True)[:-300] + END)
    put(lib / "small.jpg", picture.resize((240, 180)), quality=90)
    assert kept(find()) == {"cut.jpg": "better in one way: most detail"}


def test_neither_is_spare_if_one_has_a_changed_byte(find, lib):
    whole = saved(photo(), "BMP")
    put_older(lib / "rotten.bmp", whole[:9000] + bytes([whole[9000] ^ 2]) + whole[9001:])
    put(lib / "whole.bmp", whole)
    assert kept(find()) == {"whole.bmp": "a few bytes differ, so either may be damaged"}


def exif(tag, value, block=None):
    tags = Image.Exif()
    (tags.get_ifd(block) if block else tags)[tag] = value
    return tags


def xmp(keyword):
    return xmp_packet(f"<dc:subject><rdf:Bag><rdf:li>{keyword}</rdf:li></rdf:Bag></dc:subject>")


def png_text(key, value):
    text = PngImagePlugin.PngInfo()
    text.add_itxt(key, value)
    return text


def iptc(caption):
    record = b"\x1c\x02\x78" + len(caption).to_bytes(2) + caption
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(record).to_bytes(4) + record + b"\0"
    return b"\xff\xed" + (len(block) + 2).to_bytes(2) + block


SMALL = samples.picture(1).resize((160, 120))
PLACE = exif(ExifTags.GPS.GPSLatitude, (51.0, 30.0, 0.0), ExifTags.IFD.GPSInfo)


@pytest.mark.parametrize(
    ("extra", "copy"),
    [
        ("place", saved(SMALL, "JPEG", exif=PLACE)),
        ("description", saved(SMALL, "JPEG", exif=exif(ExifTags.Base.ImageDescription, "Gran"))),
        ("description", saved(SMALL, "JPEG", extra=iptc(b"Gran"))),
        ("description", saved(SMALL, "PNG", pnginfo=png_text("parameters", "a prompt"))),
        ("keywords", saved(SMALL, "JPEG", xmp=xmp("wedding"))),
        ("a second picture", saved(SMALL, "MPO", save_all=True, append_images=[SMALL])),
        ("a motion photo's video", saved(SMALL, "JPEG") + b"\0\0\0\x18ftypmp42"),
        (None, saved(SMALL, "JPEG", xmp=xmp("holiday"))),
        ("metadata that cannot be read", saved(SMALL, "JPEG", xmp=b"<broken")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_copy_stays_for_metadata_that_the_best_lacks_though_that_has_more(find, lib, extra, copy):
    tags = exif(ExifTags.Base.ImageDescription, "A view")
    tags[ExifTags.Base.Model] = "Camera"
    put(lib / "best.png", samples.picture(1), exif=tags, pnginfo=png_text(XMP, xmp("holiday")))
    put(lib / "less", copy)
    assert kept(find()) == {"less": extra and f"better in one way: {extra}"}


def test_a_copy_stays_for_its_stereo_sound(find, lib):
    mono = video(pan(1), tune(1))
    put(lib / "best.mp4", mono)
    with av.open(io.BytesIO(video(pan(1), size=(96, 72)))) as small:
        output = av.open(lib / "less.mp4", "w")
        pictures = output.add_stream_from_template(small.streams.video[0])
        track = output.add_stream("aac", RATE, layout="stereo")
        for packet in filter(lambda packet: packet.size, small.demux()):
            packet.stream = pictures
            output.mux(packet)
        sound = av.AudioFrame.from_ndarray(np.stack([tune(1)] * 2), "fltp", "stereo")
        sound.sample_rate, sound.pts = RATE, 0
        output.mux(track.encode(sound) + track.encode())
        output.close()
    assert kept(find()) == {"less.mp4": "better in one way: stereo"}


def test_a_copy_stays_if_a_later_page_is_larger(find, lib):
    first, second = samples.picture(1), samples.picture(2, (480, 360))
    put(lib / "a.tif", first, save_all=True, append_images=[second.resize((240, 180))])
    put(lib / "b.tif", first, save_all=True, append_images=[second])
    assert "b.tif" not in [Path(file.name).name for file in find().groups[0].spare]


def test_a_live_photo_stays_whole_if_its_video_has_more(find, lib, tmp_path):
    put(lib / "a/IMG.jpg", samples.jpeg(1))
    put(lib / "a/IMG.mov", video(pan(1), size=(96, 72)))
    put(lib / "b/IMG.jpg", samples.copy_of(1))
    put(lib / "b/IMG.mov", video(pan(1)))
    before, found = contents(lib), find()
    assert kept(found)["IMG.jpg"] == "a Live Photo whose video is not spare"
    move_copies(found, tmp_path / "aside")
    assert contents(lib) == before


def test_the_trash_holds_no_best_copy(pool, lib):
    put_older(lib / ".Trash-1000/a.jpg", samples.jpeg(1))
    put(lib / "holiday/in the library.jpg", samples.jpeg(1))
    found = find_duplicates([lib / ".Trash-1000", lib / "holiday"], pool=pool)
    assert names(found) == [["in the library.jpg", "a.jpg"]]


def test_nothing_is_taken_from_an_applications_library(find, lib):
    put(lib / "best.jpg", samples.jpeg(1))
    put(lib / "Photos Library.photoslibrary/originals/less.jpg", samples.copy_of(1))
    assert "application" in kept(find())["less.jpg"]


def test_a_file_is_not_given_up_for_a_link(find, lib, tmp_path):
    put(lib / "less.jpg", samples.copy_of(1))
    (lib / "best.jpg").symlink_to(put(tmp_path / "card/best.jpg", samples.jpeg(1)))
    assert kept(find()) == {"less.jpg": "the best copy is only a link"}


@pytest.mark.parametrize("way", ["direct", "chain", "linked folder", "named", "sidecar"])
def test_the_target_of_a_link_stays(pool, lib, tmp_path, way):
    best, less = put(lib / "best.jpg", samples.jpeg(1)), put(lib / "less.jpg", samples.copy_of(1))
    for picture in best, less:
        put(picture.with_suffix(".xmp"), "five stars")
    (tmp_path / "hop").symlink_to(less)
    (tmp_path / "door").symlink_to(lib)
    targets = {
        "chain": "../../hop",
        "linked folder": "../../door/less.jpg",
        "sidecar": "../less.xmp",
    }
    link = lib / "album/favourite"
    link.parent.mkdir()
    link.symlink_to(targets.get(way, "../less.jpg"))
    found = find_duplicates([best, less, link] if way == "named" else lib, pool=pool)
    assert kept(found) == {"less.jpg": "a link leads to it"}


def test_of_equal_files_the_target_of_a_link_is_the_best(find, lib):
    put_older(lib / "a.jpg", samples.jpeg(1))
    (lib / "link.jpg").symlink_to(put(lib / "b.jpg", samples.jpeg(1)))
    (lib / "loop").symlink_to("loop")
    assert kept(find()) == {"a.jpg": None}


def test_a_file_that_two_mounts_show_is_not_its_own_spare_copy(find, lib, monkeypatch):
    first, second = (put(lib / disk / "a.jpg", samples.jpeg(1)) for disk in ("disk", "pool"))
    assert kept(find()) == {"a.jpg": None}
    stat, real = Path.stat, first.stat()
    fields = {name: getattr(real, name) for name in dir(real) if name.startswith("st_")}
    mounted = SimpleNamespace(**fields | {"st_dev": real.st_dev + 1})
    monkeypatch.setattr(Path, "stat", lambda p, **k: mounted if p == second else stat(p, **k))
    assert "another mount" in kept(find())["a.jpg"]
