"""Moving the spare copies aside, and back."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from twinprint.catalogue.sources import absolute
from twinprint.dupes.companions import Companions
from twinprint.dupes.journal import Move, is_record, moved_files, read_record, write_record
from twinprint.dupes.records import Duplicates, File, Problem
from twinprint.dupes.relocation import are_twins, relocate
from twinprint.errors import UsageError

ONLY_LOCAL = "Copies are moved only when no URL is searched."


@dataclass
class Moved:
    record: Path | None
    """What `undo_moves` takes. None if there was nothing to move."""
    files: int = 0
    """Sidecars and partners included."""
    bytes: int = 0
    problems: list[Problem] = field(default_factory=list)


@dataclass
class _Parcel:
    """Files of one name that travel together."""

    copies: list[tuple[File, File]]
    """Each spare copy, with its best copy."""
    paths: list[Path]


def move_copies(duplicates: Duplicates, folder: str | os.PathLike[str]) -> Moved:
    """Move every spare copy below `folder`, with its sidecars. A Live Photo moves whole."""
    if not all(file.is_local for file in duplicates.files):
        raise UsageError(ONLY_LOCAL)
    folder = Path(absolute(folder))
    moved = Moved(None)
    parcels = list(_parcels(duplicates))
    if not parcels:
        return moved
    folder.mkdir(parents=True, exist_ok=True)
    plans = list(_plans(parcels, folder))
    moved.record = write_record(folder, [move for plan in plans for move in plan])
    for parcel, plan in zip(parcels, plans, strict=True):
        if changed := [f for pair in parcel.copies for f in pair if not f.is_unchanged()]:
            message = f"Not moved, because {changed[0].name} has changed or gone since it was read."
            moved.problems.append(Problem(parcel.copies[0][0].name, message))
            continue
        for move in plan:
            if not _try_to_move(move.source, move.target, moved):
                break
    return moved


def undo_moves(record: str | os.PathLike[str]) -> Moved:
    """Put back what a record lists, however far that move, or an earlier undo, came.

    The record is deleted once every file is back.
    """
    path = Path(absolute(record))
    if path.is_dir():
        records = sorted(filter(is_record, path.iterdir()))
        if not records:
            raise UsageError(f"{record} holds no record of moves, so there is nothing to undo.")
        if len(records) > 1:
            raise UsageError(
                f"{record} holds {len(records)} records of moves; name the one to undo."
            )
        [path] = records
    moved = Moved(path)
    for move in read_record(path):
        here, home = os.path.lexists(move.target), os.path.lexists(move.source)
        if here and home:
            _drop_twin(move, moved)
        elif here:
            _try_to_move(move.target, move.source, moved)
        elif not home:
            moved.problems.append(Problem(str(move.source), f"It is no longer at {move.target}."))
        with suppress(OSError):
            for folder in move.target.parents[
                : len(move.target.relative_to(path.parent).parts) - 1
            ]:
                folder.rmdir()
    if not moved.problems:
        path.unlink()
    return moved


def _drop_twin(move: Move, moved: Moved) -> None:
    """A kill between making the new name and removing the old one leaves both."""
    with suppress(OSError):
        if are_twins(move.source, move.target):
            move.target.unlink()
            moved.files += 1
            return
    message = f"Another file is there now, so the moved one stays at {move.target}."
    moved.problems.append(Problem(str(move.source), message))


def _try_to_move(source: Path, target: Path, moved: Moved) -> bool:
    try:
        size = source.lstat().st_size
        relocate(source, target)
    except OSError as error:
        moved.problems.append(Problem(str(source), f"Not moved: {error.strerror or error}."))
        return False
    moved.files += 1
    moved.bytes += size
    return True


def _parcels(duplicates: Duplicates) -> Iterator[_Parcel]:
    companions = Companions(duplicates.files)
    spare = {Path(f.path): (f, group.best) for group in duplicates.groups for f in group.spare}
    seen: set[Path] = set()
    for path in spare:
        if path in seen:
            continue
        family = [path, *companions.namesakes(path)]
        going = [each for each in family if each in spare and each not in seen]
        seen.update(going)
        sidecars = [sidecar for each in going for sidecar in companions.own_sidecars(each)]
        if going == family:  # A namesake that stays keeps what they share.
            sidecars += companions.shared_sidecars(path)
        yield _Parcel([spare[each] for each in going], list(dict.fromkeys(going + sidecars)))


def _plans(parcels: list[_Parcel], folder: Path) -> Iterator[list[Move]]:
    """Files keep their names and subfolders. Where one is taken, a parcel goes into "2", "3"..."""
    parents = {parcel.paths[0].parent for parcel in parcels}
    one_drive = len({parent.anchor for parent in parents}) == 1
    root = Path(os.path.commonpath(parents)) if one_drive else None
    promised = {path for r in filter(is_record, folder.iterdir()) for path in moved_files(r)}
    taken = {path.lower() for path in promised}
    for parcel in parcels:
        for number in count(1):
            top = folder if number == 1 else folder / str(number)
            targets = [top / path.relative_to(root or path.anchor) for path in parcel.paths]
            if not any(os.path.lexists(path) or str(path).lower() in taken for path in targets):
                break
        taken.update(str(path).lower() for path in targets)
        yield [Move(*pair) for pair in zip(parcel.paths, targets, strict=True)]
