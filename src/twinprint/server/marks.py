"""People's verdicts. "Not a copy" goes into the catalogue, by digest, for every search to see."""

import time
from typing import Literal

from twinprint.errors import UsageError
from twinprint.server.state import Record
from twinprint.store import NotCopy, Store

Verdict = Literal["copy", "not-copy"]
Status = Literal["waiting", "decided"]


def status_of(pairs: list[Record]) -> Status:
    return "decided" if all(pair["verdict"] for pair in pairs) else "waiting"


def apply_verdict(
    store: Store, pair: Record, digests: tuple[str, str | None], verdict: Verdict | None
) -> None:
    """None withdraws the pair's verdict."""
    if "not-copy" in (verdict, pair["verdict"]):
        set_mark(store, *digests, not_copy=verdict == "not-copy")
    pair["verdict"] = verdict


def set_mark(store: Store, first: str | None, second: str | None, *, not_copy: bool) -> None:
    if first and second and first != second:
        pair = min(first, second), max(first, second)
        if not_copy:
            store.add_not_copy(NotCopy(pair, time.time()))
        else:
            store.remove_not_copy(pair)
        store.flush()
    elif not_copy:
        raise UsageError(
            "These two have equal bytes, so one is a copy of the other."
            if first and second
            else "That original came from a hash list, so there is no content to tie a mark to."
        )
