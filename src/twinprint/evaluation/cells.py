"""Figures as text, the same in the terminal and in the report."""

import math

from twinprint.evaluation.records import Cell

_NOTHING = "–"


def percent(share: float | None) -> str | None:
    """Rounded down, so that 100.0% means all."""
    return None if share is None else f"{math.floor(share * 1000 + 1e-9) / 10:.1f}%"


def as_text(cell: Cell) -> str:
    if cell is None:
        return _NOTHING
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 1000 else f"{cell:.3g}"
