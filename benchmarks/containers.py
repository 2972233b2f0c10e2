"""What documents and archives cost: speed beside loose files, and memory as they grow.

python -m benchmarks.containers PHOTOS WORK_FOLDER [--part NAME]
"""

import argparse
import json
import shutil
import statistics
import sys
import tarfile
import time
import zipfile
from pathlib import Path

from PIL import Image

from benchmarks.costs import measure
from tests.containers import holders

ROUNDS = 3
MEMBER_BYTES = 40_000_000


def command(name, source, catalogue):
    """Its cost, its seconds by the clock and the pictures that it read."""
    start = time.monotonic()
    options = "--catalogue", catalogue, "--jobs", 1, "--json"
    cost = measure(sys.executable, "-m", "twinprint", name, source, *options, succeeds=(0, 1))
    read = sum(bool(json.loads(line)["kind"]) for line in cost.output.splitlines())
    return cost, time.monotonic() - start, read


def speed(photos, work, count):
    (loose := work / "loose").mkdir()
    with tarfile.open(work / "a.tar", "w") as tar, zipfile.ZipFile(work / "a.zip", "w", 8) as zip_:
        for photo in photos[:count]:
            shutil.copy(photo, loose)
            tar.add(photo, photo.name)
            zip_.write(photo, photo.name)
    for name in ("add", "find"):
        runs = {source: [] for source in ("loose", "a.tar", "a.zip")}
        for _ in range(ROUNDS):
            for source, its in runs.items():
                if name == "add":
                    shutil.rmtree(work / "new", ignore_errors=True)
                cost, clock, read = command(
                    name, work / source, work / ("new" if name == "add" else "held")
                )
                assert read == count
                its.append((cost.seconds, clock))
        medians = {s: [*map(statistics.median, zip(*its, strict=True))] for s, its in runs.items()}
        for source, (cpu, clock) in medians.items():
            share = medians["loose"][0] / cpu
            print(f"{name} {source}: {cpu:.1f} s of CPU, {share:.0%}; {clock:.1f} s by the clock")


def pdf(photos, work, _):
    """Each page has a line of text and a photo of its own."""
    for count in (50, 500):
        images = [holders.pdf_image(Image.open(each).convert("RGB")) for each in photos[:count]]
        text = "BT /F 14 Tf 20 275 Td (Page {} of the summer brochure) Tj ET "
        pages = [text.format(n) + holders.placed(3 + n, 40, 20, 320, 240) for n in range(count)]
        (work / "a.pdf").write_bytes(holders.pdf(pages, images))
        _report(f"A PDF of {count} pages", work / "a.pdf", work)


def tar(photos, work, _):
    """Each photo is followed by zeros, which take no room on disk but are all read."""
    for count in (25, 250):
        with (work / "a.tar").open("wb") as file:
            for photo in photos[:count]:
                header = tarfile.TarInfo(photo.name)
                header.size = MEMBER_BYTES
                start = file.tell()
                file.write(header.tobuf(tarfile.GNU_FORMAT) + photo.read_bytes())
                file.seek(start + 512 + MEMBER_BYTES)
            file.write(bytes(1024))
        _report(f"A TAR of {count} photos", work / "a.tar", work)


def _report(title, path, work):
    cost, _, read = command("find", path, work / "held")
    size = f"{path.stat().st_size / 1e6:,.0f} MB"
    print(f"{title}, {size}: {read} searched, {cost.seconds:.0f} s of CPU, {cost.megabytes:.0f} MB")


PARTS = {"speed": speed, "pdf": pdf, "tar": tar}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=PARTS, action="append")
    parser.add_argument("--count", type=int, default=300, help="photos in the test of speed")
    options = parser.parse_args()
    photos = sorted(options.photos.glob("*.jpg"))
    for name in options.part or PARTS:
        (work := options.work / name).mkdir(parents=True)
        command("add", photos[0], work / "held")
        PARTS[name](photos, work, options.count)
        shutil.rmtree(work)


if __name__ == "__main__":
    main()
