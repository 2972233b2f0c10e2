"""What `add` tells its caller."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from twinprint.errors import TwinprintError
from twinprint.records import Kind

Status = Literal["added", "updated", "moved", "unchanged", "skipped", "failed"]


@dataclass(frozen=True)
class Addition:
    """What became of one file that was offered to `add`."""

    name: str
    status: Status
    kind: Kind | None = None
    error: TwinprintError | None = None
    warnings: tuple[str, ...] = ()
    partial: bool = False

    def to_json(self) -> dict[str, Any]:
        """As `add --json` prints it."""
        return vars(self) | {"error": self.error and str(self.error)}


@dataclass(frozen=True)
class Summary:
    """What became of a whole `add`."""

    counts: Counter[Status] = field(default_factory=Counter)
    failures: list[Addition] = field(default_factory=list)
