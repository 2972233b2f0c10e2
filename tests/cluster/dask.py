"""A Dask scheduler and its workers, each a process of its own, on loopback."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from distributed import Client

from tests.processes import free_port, wait_for

_ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_IDLE_QUIETLY = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
}


class Dask:
    def __init__(self, folder):
        self._folder = folder
        self._started = []
        self.workers = []
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", str(port))

    def fill(self, count):
        """Until the scheduler lists just `count` workers. Like machines, they share no cache."""
        for ended in set(self._started) - {self.scheduler, *self.workers}:
            ended.wait()
        options = ["--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
        while len(self.workers) < count:
            self.workers.append(self._start("worker", self.address, *options))
        wait_for(lambda: all("Registered to" in self._log(worker) for worker in self.workers))
        wait_for(lambda: "Scheduler at" in self._log(self.scheduler))
        with Client(self.address, set_as_default=False) as client:
            wait_for(lambda: len(client.nthreads()) == count)

    def end_a_worker(self, how=signal.SIGKILL):
        self.workers.pop(0).send_signal(how)

    def logs(self):
        return "".join(map(self._log, self._started))

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()

    def _log(self, process):
        return (self._folder / f"{self._started.index(process)}.log").read_text()

    def _start(self, program, *arguments):
        own = self._folder / str(len(self._started))
        own.mkdir()
        settings = {
            "TWINPRINT_CACHE": str(own),
            "DASK_TEMPORARY_DIRECTORY": str(own),
            "PYTHONPATH": os.pathsep.join(str(Path(__file__).parents[2] / p) for p in ("", "src")),
        }
        with own.with_suffix(".log").open("w") as log:
            self._started.append(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", program, *arguments, *_ON_LOOPBACK],
                    cwd=own,
                    env=os.environ | _IDLE_QUIETLY | settings,
                    stderr=log,
                )
            )
        return self._started[-1]
