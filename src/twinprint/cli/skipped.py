"""What a batch did not read, for its summary."""

from twinprint.cli import output
from twinprint.media.walk import CLUTTER

_MOST_REASONS = 20
_MOST_FOR_A_REASON = 10
"""So that a data set's thousands of captions do not crowd out the one unread archive."""


class Skipped:
    def __init__(self, option: str = "--json") -> None:
        """`option` is the one that names them all."""
        self._option = option
        self.count = 0
        self._named: dict[str, list[str]] = {}
        self._unnamed = 0

    def take(self, name: str, reason: str) -> None:
        self.count += 1
        if reason == CLUTTER:
            return
        if reason not in self._named and len(self._named) < _MOST_REASONS:
            self._named[reason] = []
        if reason in self._named and len(self._named[reason]) < _MOST_FOR_A_REASON:
            self._named[reason].append(name)
        else:
            self._unnamed += 1

    def name_them(self) -> None:
        for reason, names in self._named.items():
            for name in names:
                output.note(f"Skipped {name}: {reason}")
        if self._unnamed:
            output.note(f"Skipped {self._unnamed:,} more, which {self._option} names.")
