"""Find edited copies of pictures and videos."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from twinprint.errors import (
    CatalogueError,
    FormatError,
    LimitError,
    MediaError,
    TwinprintError,
    UsageError,
)
from twinprint.records import Coverage, Match, Refusal, Segment, Similar

if TYPE_CHECKING:
    from twinprint.catalogue import (
        Addition,
        Catalogue,
        Comparison,
        Result,
        Summary,
        Url,
        compare,
        compare_result,
        rows,
    )

__all__ = [
    "Addition",
    "Catalogue",
    "CatalogueError",
    "Comparison",
    "Coverage",
    "FormatError",
    "LimitError",
    "Match",
    "MediaError",
    "Refusal",
    "Result",
    "Segment",
    "Similar",
    "Summary",
    "TwinprintError",
    "Url",
    "UsageError",
    "compare",
    "compare_result",
    "rows",
]


def __getattr__(name: str) -> Any:
    """The catalogue needs NumPy, which `twinprint --help` should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("twinprint.catalogue"), name)
