"""Watching the processes that a test starts. Tests wait for a state, never for a time."""

import os
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest

PATIENCE = 120
"""Seconds after which something that should have happened is taken for a hang."""

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

_reserved = []


def lacking(program):
    """Skip a test for want of a program. In CI, where everything is installed, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def free_port():
    """Nothing listens on it. On Linux it stays bound, so that only who names it can have it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    _reserved.append(holder) if sys.platform == "linux" else holder.close()
    return port


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return outcome


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def children_of(pid):
    return [child.pid for child in psutil.Process(pid).children()]


def thread_states(pid):
    """A set of Linux's letters: R for running, S for asleep, T for stopped."""
    paths = Path(f"/proc/{pid}/task").glob("*/stat")
    return {path.read_text().rpartition(") ")[2][0] for path in paths}
