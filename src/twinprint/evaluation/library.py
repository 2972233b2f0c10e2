"""The media that an evaluation draws on."""

import csv
import hashlib
import os
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from twinprint.errors import NotMediaError, TwinprintError
from twinprint.evaluation.digests import digest
from twinprint.evaluation.workshop import Workshop
from twinprint.media import Audio, Still, Video, open_any
from twinprint.media.walk import walk
from twinprint.output_folder import marker_of
from twinprint.records import Kind
from twinprint.workers import report

_HIGHEST_RATE = 30.0
_HASHED_BYTES = 1 << 24


@dataclass(frozen=True)
class Item:
    name: str
    path: Path
    kind: Kind
    content: str
    """Its length and a digest of its first 16 MiB."""
    duration: float = 0.0
    rate: float = 0.0
    """Frames a second, at most 30."""


def survey(
    paths: Sequence[Path], workshop: Workshop, without: Sequence[Item] = ()
) -> tuple[list[Item], list[str]]:
    """The readable media under `paths`, and a sentence for each file that should be but is not."""
    taken = {item.path.resolve() for item in without}
    entries = [
        entry
        for entry in walk(paths)
        if not _is_our_output(entry.path, paths) and not (taken and entry.path.resolve() in taken)
    ]
    problems = [f"{e.path}: {e.error}" for e in entries if e.error and e.required]
    required = {e.path.absolute(): e.required for e in entries if not e.error}
    found = {}
    for path, facts in workshop.each("Reading", _probe, {digest("probe", p): p for p in required}):
        if not isinstance(facts, TwinprintError):
            found[path] = facts
        elif required[path] or not isinstance(facts, NotMediaError):
            problems.append(f"{path}: {facts}")
    names = short_names(list(found))
    return [
        Item(name, path, **found[path]) for name, path in zip(names, found, strict=True)
    ], problems


def short_names(paths: Sequence[Path]) -> list[str]:
    """File names without extensions, as the challenges have them, unless two would be equal."""
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem for path in paths]
    if len({path.anchor for path in paths}) > 1:
        return [path.as_posix() for path in paths]
    common = os.path.commonpath(paths)
    return [path.relative_to(common).as_posix() for path in paths]


def corpus_groups(corpus: Path) -> dict[str, str]:
    """The group of each file that a corpus's lists put in one, by file name."""
    groups: dict[str, str] = {}
    for listing in filter(Path.is_file, (corpus / "photos.csv", corpus / "videos.csv")):
        with listing.open(encoding="utf-8-sig", newline="") as lines:
            rows = csv.DictReader(lines)
            groups |= {Path(row["file"]).name: row["group"] for row in rows if row["group"]}
    return groups


def _is_our_output(path: Path, tops: Sequence[Path]) -> bool:
    """Whether `path` lies in an evaluation's folder, other than one that was asked for."""
    return any(
        marker_of(folder, "evaluate").is_file()
        and not any(top.is_relative_to(folder) for top in tops)
        for folder in path.parents
    )


def _probe(path: Path) -> dict[str, Any]:
    with open_any(path, progress=report) as media:
        if isinstance(media, Still):
            next(media.pages()).grey((8, 8))
        facts = _pace(media) if isinstance(media, Video) else {}
        if isinstance(media, Audio):
            deque(chain.from_iterable(media.tracks()), 0)  # A header's duration may be a guess.
            facts = {"duration": media.duration or 0}
    with path.open("rb") as file:
        content = hashlib.sha256(file.read(_HASHED_BYTES)).hexdigest()[:20]
    return {"kind": media.kind, "content": f"{content} {path.stat().st_size}", **facts}


def _pace(video: Video) -> dict[str, float]:
    times = [time for time, _ in islice(video.frames(), 13 if video.duration else None)]
    span = times[-1] - times[0]
    rate = min(_HIGHEST_RATE, (len(times) - 1) / span) if span else 1.0
    return {"duration": video.duration or 1 / rate, "rate": round(max(rate, 1.0), 2)}
