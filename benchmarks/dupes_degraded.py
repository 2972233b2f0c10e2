"""Whether `dupes` ever gives up an original for a degraded copy, made by any of four tools.

python -m benchmarks.dupes_degraded CORPUS WORK_FOLDER [--photos N] [--clips N] [--draw N]

It needs ImageMagick 6, FFmpeg and cwebp. The limits were tuned on every other photo of the corpus,
and on draws 0 and 1 from the rest. No two draws share a file.
"""

import argparse
import subprocess
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageFilter, ImageOps

from benchmarks import dupes_material as material
from benchmarks.dupes import fresh
from twinprint.dupes import find_duplicates
from twinprint.workers import Pool

_COPIES_EACH = 6


def _run(command):
    """`command` takes a random number's bounds as `60..90`. It reads IN and writes OUT."""

    def make(source, target, random):
        words = []
        for word in command.split():
            if ".." in word:
                low, high = word.removesuffix("%").split("..")
                word = f"{random.integers(int(low), int(high) + 1)}{'%' * word.endswith('%')}"
            words.append({"IN": source, "OUT": target}.get(word, word))
        subprocess.run(words, check=True, stdin=subprocess.DEVNULL)

    return make


def _magick(options):
    return _run(f"convert-im6 IN {options} OUT")


def _ffmpeg(options):
    return _run(f"ffmpeg -v error -i IN {options} -threads 1 OUT")


def _pillow(edit=lambda image, random: image, quality=(85, 95), **options):
    def make(source, target, random):
        image = edit(Image.open(source).convert("RGB"), random)
        lossy = {"quality": int(random.integers(*quality))} if target.suffix != ".tif" else {}
        image.save(target, **lossy | options)

    return make


def _blurred(image, random):
    return image.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 1.5)))


def _sharpened(image, random):
    return image.filter(ImageFilter.UnsharpMask(random.uniform(0.7, 2), random.integers(40, 150)))


def _noised(image, random):
    shape = image.height, image.width, random.choice([1, 3])
    noisy = np.asarray(image) + random.normal(0.5, random.uniform(1.5, 6), shape)
    return Image.fromarray(noisy.clip(0, 255).astype("u1"))


def _through_jpeg(image, random):
    return material.decoded(material.encoded(image, quality=int(random.integers(30, 90))))


def _scaled(low, high):
    return lambda image, random: material.scaled(image, random.uniform(low, high), random)


def _there_and_back(image, random):
    return _scaled(0.5, 0.8)(image, random).resize(image.size, Image.Resampling.LANCZOS)


_HEIC = {"enc_params": {"preset": "ultrafast", "x265:pools": "none"}}
PLAIN = {
    "resized, Pillow.jpg": _pillow(_scaled(0.3, 0.95), (60, 95)),
    "resized, Pillow.png": _pillow(_scaled(0.3, 0.95), compress_level=1),
    "resized, ImageMagick.jpg": _magick("-resize 30..90% -quality 60..92"),
    "resized, FFmpeg.jpg": _ffmpeg("-vf scale=iw*0.6:-1 -q:v 2..8"),
    "resized, cwebp.webp": _run("cwebp -quiet -resize 120..220 0 -q 60..90 IN -o OUT"),
    "lower quality, Pillow.jpg": _pillow(quality=(30, 80)),
    "lower quality, ImageMagick.jpg": _magick("-quality 30..80"),
    "lower quality, FFmpeg.jpg": _ffmpeg("-q:v 5..12"),
    "lower quality, cwebp.webp": _run("cwebp -quiet -q 30..80 IN -o OUT"),
    "lower quality, Pillow.avif": _pillow(quality=(35, 65), speed=9),
    "lower quality, Pillow.heic": _pillow(quality=(30, 50), **_HEIC),
}
OTHERS = {
    "higher quality.jpg": _pillow(quality=(90, 101)),
    "higher quality.webp": _run("cwebp -quiet -q 90..100 IN -o OUT"),
    "higher quality.avif": _pillow(quality=(80, 96), speed=9),
    "through JPEG.png": _pillow(_through_jpeg, compress_level=1),
    "through JPEG.jpg": _pillow(_through_jpeg, (92, 99)),
    "JPEG inside.tif": _magick("-compress JPEG -quality 30..85"),
    "blurred.png": _pillow(_blurred, compress_level=1),
    "blurred.jpg": _magick("-blur 0x0.7 -quality 85..98"),
    "median.png": _pillow(lambda i, r: i.filter(ImageFilter.MedianFilter()), compress_level=1),
    "reduced and enlarged.jpg": _pillow(_there_and_back),
    "sharpened.png": _magick("-sharpen 0x0.8"),
    "sharpened.jpg": _pillow(_sharpened),
    "sharpened, FFmpeg.png": _ffmpeg("-vf unsharp=5:5:0.5"),
    "noised.png": _pillow(_noised, compress_level=1),
    "noised.jpg": _pillow(_noised),
    "noised, ImageMagick.png": _magick("-seed 1 -attenuate 0.2 +noise Gaussian"),
    "posterised.png": _magick("+dither -posterize 16..64"),
    "posterised.jpg": _pillow(lambda i, r: ImageOps.posterize(i, 6).point(lambda v: v + 2)),
    "palette.gif": _magick("-colors 256"),
    "chroma subsampled.png": _ffmpeg("-vf format=yuvj420p,format=rgb24"),
    "enlarged.png": _pillow(_scaled(1.05, 2), compress_level=1),
    "enlarged.jpg": _magick("-resize 105..200% -quality 70..95"),
    "enlarged.webp": _pillow(_scaled(1.1, 2), (70, 95), method=1),
    "enlarged in blocks.jpg": _magick("-sample 120..200% -quality 85..95"),
    "enlarged and sharpened.jpg": _magick("-resize 120..200% -unsharp 0x1 -quality 92"),
}
ORIGINALS = {
    "as published.jpg": None,
    "lossless.png": _pillow(_scaled(0.8, 0.8), compress_level=1),
    "fine.jpg": _pillow(_scaled(0.8, 0.8), (90, 98), subsampling=0),
    "fine.webp": _pillow(_scaled(0.8, 0.8), (90, 96)),
    "coarse.webp": _pillow(_scaled(0.8, 0.8), (80, 86)),
    "fine.heic": _pillow(_scaled(0.8, 0.8), (70, 85), **_HEIC),
}


