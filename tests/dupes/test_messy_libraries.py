"""After `--move-to`, nothing exists only among the moved files, and plain copies have gone.

The judges are exiftool, and each file's distance from the scene that it was made from.
"""

import json
import random
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageFilter, ImageOps
from skimage import data

from tests import samples
from tests.dupes.library import contents, pan, put, video
from tests.dupes.programs import ffmpeg, needs, readings, tag
from tests.media.examples import saved
from twinprint.dupes import find_duplicates, move_copies, undo_moves

SIZE = 288, 216
PHOTOS = data.astronaut, data.coffee, data.chelsea, data.rocket
FORMATS = {"jpg": "JPEG", "png": "PNG", "webp": "WEBP", "tif": "TIFF"}
TAGS = """
    EXIF:Artist EXIF:LensModel EXIF:XPSubject GPS:GPSAreaInformation XMP:Country XMP:Subject
    XMP:PersonInImage XMP:Instructions XMP-crs:CameraProfile
"""
ORDINARY, DEGRADED = ("resized", "recompressed"), ("enlarged", "blurred", "converted")
SIDECARS = "{stem}.xmp", "{name}.xmp", "{name}.supplemental-metadata.json", "{stem}.AAE"


@dataclass
class Copy:
    name: str
    """Below the library."""
    scene: object
    error: float
    """The root mean square of its difference from the scene."""
    plain: bool = False
    """Whether it is an ordinary copy, and has been given nothing that its master lacks."""
    sidecars: dict[str, str] = field(default_factory=dict)
    """What each says, by name."""


def distance(pictures, truths):
    pairs = zip(pictures, truths, strict=True)
    gaps = [np.float32(a.convert("RGB").resize(b.size, Image.LANCZOS)) - b for a, b in pairs]
    return float(np.sqrt(np.mean(np.square(gaps))))


class Mess:
    def __init__(self, folder, seed):
        self.folder, self.chance, self.seed = folder, random.Random(seed), seed
        self.copies, self.tags, self.links = [], {}, []

    def add(self, content, extension, scene, error, plain=False):
        stem = self.chance.choice(["IMG_{}", "Copy of {}", "{} (1)", "día.{}"]).format(
            len(self.copies)
        )
        name = f"{self.chance.choice(['', '2019/', 'old/phone/', 'export/'])}{stem}.{extension}"
        put(self.folder / name, content)
        self.copies.append(Copy(name, scene, error, plain))
        return self.copies[-1]

    def add_picture(self, content, extension, scene, truth, plain=False):
        error = distance([Image.open(BytesIO(content))], [truth])
        return self.add(content, extension, scene, error, plain)

    def add_sidecar(self, copy, words):
        path = Path(copy.name)
        name = str(
            path.parent / self.chance.choice(SIDECARS).format(stem=path.stem, name=path.name)
        )
        put(self.folder / name, json.dumps({"title": path.name, "says": words}, ensure_ascii=False))
        copy.sidecars[name] = words

    def scene(self, number):
        if number >= len(PHOTOS):
            return samples.picture(100 * self.seed + number, SIZE)
        photo = Image.fromarray(PHOTOS[number]())
        left, top = (self.chance.randrange(a - b) for a, b in zip(photo.size, SIZE, strict=True))
        return photo.crop((left, top, left + SIZE[0], top + SIZE[1]))

    def lesser(self, master, way):
        """Its bytes and extension. It has the master's EXIF or none."""
        chance, picture = self.chance, Image.open(BytesIO(master))
        options = {"exif": picture.info["exif"]} if chance.random() < 0.5 else {}
        extension = chance.choice(["jpg", "jpg", *FORMATS])
        quality = chance.randrange(70, 96)
        if way == "resized":
            scale = chance.uniform(0.5, 0.8)
            picture = picture.resize([round(scale * side) for side in SIZE], Image.LANCZOS)
        elif way == "recompressed":
            extension, quality = chance.choice(["jpg", "jpg", "webp"]), chance.randrange(40, 86)
        elif way == "enlarged":
            picture = picture.reduce(2).resize(SIZE, Image.BICUBIC)
        elif way == "blurred":
            picture = picture.filter(ImageFilter.GaussianBlur(0.8))
        else:
            picture = Image.open(BytesIO(saved(picture, "JPEG", quality=chance.randrange(40, 70))))
        if extension in ("jpg", "webp"):
            options["quality"] = quality
        return saved(picture, FORMATS[extension], **options), extension

    def add_photos(self, number, has_master):
        chance, truth, exif = self.chance, self.scene(number), Image.Exif()
        exif.update({271: "Maker", 272: f"Model {number}"})
        extension = chance.choice(["jpg", "jpg", "png"])
        master = saved(truth, FORMATS[extension], quality=95, exif=exif)
        described = has_master and chance.random() < 0.4
        for _ in range(chance.choice([1, 1, 2]) * has_master):
            copy = self.add_picture(master, extension, number, truth)
            if described:
                self.add_sidecar(copy, "the master's")
        for _ in range(chance.randint(3, 6)):
            gift = chance.choice(["tag", "tag", "sidecar", "link", "same sidecar", *[None] * 6])
            way = chance.choice([*ORDINARY, *ORDINARY, *DEGRADED])
            plain = way in ORDINARY and (not gift or (gift == "same sidecar" and described))
            copy = self.add_picture(*self.lesser(master, way), number, truth, plain)
            if gift == "tag":
                value = f"Value {chance.randrange(2)}"
                self.tags[self.folder / copy.name] = {chance.choice(TAGS.split()): value}
            elif gift == "link":
                self.links.append(self.folder / f"favourite {len(self.links)}")
                self.links[-1].symlink_to(copy.name)
            elif gift:
                self.add_sidecar(copy, copy.name if gift == "sidecar" else "the master's")
        if chance.random() < 0.3:
            mirrored = ImageOps.mirror(truth)
            self.add_picture(saved(mirrored, "JPEG"), "jpg", (number, "mirrored"), mirrored)

    def add_videos(self):
        frames = pan(100 * self.seed + 99, 1)
        for size, title in (None, "A"), ((96, 72), "A"), ((128, 96), "B"), ((144, 108), None):
            content = video(frames, size=size, crf=23 if size else 15)
            with av.open(BytesIO(content)) as clip:
                shown = [frame.to_image() for frame in clip.decode(video=0)]
            error = distance(shown, map(Image.fromarray, frames))
            copy = self.add(b"", "mp4", "video", error, plain=bool(size) and title != "B")
            tags = ["-metadata", f"title={title}"] * bool(title)
            source = put(self.folder.parent / "source.mp4", content)
            ffmpeg("-i", source, "-c", "copy", *tags, self.folder / copy.name)


