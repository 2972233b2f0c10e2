"""Functions for workers to run."""

import os
import signal
import time

from twinprint.errors import MediaError
from twinprint.workers import child, report


def misbehave(how):
    if how == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    elif how == "hang":
        time.sleep(600)
    elif how == "refuse":
        raise MediaError("No good.")
    elif how == "bug":
        raise KeyError("oops")
    elif how == "chatter":
        os.write(1, b"noise from a library\n")
    return how


def report_everything():
    """From now on this worker drops no report, however soon it follows the last."""
    child._SIGNAL_INTERVAL = 0


def plod(steps):
    report_everything()
    for step in range(steps):
        report(step, steps)
    return steps


def announce_and_hang(path):
    path.write_text(f"{os.getpid()}\n")
    time.sleep(600)
