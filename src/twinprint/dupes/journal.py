"""The record of a move: one JSON file, written whole before the first file is touched."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from twinprint.catalogue.sources import absolute
from twinprint.dupes.relocation import sync
from twinprint.errors import FormatError, MediaError
from twinprint.files import temporary_path, write_privately
from twinprint.media.files import open_path

_FORMAT, _VERSION = "twinprint-moves", 1
_FIRST_BYTES = 1 << 20


@dataclass(frozen=True)
class Move:
    source: Path
    target: Path
    link: str | None = None
    """What a symbolic link that takes the place of `source` says."""


def is_record(path: Path) -> bool:
    return path.name.startswith(f"{_FORMAT}-") and path.suffix == ".json"


def records_in(folder: Path) -> list[Path]:
    return sorted(filter(is_record, folder.iterdir()))


def write_record(folder: Path, moves: list[Move]) -> Path:
    """Targets are stored relative to the record, so the folder may be renamed or remounted.

    The folder must be locked.
    """
    entries = [
        {"from": str(move.source), "to": move.target.relative_to(folder).as_posix()}
        | ({"link": move.link} if move.link else {})
        for move in moves
    ]
    text = json.dumps({"format": _FORMAT, "version": _VERSION, "moves": entries}, indent=1)
    temporary_path(folder, _FORMAT).unlink(missing_ok=True)
    for number in count(1):
        path = folder / f"{_FORMAT}-{time.strftime('%Y%m%d-%H%M%S')}-{number}.json"
        with suppress(FileExistsError):
            with write_privately(path, overwrite=False, tag=_FORMAT) as file:
                file.write(f"{text}\n".encode())
            break
    sync(folder)
    return path


def read_record(path: Path) -> list[Move]:
    folder = Path(absolute(path)).parent
    try:
        with open_path(path) as file:
            # A video that was named by mistake is not read whole.
            start = file.read(_FIRST_BYTES)
            record = json.loads(start + file.read() if _FORMAT.encode() in start else start)
        if record["format"] != _FORMAT:
            raise ValueError
        if record["version"] > _VERSION:
            raise FormatError(f"{path} was written by a later release; upgrade twinprint.")
        moves = [
            Move(Path(entry["from"]), folder / entry["to"], entry.get("link"))
            for entry in record["moves"]
        ]
    except MediaError as error:
        raise FormatError(f"{path}: {error}") from error
    except json.JSONDecodeError as error:
        raise FormatError(
            f"{path} is no record of moves: line {error.lineno} is not JSON."
        ) from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise FormatError(f"{path} is no record of moves.") from error
    for move in moves:
        inside = folder in Path(os.path.normpath(move.target)).parents
        if not inside or not move.source.is_absolute():
            raise FormatError(f"{path} is damaged: it cannot have moved {move.source}.")
    return moves


def readable_moves(record: Path) -> list[Move]:
    """None, if the record cannot be read."""
    try:
        return read_record(record)
    except (FormatError, OSError):
        return []
