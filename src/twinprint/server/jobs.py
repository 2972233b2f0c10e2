"""Long work, stored with its file, so that whichever server is running will finish it."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import IO

from twinprint.errors import TwinprintError
from twinprint.media import Progress
from twinprint.server.access import Caller
from twinprint.server.deadline import Deadline
from twinprint.server.refusals import Busy, Conflict, NotFound
from twinprint.server.settings import Limits
from twinprint.server.state import DamagedRecord, Leases, Record, State
from twinprint.server.state.layout import JOB
from twinprint.server.tidying import surviving, tidying

Perform = Callable[[Record, IO[bytes] | None, Progress], Record]
"""Carries out an order on its file."""

_MOST_STARTS = 3
"""A job that was running at this many crashes may be their cause."""
_KEPT_SECONDS = 24 * 3600
_POLL, _REPORT_INTERVAL = 2.0, 0.4
_SHOWN = "id", "status", "created", "finished", "progress", "result", "error"
_UNFINISHED = "running", "queued"

_log = logging.getLogger("twinprint.server")


class Jobs:
    def __init__(self, state: State, leases: Leases, limits: Limits, perform: Perform) -> None:
        self._state, self._leases, self._limits, self._perform = state, leases, limits, perform
        self._news = threading.Event()
        self._stopping = False

    def submit(self, order: Record, file: IO[bytes] | None, caller: Caller) -> Record:
        if self.unfinished() >= self._limits.queue:
            raise Busy(f"{self._limits.queue} jobs are unfinished already; try again later.")
        id_ = secrets.token_hex(16)
        job = dict.fromkeys(_SHOWN) | {"id": id_, "status": "queued", "created": time.time()}
        job |= {"order": order, "caller": caller.id, "has_file": bool(file), "starts": 0}
        with self._leases.holding(_key(id_)), self._state.keeping(_key(id_), file):
            self._state.put("jobs", id_, job)
        self._news.set()
        return _shown(job)

    def get(self, id_: str, caller: Caller) -> Record:
        job = self._state.get("jobs", id_)
        if not job or not (job["caller"] == caller.id or caller.may("admin")):
            raise NotFound("There is no such job.")
        return _shown(job)

    def cancel(self, id_: str, caller: Caller) -> None:
        """Forget a job. If it is running, it stops at its next report."""
        self.get(id_, caller)
        self._state.delete("jobs", id_)
        with tidying():
            self._state.drop_file(_key(id_))

    def unfinished(self) -> int:
        return sum(self._state.count("jobs", status) for status in _UNFINISHED)

    def work(self) -> None:
        """Run one job after another until `stop`. Several threads may do so."""
        while not self._stopping:
            self._news.clear()
            found = False
            with surviving("Jobs cannot run"):
                found = self._run_next()
            if not found and not self._stopping:
                self._news.wait(_POLL)

    def stop(self) -> None:
        """No job begins, and one that fails goes back to the queue: its worker was stopped."""
        self._stopping = True
        self._news.set()

    def sweep(self) -> None:
        for key in self._state.file_keys(JOB):
            if not self._is_needed(key):
                with suppress(Conflict), self._leases.erasing(key):
                    if not self._is_needed(key):
                        self._state.drop_file(key)
        for job in self._state.each("jobs"):
            if job["finished"] and time.time() - job["finished"] > _KEPT_SECONDS:
                self._state.delete("jobs", job["id"])

    def _is_needed(self, file_key: str) -> bool:
        with suppress(DamagedRecord):
            job = self._state.get("jobs", file_key.removeprefix(JOB))
            return job is not None and not job["finished"]
        return False

    def _run_next(self) -> bool:
        # A running job whose lease can be taken has lost its server.
        for id_ in (
            job["id"] for status in _UNFINISHED for job in self._state.each("jobs", status)
        ):
            if self._leases.take(_key(id_)):
                try:
                    job = self._state.get("jobs", id_)
                    if job and not (job["finished"] or self._stopping):
                        self._run(job)
                finally:
                    self._leases.release(_key(id_))
                return True
        return False

    def _run(self, job: Record) -> None:
        id_ = job["id"]
        self._state.amend("jobs", id_, status="running", starts=job["starts"] + 1)
        try:
            ending: Record = {"status": "done", "result": self._attempt(job)}
        except TwinprintError as error:
            ending = {"status": "failed", "error": str(error)}
        except Exception:
            _log.exception("Job %s failed.", id_)
            ending = {"status": "failed", "error": "The server failed; its log has the cause."}
        if self._stopping and "error" in ending:
            self._state.amend("jobs", id_, status="queued", starts=job["starts"], progress=None)
            return
        self._state.amend("jobs", id_, finished=time.time(), **ending)
        self._state.drop_file(_key(id_))

    def _attempt(self, job: Record) -> Record:
        if job["starts"] >= _MOST_STARTS:
            raise TwinprintError(f"The server went down {_MOST_STARTS} times during this job.")
        path = self._state.file(_key(job["id"]))
        if job["has_file"] and not path:
            raise TwinprintError("The job's file was not stored; send it again.")
        deadline = Deadline(self._limits.job_seconds, "send a shorter file", self._reporter(job))
        with path.open("rb") if path else nullcontext() as file:
            return self._perform(job["order"], file, deadline)

    def _reporter(self, job: Record) -> Progress:
        due = 0.0

        def report(done: float, total: float | None) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _REPORT_INTERVAL
                share = round(min(1.0, done / total), 3) if total else None
                if not self._state.amend("jobs", job["id"], progress=share):
                    raise NotFound("The job was cancelled.")

        return report


def _shown(job: Record) -> Record:
    return {field: job[field] for field in _SHOWN} | {"action": job["order"]["action"]}


def _key(id_: str) -> str:
    return JOB + id_
