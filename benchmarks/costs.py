"""What a command costs, with all its workers. Linux only, since memory is read from /proc."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Cost:
    seconds: float
    """CPU time."""
    megabytes: float
    """The sum of each process's peak resident memory."""
    output: str


def measure(*command, succeeds=(0,)):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            env=os.environ | _ONE_THREAD,
        )
        peaks = {}
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peaks |= _peaks(process.pid)
            time.sleep(0.05)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if process.returncode not in succeeds:
            errors.seek(0)
            sys.exit(f"{' '.join(process.args)[:200]} failed:\n{errors.read()}")
        output.seek(0)
        return Cost(ended[2].ru_utime + ended[2].ru_stime, sum(peaks.values()), output.read())


def twinprint(command, catalogue, method, *paths):
    """With one worker, so that start-up is paid once on any machine."""
    options = "--catalogue", catalogue, "--method", method, "--jobs", 1, "--json"
    return measure(sys.executable, "-m", "twinprint", command, *options, *paths, succeeds=(0, 1))


def folder_bytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _peaks(pid):
    """Megabytes for a process and each of its descendants. One that has just ended has none."""
    peaks = {}
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(found[1]) * 1024 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= _peaks(int(child))
    return peaks
