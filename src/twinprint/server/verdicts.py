"""People's verdicts. Each is on two contents, so it outlasts names, scans and queues."""

import time
from contextlib import suppress
from typing import Literal

from twinprint.errors import UsageError
from twinprint.server.state import DamagedRecord, Record, State
from twinprint.server.tidying import tidying
from twinprint.store import NotCopy, Store, split_key

Verdict = Literal["copy", "not-copy"]
Status = Literal["waiting", "decided"]


def status_of(pairs: list[Record]) -> Status:
    return "decided" if all(pair["verdict"] for pair in pairs) else "waiting"


class Verdicts:
    """A "not a copy" is in the catalogue, for every search to see, and hides any confirmation."""

    def __init__(self, store: Store, state: State) -> None:
        self._store, self._state = store, state

    def on(self, first: str, second: str) -> Verdict | None:
        pair = _pair(first, second)
        if any(mark.digests == pair for mark in self._store.not_copies(first)):
            return "not-copy"
        with suppress(DamagedRecord):  # That it is there is all that it says.
            if not self._state.get("confirmations", "-".join(pair)):
                return None
        return "copy"

    def give(self, first: str, second: str | None, verdict: Verdict | None) -> None:
        """None withdraws it."""
        if verdict == "not-copy" and second in (None, first):
            raise UsageError(
                "These two have equal bytes, so one is a copy of the other."
                if second
                else "That original came from a hash list, so there is no content to tie a mark to."
            )
        if not second:
            return
        pair = _pair(first, second)
        if verdict == "not-copy":
            self._store.add_not_copy(NotCopy(pair, time.time()))
            with tidying():
                self._state.delete("confirmations", "-".join(pair))
        else:
            was_marked = self.on(*pair) == "not-copy"
            confirmation = {"added": time.time()} if verdict else None
            self._state.change("confirmations", "-".join(pair), lambda _: confirmation)
            if was_marked:
                self._store.remove_not_copy(pair)
        self._store.flush()

    def record(
        self, digest: str, key: str, original_digest: str | None, verdict: Verdict | None
    ) -> None:
        """Put a verdict that has been given in the record, from where webhooks tell of it."""
        collection, name = split_key(key)
        facts = {"digest": digest, "original": name, "original_digest": original_digest}
        with tidying():
            self._store.record("verdict", collection, verdict=verdict, **facts)


def _pair(first: str, second: str) -> tuple[str, str]:
    return min(first, second), max(first, second)
