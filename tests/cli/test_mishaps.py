"""Commands that are killed, interrupted, starved of disk or run at once lose nothing."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.commands import QUICK, records, run, start
from tests.processes import children_of, is_running, linux_only, wait_for
from tests.samples import write_pictures

pytestmark = linux_only

COUNT = 200


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_pictures(tmp_path_factory.mktemp("photos"), range(COUNT))


def start_adding(photos, **options):
    """Its pipe is small, so it cannot finish while its output goes unread."""
    arguments = ("add", photos[0].parent, *QUICK, "--json", "--jobs", 1)
    return start(*arguments, pipesize=4096, **options)


def names():
    return {each["name"] for each in records("list")}


def acknowledged(lines):
    return {json.loads(line)["name"] for line in lines if line.endswith("\n")}


def assert_resumes(photos):
    statuses = [each["status"] for each in records("add", photos[0].parent, *QUICK, "--jobs", 1)]
    assert set(statuses) == {"unchanged", "added"}
    assert names() == set(map(str, photos))
    run("check")


def test_killing_add_loses_nothing(photos):
    chance, promised = random.Random(1), set()
    for attempt in range(6):
        with start_adding(photos) as process:
            wanted = 15 * attempt + chance.randrange(1, 15)
            lines = [process.stdout.readline() for _ in range(wanted)]
            time.sleep(chance.uniform(0, 0.004))
            process.kill()
            promised |= acknowledged(lines + process.stdout.readlines())
        assert process.returncode == -signal.SIGKILL
        assert promised <= names()
    run("check")
    [result] = records("find", max(promised), *QUICK)
    assert result["matches"][0]["original"] == max(promised)
    assert_resumes(photos)


def test_killing_remove_takes_whole_batches_or_nothing(photos):
    script = """if True:
        import twinprint
        catalogue = twinprint.Catalogue()
        names = [original.name for original in catalogue.originals()]
        for start in range(0, len(names), 3):
            print(start, flush=True)
            catalogue.remove(names[start : start + 3])
    """
    run("add", photos[0].parent, *QUICK, "--jobs", 1)
    chance = random.Random(2)
    for _ in range(6):
        before = sorted(names())
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
            first = process.stdout.readline()
            time.sleep(chance.uniform(0, 0.01))
            process.kill()
            begun = int((first + process.stdout.read()).split()[-1]) if first else 0
        assert sorted(names()) in (before[begun:], before[begun + 3 :])
    run("check")


def test_a_full_disk_stops_add_and_loses_nothing(photos, tmp_path):
    import resource

    def limit(size):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}

    process = start_adding(photos, **limit(200_000))
    stdout, stderr = process.communicate()
    assert (process.returncode, stderr.count("\n")) == (2, 1)
    assert "disk" in stderr
    promised = acknowledged(stdout.splitlines(keepends=True))
    assert promised and promised <= names()

    process = start("find", photos[0], *QUICK, **limit(0))
    assert str(photos[0]) in process.communicate()[0]
    process = start("export", tmp_path / "backup", **limit(500))
    assert "cannot be written" in process.communicate()[1]
    assert [path.name for path in tmp_path.iterdir()] == ["default.twinprint"]
    assert_resumes(photos)


def test_two_adds_and_a_find_at_once(photos):
    with start_adding(photos) as first, start_adding(photos) as second:
        early = json.loads(first.stdout.readline())
        [result] = records("find", early["name"], *QUICK)
        assert result["matches"][0]["original"] == early["name"]
        reports = [early, *map(json.loads, [*first.stdout, *second.stdout])]
    assert (first.returncode, second.returncode) == (0, 0)
    added = sorted(each["name"] for each in reports if each["status"] == "added")
    assert added == [*map(str, photos)]
    run("check")


def test_a_crashed_decoder_costs_one_file(photos):
    with start_adding(photos) as process:
        lines = [process.stdout.readline()]
        [worker] = children_of(process.pid)
        os.kill(worker, signal.SIGKILL)
        lines += process.stdout.readlines()
    failures = [each for each in map(json.loads, lines) if each["error"]]
    # The worker may have been between two files.
    assert len(failures) <= 1 and all("crashed" in each["error"] for each in failures)
    assert (process.returncode, len(names())) == (2 * len(failures), COUNT - len(failures))


@pytest.mark.parametrize(
    ("stop", "status", "words"),
    [
        (lambda process: process.send_signal(signal.SIGINT), 130, "Interrupted.\n"),
        (lambda process: process.stdout.close(), 141, ""),
    ],
    ids=["ctrl-c", "closed pipe"],
)
def test_stopping_leaves_no_traceback_or_process(photos, stop, status, words):
    # A test run in the background of a shell would pass on that it ignores Ctrl-C.
    heeds = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with start_adding(photos, **heeds) as process:
        process.stdout.readline()
        [worker] = children_of(process.pid)
        stop(process)
        if not process.stdout.closed:
            process.stdout.read()
        assert process.stderr.read() == words
    assert process.returncode == status
    wait_for(lambda: not is_running(worker))
    run("check")


def test_a_terminal_gets_a_bar(photos):
    import pty

    ours, theirs = pty.openpty()
    terminal = {"stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    with start("add", *photos[:3], *QUICK, **terminal) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", 0) as screen:
            while chunk := screen.read(4096):
                shown += chunk
        assert process.stdout.read() == "Added 3 originals.\n"
    assert b"Adding" in shown
