"""Making a library, and asking what `dupes` thinks of it."""

import io
from pathlib import Path

import av
import numpy as np
from PIL import ExifTags, Image
from skimage import data

from tests import samples

RATE = 16000


def photo():
    return Image.fromarray(data.astronaut()).resize((400, 400), Image.Resampling.LANCZOS)


def put(path, content, **options):
    """Write bytes, text or an image."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Image.Image):
        content.save(path, **options)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def taken(when, fraction=None):
    exif = Image.Exif()
    shot = exif.get_ifd(ExifTags.IFD.Exif)
    shot[ExifTags.Base.DateTimeOriginal] = when
    if fraction:
        shot[ExifTags.Base.SubsecTimeOriginal] = fraction
    return exif


def xmp_packet(properties="", attributes=""):
    """XMP."""
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" {attributes}>{properties}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def names(duplicates):
    return [
        [Path(member.file.name).name for member in group.members] for group in duplicates.groups
    ]


def kept(found):
    """Why each lesser copy stays."""
    members = (member for group in found.groups for member in group.members[1:])
    return {Path(member.file.name).name: member.keep for member in members}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def pan(seed, seconds=3):
    scene = np.asarray(samples.picture(seed, (400, 144)))
    return [scene[:, 3 * n : 3 * n + 192].copy() for n in range(10 * seconds)]


def tune(seed, seconds=3):
    """Four notes a second."""
    pitches = np.random.default_rng(seed).uniform(200, 1500, 4 * seconds).repeat(RATE // 4)
    return (0.3 * np.sin(np.cumsum(2 * np.pi * pitches / RATE))).astype(np.float32)


def video(frames, sound=None, *, size=None, crf=20, codec="aac", container="mp4", rate=10):
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        width, height = size or frames[0].shape[1::-1]
        # With its assembly, x264 does not give the same bytes twice.
        options = {"crf": str(crf), "preset": "veryfast", "x264-params": "asm=0:threads=1"}
        pictures = output.add_stream("libx264", rate, options, width=width, height=height)
        layout = "stereo" if np.ndim(sound) == 2 else "mono"
        track = None if sound is None else output.add_stream(codec, RATE, layout=layout)
        for frame in frames:
            output.mux(pictures.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame))))
        output.mux(pictures.encode())
        if track:
            audio = av.AudioFrame.from_ndarray(np.atleast_2d(sound), "fltp", layout)
            audio.sample_rate, audio.pts = RATE, 0
            output.mux(track.encode(audio) + track.encode())
    return file.getvalue()
