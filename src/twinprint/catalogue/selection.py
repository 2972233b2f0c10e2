"""Narrowing a listing of originals."""

from dataclasses import dataclass

from twinprint.store import Original


@dataclass(frozen=True, kw_only=True)
class Selection:
    label: str | None = None
    """A whole label, or one of its parts between commas, in any case. Empty stands for none."""
    kind: str | None = None
    since: float | None = None
    """Seconds since 1970. An original must have been added from then on, and before `until`."""
    until: float | None = None

    def __call__(self, original: Original) -> bool:
        return (
            self.kind in (None, original.kind)
            and (self.since is None or original.added >= self.since)
            and (self.until is None or original.added < self.until)
            and (self.label is None or _has_label(original, self.label.casefold()))
        )


def _has_label(original: Original, wanted: str) -> bool:
    label = (original.label or "").casefold()
    return wanted == label or wanted in filter(None, map(str.strip, label.split(",")))
