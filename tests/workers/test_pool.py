import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest

from tests.processes import is_running, linux_only, wait_for
from tests.workers import tasks
from twinprint.errors import MediaError, UsageError
from twinprint.workers import Pool, WorkerError, WorkerTimeout
from twinprint.workers.pool import _count_cores


@pytest.fixture(scope="module")
def pool():
    with Pool(2) as pool:
        yield pool


def test_results_keep_their_order(pool):
    assert list(pool.map(abs, range(0, -100, -1))) == list(range(100))


def test_a_containers_quota_bounds_the_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for text, cores in ("150000 100000\n", 2), ("max 100000\n", 64):
        (tmp_path / "cpu.max").write_text(text)
        assert _count_cores(tmp_path / "cpu.max") == cores


def test_input_is_streamed(pool):
    taken = itertools.count()
    results = pool.map(abs, taken)
    assert next(results) == 0
    results.close()
    assert next(taken) < 100


def test_threads_share_a_pool(pool):
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda n: pool.call(abs, -n), range(80))) == list(range(80))


@pytest.mark.parametrize(
    ("how", "error", "words"),
    [
        ("crash", WorkerError, "crashed"),
        ("refuse", MediaError, "No good"),
        ("bug", WorkerError, "unexpected KeyError"),
    ],
)
def test_a_failure_costs_one_task(pool, how, error, words):
    before, failed, after = (pool.submit(tasks.misbehave, x) for x in ("before", how, "after"))
    with pytest.raises(error, match=words):
        failed.result()
    assert (before.result(), after.result()) == ("before", "after")


def test_what_a_library_prints_does_no_harm(pool):
    assert pool.call(tasks.misbehave, "chatter") == "chatter"


class Ticks(threading.Event):
    """In place of the event that a pool's watchdog waits on: time passes only in `advance`."""

    def __init__(self):
        super().__init__()
        self._ticks, self._started = Queue(), False

    def wait(self, timeout=None):
        if self._started:
            self._ticks.task_done()
        self._started = True
        return self._ticks.get() == "closed"

    def set(self):
        super().set()
        self._ticks.put("closed")

    def advance(self, count):
        for tick in range(count):
            self._ticks.put(tick)
        self._ticks.join()


def test_a_hang_is_stopped_and_steady_work_is_not(tmp_path):
    heard, note = [], tmp_path / "pid"
    with Pool(1, time_limit=4) as pool:
        pool._closed = ticks = Ticks()
        assert pool.call(tasks.plod, 9, progress=lambda *r: heard.append(r) or ticks.advance(3))
        hang = pool.submit(tasks.announce_and_hang, note)
        wait_for(note.exists)
        ticks.advance(5)
        with pytest.raises(WorkerTimeout, match="4 seconds"):
            hang.result()
        assert pool.call(abs, -1) == 1
    assert heard == [(step, 9) for step in range(9)]


@linux_only
def test_closing_ends_the_workers():
    with Pool(1) as pool:
        pid = pool.call(os.getpid)
        unfinished = pool.submit(tasks.misbehave, "hang")
    assert not is_running(pid)
    with pytest.raises(UsageError, match="closed"):
        unfinished.result()
    with pytest.raises(UsageError, match="closed"):
        pool.submit(abs, 1)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from twinprint.workers import Pool\nprint(Pool(1).call(abs, -7))")
    assert subprocess.check_output([sys.executable, script], text=True) == "7\n"


@linux_only
def test_workers_die_with_a_killed_parent(tmp_path, pytestconfig):
    note = tmp_path / "pid"
    code = (
        "import pathlib, sys; from tests.workers import tasks; from twinprint.workers import Pool;"
        "Pool(1).call(tasks.announce_and_hang, pathlib.Path(sys.argv[1]))"
    )
    with subprocess.Popen([sys.executable, "-c", code, note], cwd=pytestconfig.rootpath) as parent:
        try:
            pid = int(wait_for(lambda: note.exists() and note.read_text()))
        finally:
            parent.kill()
    wait_for(lambda: not is_running(pid))
