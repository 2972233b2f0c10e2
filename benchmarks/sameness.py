"""How often `twinprint.sameness` takes copies, and changed copies, for the same picture.

python -m benchmarks.sameness CORPUS [--count N] [--seed N]
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks import dupes_material as material
from benchmarks.clock import timed
from twinprint.media import fit_area
from twinprint.sameness import RESIZED, changes_between


def _pillow(name):
    return lambda image, size: image.resize(size, Image.Resampling[name.upper()])


def _opencv(method):
    return lambda image, size: Image.fromarray(
        cv2.resize(np.asarray(image), size, interpolation=method)
    )


RESIZERS = {
    name: _pillow(name) for name in ("lanczos", "bicubic", "bilinear", "hamming", "box", "nearest")
} | {"area": _opencv(cv2.INTER_AREA), "two taps": _opencv(cv2.INTER_LINEAR)}


def copy_of(image, scale, resizer, quality=None):
    image = RESIZERS[resizer](image, tuple(round(side * scale) for side in image.size))
    return material.decoded(material.encoded(image, quality=quality)) if quality else image


def thumbnail(image, side, step):
    """As a catalogue stores one: averaged, and a JPEG whose steps are nearly even."""
    small = RESIZERS["area"](image, fit_area(image.size, side * side))
    slope = 1 + np.add(*np.mgrid[:8, :8]).ravel() / 12
    tables = [[8, *(step * share * slope[1:]).astype(int).tolist()] for share in (1, 1.6)]
    return material.decoded(material.encoded(small, qtables=tables))


def invoice(seed, total):
    """Those of one seed differ in the figure `total` alone."""
    random, page = np.random.default_rng(seed), Image.new("RGB", (827, 1169), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(int(random.integers(16, 22)))
    draw.text((70, 70), f"INVOICE {seed:04}", "black", ImageFont.load_default(44))
    for row, amount in enumerate([*random.integers(10, 999, 7), total]):
        top = 300 + 50 * row
        draw.text((80, top), f"Item {random.integers(1000)}, boxed", "black", font)
        draw.text((650, top), f"{amount:,}.00", "black", font)
        draw.line((70, top + 35, 757, top + 35), "grey")
    return page


def line_art(seed):
    random, page = np.random.default_rng(seed), Image.new("RGB", (900, 700), "white")
    draw = ImageDraw.Draw(page)
    for shape in [draw.rectangle, draw.ellipse] * 12:
        corner = random.integers(0, (700, 500))
        shape([*corner, *corner + random.integers(20, 200, 2)], outline="black")
    return page


def grid_chart(seed):
    random, page = np.random.default_rng(seed), Image.new("RGB", (1200, 900), "white")
    draw, pitch = ImageDraw.Draw(page), int(random.integers(8, 30))
    for at in range(0, 1200, pitch):
        draw.line((at, 0, at, 900), (150, 150, 150))
        draw.line((0, at, 1200, at), (150, 150, 150))
    heights = 450 + np.cumsum(random.normal(0, 20, 61))
    draw.line([*zip(range(0, 1201, 20), heights, strict=True)], (20, 60, 200), 3)
    return page


def pairs(corpus, count, random):
    """The kind of pair, the original, what is copied, and the side of the original's thumbnail."""
    photos = random.permutation(sorted((corpus / "photos").iterdir()))
    edits = list(material.NEAR_MISSES.items())
    for number, path in enumerate(photos[: 6 * count]):
        photo, side = Image.open(path).convert("RGB"), int(random.integers(192, 321))
        yield "photo", photo, photo, side
        name, edit = edits[number % len(edits)]
        yield f"changed: {name}", photo, edit(photo, random).convert("RGB"), side
    for seed in random.integers(10_000, size=count).tolist():
        side = int(random.integers(600, 1001))
        for name, draw in ("invoice", invoice), ("page", material.text_page):
            page = draw(seed, 1350)
            yield name, page, page, side
            yield f"changed: digit in {name}", page, draw(seed, 1850), side
        for name, drawing in ("line art", line_art(seed)), ("grid chart", grid_chart(seed)):
            yield name, drawing, drawing, int(random.integers(256, 1001))


def trials(corpus, count, seed):
    random = np.random.default_rng(seed)
    for kind, original, source, side in pairs(corpus, count, random):
        scale, resizer = random.uniform(0.35, 1.15), random.choice(list(RESIZERS))
        quality = int(random.integers(50, 96)) if random.random() < 0.7 else None
        copy = np.asarray(copy_of(source, scale, resizer, quality))
        stored = thumbnail(original, side, random.uniform(9, 30))
        for held, pixels in ("file", original), ("thumbnail", stored):
            yield kind, held, np.asarray(pixels), copy, f"{scale:.2f} {resizer} {quality}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    results = defaultdict(list)
    for kind, held, original, copy, _ in trials(arguments.corpus, arguments.count, arguments.seed):
        results[kind, held].append(timed(changes_between, original, copy, RESIZED))
    for (kind, held), found in sorted(results.items()):
        same, cost = sum(changes.same for changes, _ in found), median(s for _, s in found)
        print(f"{kind}, against the {held}: {same} of {len(found)} same; {1000 * cost:.1f} ms")


if __name__ == "__main__":
    main()
