"""Kill `--move-to` and `undo` at random moments, and check that nothing is lost.

python -m benchmarks.kills_moves WORK_FOLDER FOLDER_ON_ANOTHER_FILE_SYSTEM [KILLS]

In a third of the rounds, a second run starts in the same folder while the first is at work.
"""

import multiprocessing
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from twinprint import TwinprintError
from twinprint.dupes import find_duplicates, move_copies, undo_moves

PICTURES = 8


def build(library):
    """Each picture has a lesser copy, and both have a sidecar."""
    for number in range(PICTURES):
        noise = np.random.default_rng(number).integers(0, 256, (9, 12, 3), np.uint8)
        picture = Image.fromarray(noise).resize((160, 120), Image.Resampling.BICUBIC)
        for folder, size in ("best", (160, 120)), (f"copies/{number % 3}", (80, 60)):
            (library / folder).mkdir(parents=True, exist_ok=True)
            picture.resize(size).save(library / folder / f"{number}.jpg", quality=90)
            (library / folder / f"{number}.xmp").write_text(f"{number} stars")


def state(folder):
    return {
        path.relative_to(folder): (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_mode)
        for path in folder.rglob("*")
        if path.is_file()
    }


def held(*folders):
    """How often each content is there, unfinished copies aside."""
    states = (item for folder in folders for item in state(folder).items())
    return Counter(facts[0] for name, facts in states if name.suffix != ".tmp")


def undo_all(aside):
    records = sorted(aside.glob("twinprint-moves-*"))
    return [problem for record in records for problem in undo_moves(record).problems]


def start(work):
    def run():
        with suppress(TwinprintError, OSError):  # It may be refused.
            work()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    return process


def seconds(work):
    began = time.perf_counter()
    start(work).join()
    return time.perf_counter() - began


def trial(found, library, aside, command, kills, chance):
    """Stops at the first fault, since the library is then no longer whole."""
    runs = {"move": partial(move_copies, found, aside), "undo": partial(undo_all, aside)}
    whole, contents, tally = state(library), held(library), Counter()
    lengths = {name: seconds(work) for name, work in runs.items()}
    while tally["kills"] < kills:
        if command == "undo":
            runs["move"]()
        process, wait = start(runs[command]), chance.uniform(0, lengths[command])
        time.sleep(wait / 2)
        rival = start(chance.choice(list(runs.values()))) if chance.random() < 1 / 3 else None
        time.sleep(wait / 2)
        process.kill()
        process.join()
        if rival:
            rival.join()
        if process.exitcode == -signal.SIGKILL:
            tally["kills"] += 1
            tally["with a second run"] += rival is not None
            tally["left part-way"] += len(whole) // 2 < len(state(library)) < len(whole)
        if not contents <= held(library, aside):
            sys.exit(f"A file was lost after {tally['kills']} kills of {command}.")
        if undo_all(aside) or state(library) != whole or held(aside):
            sys.exit(f"Undo did not restore the library after {tally['kills']} kills of {command}.")
    return tally


def main(work, elsewhere, kills=400):
    with (
        tempfile.TemporaryDirectory(dir=work) as here,
        tempfile.TemporaryDirectory(dir=elsewhere) as there,
    ):
        here, there = Path(here).absolute(), Path(there).absolute()
        if here.stat().st_dev == there.stat().st_dev:
            sys.exit("The two folders are on one file system.")
        build(library := here / "library")
        found = find_duplicates(library, catalogue=here / "none", cache=here / "cache")
        if sum(len(group.spare) for group in found.groups) != PICTURES:
            sys.exit("Not every copy is spare.")
        chance = random.Random(1)
        for place, folder in ("one file system", here), ("two file systems", there):
            for command in "move", "undo":
                tally = trial(found, library, folder / "aside", command, int(kills) // 4, chance)
                print(f"{command}, {place}:", ", ".join(f"{n} {what}" for what, n in tally.items()))
    print("Nothing was lost, and undo restored every name, byte, date and permission.")


if __name__ == "__main__":
    main(*sys.argv[1:])
