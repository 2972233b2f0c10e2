"""Kill `add`, `remove` and `import` at random moments, and look for anything lost.

python -m benchmarks.kills [KILLS] [SEED]

One catalogue follows a folder whose files are overwritten, copied, renamed and deleted. Each
command is first run to its end on a copy, which shows the states that it passes through. A kill
must leave one of those, no earlier than the last reported, and running it again the last.
Commands are forked and do their workers' tasks themselves, so that no kill is spent on starting up.
"""

import io
import os
import pickle
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import Future
from functools import partial
from hashlib import sha256
from itertools import cycle
from pathlib import Path
from threading import Timer

from tests.samples import picture
from twinprint import Catalogue
from twinprint.index import segments
from twinprint.workers import Pool

CONTENTS, PATHS, KILLS_EACH = 16, 10, 5


class InProcess(Pool):
    def submit(self, function, *arguments, **_):
        (future := Future()).set_result(function(*arguments))
        return future


def forked(work, location, kill_after=None):
    """What `work` yields before it ends, and whether a kill ended it.

    The seconds count from its first transaction, since an earlier kill would prove little.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            with Catalogue(location, pool=InProcess(1)) as catalogue:
                if kill_after is not None:
                    kill = Timer(kill_after, os.kill, (os.getpid(), signal.SIGKILL))
                    on_first_write(catalogue, kill.start)
                for each in work(catalogue):
                    os.write(writing, pickle.dumps(each))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    said = []
    with os.fdopen(reading, "rb") as pipe:
        while pipe.peek():
            said.append(pickle.load(pipe))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "The command failed."
    return said, bool(status)


def on_first_write(catalogue, call):
    database, write = catalogue.store.database, catalogue.store.database.write

    def first(*arguments, **options):
        database.write = write
        call()
        return write(*arguments, **options)

    database.write = first


def timing(command, catalogue):
    """The seconds from its first transaction to its end, if it has one."""
    starts = []
    on_first_write(catalogue, lambda: starts.append(time.perf_counter()))
    list(command(catalogue))
    catalogue.close()
    yield from (time.perf_counter() - start for start in starts)


def state_of(catalogue):
    """For each original: its content, label, names and fingerprints."""
    return {
        (o.digest, o.label, o.name, tuple(p.name for p in entry.places), hash(entry.fingerprints))
        for entry in catalogue.store.dump()
        if (o := getattr(entry, "original", None))
    } | {(pair.digests, "not a copy") for pair in catalogue.store.not_copies()}


def rehearsal(command, catalogue):
    yield state_of(catalogue)
    for _ in command(catalogue):
        yield state_of(catalogue)


def inspection(command, contents, catalogue):
    """The state as the kill left it, and after the command has been run again."""
    yield state_of(catalogue)
    for original in random.sample(held := list(catalogue.originals()), min(1, len(held))):
        found = catalogue.find(contents[original.digest] + b" ")
        assert original.name in [match.original for match in found], (
            f"{original.name} is not found."
        )
    assert catalogue.check() == []
    list(command(catalogue))
    yield state_of(catalogue)


class History:
    def __init__(self, folder, seed):
        self.chance, self.folder = random.Random(seed), folder
        self.photos, self.location = folder / "photos", folder / "catalogue"
        self.photos.mkdir()
        self.contents = {}
        for number in range(CONTENTS):
            picture(number, (160, 120)).save(buffer := io.BytesIO(), "JPEG")
            self.contents[sha256(buffer.getvalue()).hexdigest()] = buffer.getvalue()
        self.paths = [self.photos / f"DSC_{number:04}.jpg" for number in range(PATHS)]

    def add(self):
        for _ in range(6):
            path, other = self.chance.sample(self.paths, 2)
            if path.exists() and self.chance.random() < 0.5:
                self.chance.choice([shutil.copy, Path.replace, lambda a, _: a.unlink()])(
                    path, other
                )
            else:
                path.write_bytes(self.chance.choice(list(self.contents.values())))
        return lambda catalogue: (each.status for each in catalogue.add_each(self.photos))

    def remove(self):
        """What is there is labelled, marked and exported first."""

        def prepare(catalogue):
            originals = list(catalogue.originals())
            for each in originals:
                catalogue.set_label(each.name, each.digest[:6])
            catalogue.mark_not_copy(os.urandom(8), originals[0])
            catalogue.export_to(self.folder / "next.export", overwrite=True)
            yield [place.name for place in catalogue.places_below(self.photos)]

        [names], _ = forked(prepare, self.location)
        chosen = self.chance.sample(names, (len(names) + 1) // 2)
        return lambda catalogue: [catalogue.remove(filter(catalogue.original, chosen))]

    def import_(self):
        """The export of the round before, whose names may since have had other content."""
        last, next_ = self.folder / "last.export", self.folder / "next.export"
        shutil.copy(last if last.exists() else next_, taken := self.folder / "taken.export")
        next_.replace(last)
        return lambda catalogue: [catalogue.import_from(taken, replace=True).methods]

    def copy(self):
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        return shutil.copytree(self.location, self.folder / "copy")


def kill_often(history, name, command, tally):
    states, _ = forked(partial(rehearsal, command), history.copy())
    if name != "remove":
        kept = [{(digest, label) for digest, label, *_ in state} for state in states]
        assert all(kept[0] - {(d, None) for d, _ in now} <= now for now in kept), "It forgets."
    seconds, _ = forked(partial(timing, command), history.copy())
    if not seconds:
        return
    for _ in range(KILLS_EACH):
        killed = False
        while not killed:
            delay = history.chance.random() * seconds[0]
            said, killed = forked(command, copy := history.copy(), delay)
        (left, resumed), _ = forked(partial(inspection, command, history.contents), copy)
        assert left in states[len(said) :], f"A killed {name} left a state of its own."
        assert resumed == states[-1], f"A killed {name} did not resume."
        tally[name, "before" if left == states[0] else "after" if left == resumed else "amid"] += 1
    # The history goes on from a catalogue that has been through a kill.
    shutil.rmtree(history.location)
    copy.rename(history.location)


def main(kills=600, seed=0):
    sys.setswitchinterval(1e-5)  # The kill comes from a thread, which must not be kept waiting.
    segments.MOST_LOOSE = 12_000  # So that a few pictures are sealed and merged as thousands are.
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        history = History(Path(folder), seed)
        with Catalogue(Path(folder, "warm"), pool=InProcess(1)) as warm:  # It loads the libraries.
            warm.add(content := next(iter(history.contents.values())), name="first")
            warm.find(content)
        forked(history.add(), history.location)
        commands = {"add": history.add, "remove": history.remove, "import": history.import_}
        for name in cycle(commands):
            if tally.total() >= kills:
                break
            kill_often(history, name, commands[name](), tally)
    for (name, moment), count in sorted(tally.items()):
        print(f"{name:8}{count:4} kills {moment} its changes")
    print(f"{tally.total()} kills, and nothing lost.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