def clean_up(folder, pool, seed, masters=True):
    """For each plain lesser copy, whether it moved."""
    lib, aside = folder / "library", folder / "aside"
    mess = Mess(lib, seed)
    for number in range(10):
        mess.add_photos(number, masters)
    mess.add_videos()
    tag(mess.tags)
    before, read = contents(lib), readings(*(lib / copy.name for copy in mess.copies))
    for path, values in mess.tags.items():
        assert {*values.values()} <= {value for _, value in read[path]}

    found = find_duplicates(lib, pool=pool)
    assert not found.problems + tuple(move_copies(found, aside).problems)

    stayed = set(contents(lib))
    assert all(link.exists() for link in mess.links)
    for copy in mess.copies:
        assert all((name in stayed) == (copy.name in stayed) for name in copy.sidecars), copy
        kin = [each for each in mess.copies if each.scene == copy.scene and each.name in stayed]
        # Without the master, two copies can be all but equally far from it.
        farthest = copy.error * (1 if masters else 1.05)
        assert any(each.error <= farthest for each in kin), (copy, kin)
        assert read[lib / copy.name] <= {v for each in kin for v in read[lib / each.name]}, copy
        assert {*copy.sidecars.values()} <= {v for each in kin for v in each.sidecars.values()}
    assert not undo_moves(aside).problems
    assert contents(lib) == before
    return [copy.name not in stayed for copy in mess.copies if copy.plain]


@needs("exiftool", "ffmpeg")
def test_nothing_is_only_among_the_moved_files(pool, tmp_path):
    moved = [gone for seed in range(4) for gone in clean_up(tmp_path / str(seed), pool, seed)]
    assert len(moved) > 40
    assert np.mean(moved) >= 0.95


@needs("exiftool", "ffmpeg")
def test_a_copy_about_as_near_to_a_lost_master_stays(pool, tmp_path):
    for seed in 1, 2:
        clean_up(tmp_path / str(seed), pool, seed, masters=False)
