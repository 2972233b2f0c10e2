"""The worker's first reading of a file: its profile, and a sketch by which to find its likes."""

from collections.abc import Mapping
from contextlib import closing, suppress
from math import prod
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image

from twinprint.catalogue.sources import digest_of, warnings_of
from twinprint.dupes import metadata
from twinprint.dupes.records import SKETCH_SIDE, Profile
from twinprint.errors import MediaError
from twinprint.features.blankness import is_blank
from twinprint.media import (
    Picture,
    Pixels,
    Still,
    Video,
    files,
    fit_area,
    open_media,
    sampled_tiff,
    signatures,
)
from twinprint.media.memory import ArrayPicture
from twinprint.media.plugins import decoding, read_header
from twinprint.media.raw import may_be_raw
from twinprint.media.resize import resize
from twinprint.media.samples import SampleReader, own_range, stretched
from twinprint.workers import alive, report

_GLANCE = 128 * 128
"""Pixels."""
_SKETCH_RATE = 16
"""Fewer frames a second leave the mean of fast motion to chance."""
_SKETCH_SIZE = SKETCH_SIDE, SKETCH_SIDE
_TAG = ExifTags.Base


def read_profile(
    source: files.AtHand, known: frozenset[str]
) -> tuple[str, tuple[Profile, bytes] | None]:
    """The digest and, unless that is `known`, the profile and the sketch.

    The sketch is a grey square of the first page, or of the mean frame.
    """
    with open_media(source, progress=report) as media:
        if (digest := digest_of(source)) in known:
            return digest, None
        sketch, facts = _watch(media) if isinstance(media, Video) else _look(media)
    with files.open_file(source) as file:
        form = signatures.still_format(file.read(signatures.HEAD_LENGTH))
        facts["format"] = "RAW" if form == "TIFF" and may_be_raw(file) else form
        if form is None:
            facts |= _video_facts(source)
        elif facts["format"] != "RAW":
            facts["extras"] = metadata.of_picture(file, form)
            with suppress(MediaError), decoding():
                image = read_header(file, form)
                if facts.get("duration"):
                    facts["rate"] = getattr(image, "n_frames", 1) / facts["duration"]
                facts |= _picture_facts(image)
            if form == "TIFF" and "deep" not in facts:
                facts["deep"] = sampled_tiff.is_deep(file)
        if facts["blank"] and facts.get("deep") and media.kind == "image":
            facts["blank"] = _is_empty_at_own_range(file)
    profile = Profile(
        kind=media.kind,
        size=media.size,
        partial=media.partial,
        warnings=tuple(warnings_of(media)),
        **facts,
    )
    return digest, (profile, sketch.tobytes())


def _look(still: Still) -> tuple[Pixels, dict[str, Any]]:
    sketches, area, blank, transparent = [], 0, True, False
    for page in still.pages():
        alive()
        area += prod(page.size)
        glance = _glance(page)
        sketches.append(resize(glance, _SKETCH_SIZE))
        blank = blank and _is_empty(glance)
        transparent = transparent or page.other_ground() is not None
    facts = {"pages": len(sketches), "area": area, "blank": blank, "transparent": transparent}
    return sketches[0], facts


def _watch(video: Video) -> tuple[Pixels, dict[str, Any]]:
    total, count, blank, last = np.zeros(_SKETCH_SIZE), 0, True, None
    transparent = False
    for _, frame in video.frames(_SKETCH_RATE, rough=True):
        if frame is not last:
            last, sketch = frame, frame.grey(_SKETCH_SIZE)
            blank = blank and _is_empty(_glance(frame))
            transparent = transparent or frame.other_ground() is not None
        total += sketch
        count += 1
    mean = np.rint(total / max(1, count)).astype(np.uint8)
    duration = round(video.duration or 0, 3)
    return mean, {"duration": duration, "blank": blank, "transparent": transparent}


def _glance(picture: Picture) -> Pixels:
    width, height = fit_area(picture.size, _GLANCE)
    return picture.grey((max(width, 2 * SKETCH_SIDE), max(height, 2 * SKETCH_SIDE)))


def _is_empty(grey: Pixels) -> bool:
    """A moon in a black sky, or one line on a page, is little on the whole but is not blank."""
    steps = (np.abs(np.diff(grey.astype(np.int16), axis=axis)).max() for axis in (0, 1))
    return int(max(steps)) < 16 and is_blank(np.dstack([grey] * 3))


def _is_empty_at_own_range(file: IO[bytes]) -> bool:
    """Ten bits in a file of sixteen are all but black."""
    file.seek(0)
    if (page := SampleReader(file).page(0)) is None:
        return True
    return _is_empty(_glance(ArrayPicture(stretched(page, *own_range(page)))))


def _picture_facts(image: Any) -> dict[str, Any]:
    layout = f"{image.mode} {image.tile[0].args if image.tile else ''}"
    deep = ";16" in layout or image.mode in ("I", "F") or image.info.get("bit_depth", 8) > 8
    exif = Image.Exif()
    shot: Mapping[int, Any] = {}
    with suppress(MediaError), decoding():
        if image.format == "TIFF":
            exif = image.getexif()
        elif data := image.info.get("exif"):
            exif.load(data)
        shot = exif.get_ifd(ExifTags.IFD.Exif)
    taken, fraction = (
        str(shot.get(tag, "")).strip("\0 ")[:19]
        for tag in (_TAG.DateTimeOriginal, _TAG.SubsecTimeOriginal)
    )
    known = bool(taken.strip("0: "))
    return {
        "deep": deep,
        "taken": f"{taken}.{fraction}".rstrip(".") if known else None,
    }


def _video_facts(source: files.AtHand) -> dict[str, Any]:
    from twinprint.dupes.sound import audible_tracks
    from twinprint.media.container import Container

    with files.open_file(source) as file, closing(Container(file)) as container:
        decoder = container.stream.codec_context
        return {
            "format": decoder.codec.canonical_name.upper(),
            "rate": float(container.stream.average_rate or 1 / container.frame_length),
            "sounds": len(audible_tracks(source)),
            "deep": decoder.format is not None and decoder.format.components[0].bits > 8,
            "extras": metadata.of_video(file, container),
        }
