"""CPU time of `add` and `find` on pictures, beside pdqhash and imagehash, and bytes stored.

    python -m benchmarks.stills_cost CORPUS

CORPUS holds `photos/` and `large/`. Each program runs on one file and then on them all; the
difference gives the time for a file, without start-up.
"""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.costs import folder_bytes, measure, twinprint
from twinprint.cli.output import table

PEERS = {
    "pdqhash": "pdqhash.compute(numpy.asarray(Image.open(path).convert('RGB')))",
    "imagehash": "imagehash.phash(Image.open(path))",
}


def peer(name, *paths):
    script = f"import sys, numpy, {name}; from PIL import Image\n"
    return measure(sys.executable, "-c", f"{script}for path in sys.argv[1:]: {PEERS[name]}", *paths)


def row(task, ours, name, paths, *, alone=None):
    """`ours` runs twinprint on some paths. `alone`, if given, stands in for it on the first."""
    first, whole = (alone or ours)(paths[0]), ours(*paths)
    theirs = peer(name, *paths).seconds - peer(name, paths[0]).seconds
    each, peer_each = (
        1000 * time / (len(paths) - 1) for time in (whole.seconds - first.seconds, theirs)
    )
    results = [json.loads(line) for line in whole.output.splitlines()]
    matched = [bool(result["matches"]) for result in results if "matches" in result]
    return [
        task,
        str(len(paths)),
        f"{each:.1f}",
        f"{name} {peer_each:.1f}",
        f"{each / peer_each:.2f}",
        f"{first.seconds:.2f}",
        str(sum(matched)) if matched else "",
    ]


def distinct_files(paths, count, work):
    """The same pictures again and again, with other bytes at the end so that none is skipped."""
    copies = [work / f"large-{number}.jpg" for number in range(count)]
    for number, copy in enumerate(copies):
        copy.write_bytes(paths[number % len(paths)].read_bytes() + bytes(number))
    return copies


def resized(path, work):
    with Image.open(path) as image:
        image.resize([round(0.6 * side) for side in image.size]).save(work / path.name, quality=80)
    return work / path.name


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--method", default="align")
    parser.add_argument("--photos", type=int, default=1700, help="to register")
    parser.add_argument("--large", type=int, default=80, help="camera photos to register")
    parser.add_argument("--queries", type=int, default=300, help="of each kind")
    options = parser.parse_args()
    photos = sorted((options.corpus / "photos").iterdir())
    originals, strangers = photos[: options.photos], photos[options.photos :][: options.queries]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)

        def run(command, catalogue):
            return partial(twinprint, command, work / catalogue, options.method)

        large = distinct_files(sorted((options.corpus / "large").iterdir()), options.large, work)
        unedited = originals[: options.queries]
        rows = [
            ["Task", "Files", "ms a file", "Peer, ms", "Ratio", "Start-up, s", "Matched"],
            row("add photos", run("add", "all"), "pdqhash", originals, alone=run("add", "one")),
            row("add large", run("add", "big"), "imagehash", large, alone=run("add", "one-big")),
            row("find unedited", run("find", "all"), "pdqhash", unedited),
            row(
                "find resized", run("find", "all"), "pdqhash", [resized(p, work) for p in unedited]
            ),
            row("find stranger", run("find", "all"), "pdqhash", strangers),
        ]
        table(rows)
        stored = folder_bytes(work / "all") / len(originals)
        print(f"The catalogue's folder holds {stored:,.0f} bytes for each picture.")


if __name__ == "__main__":
    main()
