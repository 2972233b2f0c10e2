"""What a catalogue adds to its method's cost, and how quickly commands start.

python -m benchmarks.catalogue PHOTOS [COUNT]
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.costs import measure
from twinprint import Catalogue
from twinprint.media import open_media
from twinprint.methods import DEFAULT_METHOD, get_method

ROUND = 100
"""The contestants take turns with this many files, so that they meet the same load."""


def method_alone(paths):
    method = get_method(DEFAULT_METHOD)
    for path in paths:
        with open_media(path) as media:
            method.keys(method.fingerprint(media))


def time_adding(catalogue, first, paths):
    contestants = {
        "add, with its worker": catalogue.add,
        "add again, unchanged": catalogue.add,
        "the method alone": lambda some: catalogue.pool.call(method_alone, some),
    }

    def clock():
        return time.process_time() + catalogue.pool.call(time.process_time)

    for work in contestants.values():
        work([first])
    spent = dict.fromkeys(contestants, 0.0)
    for start in range(0, len(paths), ROUND):
        for name, work in contestants.items():
            before = clock()
            work(paths[start : start + ROUND])
            spent[name] += clock() - before
    for name, seconds in spent.items():
        print(f"{name:26}{1000 * seconds / len(paths):7.2f} ms of CPU a file")


def time_starting(location, query):
    commands = {
        "twinprint --help": ["-m", "twinprint", "--help"],
        "one find, from cold": ["-m", "twinprint", "find", "--catalogue", location, query],
        "importing its libraries": ["-c", "import click, cv2, faiss, numpy, PIL.Image"],
    }
    for name, arguments in commands.items():
        seconds = statistics.median(measure(sys.executable, *arguments).seconds for _ in range(5))
        print(f"{name:26}{seconds:7.2f} s of CPU")


def main(folder, count=2000):
    first, *paths = sorted(Path(folder).iterdir())[: int(count)]
    with tempfile.TemporaryDirectory() as location:
        with Catalogue(location, jobs=1) as catalogue:
            time_adding(catalogue, first, paths)
            info = catalogue.info()
        print(f"{info.originals:,} originals take {info.disk_bytes:,} bytes.")
        time_starting(location, first)


if __name__ == "__main__":
    # Workers find a function by its module's name, and this module is `__main__` here.
    from benchmarks import catalogue

    catalogue.main(*sys.argv[1:])
