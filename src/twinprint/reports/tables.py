"""CSV in which every name stays text."""

import csv
from collections.abc import Iterable
from typing import IO

from twinprint.exchange.hashlist.entries import guarded

Cell = str | int | float | None


def write_rows(file: IO[str], rows: Iterable[Iterable[Cell]]) -> None:
    """Text is always quoted, so a spreadsheet that splits at semicolons finds no formula either."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(guarded, row) for row in rows)
    file.flush()