def _clip(options):
    return _ffmpeg(f"-preset veryfast {options}")


PLAIN_CLIPS = {
    "resized.mp4": _clip("-vf scale=trunc(iw*0.375)*2:-2 -crf 20..28"),
    "half the size.mp4": _clip("-vf scale=trunc(iw/4)*2:-2 -crf 20..28"),
    "lower quality.mp4": _clip("-crf 27..34"),
    "VP9.webm": _ffmpeg("-crf 40..50 -b:v 0 -deadline realtime -cpu-used 8"),
    "lower quality.avi": _ffmpeg("-c:v mpeg4 -q:v 7..12"),
}
OTHER_CLIPS = {
    "higher quality.mp4": _clip("-crf 12..20"),
    "blurred.mp4": _clip("-vf gblur=0.7 -crf 15..23"),
    "sharpened.mp4": _clip("-vf unsharp=5:5:0.6 -crf 15..26"),
    "noised.mp4": _clip("-vf noise=alls=6:allf=t -crf 15..24"),
    "posterised.mp4": _clip("-vf lutyuv=y=bitand(val\\,252)+1.5 -crf 12..18"),
    "enlarged.mp4": _clip("-vf scale=trunc(iw*0.7)*2:-2 -crf 18..26"),
    "enlarged and sharpened.mp4": _clip("-vf scale=trunc(iw*0.7)*2:-2,unsharp -crf 18..26"),
    "enlarged in blocks.mp4": _clip("-vf scale=iw*2:ih*2:flags=neighbor -crf 18..26"),
}


def make_clip_pairs(clips, work, random):
    for number, (clip, (kind, make)) in enumerate(
        zip(clips, cycle((PLAIN_CLIPS | OTHER_CLIPS).items()), strict=False)
    ):
        folder = fresh(work / "pairs" / f"{number}+clip+{kind}")
        make(clip, folder / f"a{Path(kind).suffix}", random)
        (folder / "original (1).mp4").write_bytes(clip.read_bytes())


def make_pairs(photos, work, random):
    """A folder for each pair, named for its number, the kind of original and the kind of copy."""
    pillow_heif.register_heif_opener()
    copies = cycle((PLAIN | OTHERS).items())
    for number, photo in enumerate(photos):
        form = random.choice([*ORIGINALS, "as published.jpg"])
        original, pixels = work / form, work / "pixels.png"
        if make := ORIGINALS[form]:
            make(photo, original, random)
        else:
            original.write_bytes(photo.read_bytes())
        Image.open(original).convert("RGB").save(pixels, compress_level=0)
        for _ in range(_COPIES_EACH):
            kind, make = next(copies)
            folder = fresh(work / "pairs" / f"{number}+{form}+{kind}")
            # Name and age both speak for the copy.
            make(pixels, folder / f"a{Path(kind).suffix}", random)
            (folder / f"original (1){original.suffix}").write_bytes(original.read_bytes())


def drawn(folder, count, draw):
    rest, random = sorted(folder.iterdir())[1::2], np.random.default_rng(1)
    for _ in range(draw + 1):
        chosen = list(random.choice(rest, count, replace=False))
        rest = [path for path in rest if path not in chosen]
    return chosen


def outcome(found):
    if not found.groups:
        return "no group"
    [group] = found.groups
    if "original" in Path(group.best.name).name:
        return "copy spare" if group.spare else "both kept"
    return "ORIGINAL SPARE" if group.spare else "both kept, copy first"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--photos", type=int, default=240)
    parser.add_argument("--clips", type=int, default=130)
    parser.add_argument("--draw", type=int, default=2)
    arguments = parser.parse_args()
    random, work = np.random.default_rng(arguments.draw), fresh(arguments.work)
    make_pairs(drawn(arguments.corpus / "photos", arguments.photos, arguments.draw), work, random)
    make_clip_pairs(
        drawn(arguments.corpus / "clips", arguments.clips, arguments.draw), work, random
    )
    outcomes = defaultdict(Counter)
    with Pool(1) as pool:
        for folder in (work / "pairs").iterdir():
            found = find_duplicates(folder, pool=pool, cache=work / "cache")
            outcomes[folder.name.split("+")[2]][outcome(found)] += 1
    for title, kinds in (
        ("Plain lesser stills", PLAIN),
        ("Other degraded stills", OTHERS),
        ("Plain lesser clips", PLAIN_CLIPS),
        ("Other degraded clips", OTHER_CLIPS),
    ):
        print(f"{title}:", dict(sum((outcomes[kind] for kind in kinds), Counter())))
        for kind in kinds:
            print(f"  {kind}:", dict(outcomes[kind]))


if __name__ == "__main__":
    main()
