"""The confirmed copies, and the commands that move them and bring them back."""

import os
from collections.abc import Iterable
from pathlib import Path

from twinprint.server.originals import name_of
from twinprint.server.state import Record
from twinprint.shell import command
from twinprint.store import Store

_LISTED = 200
_MOST_FOLDERS = 20


def plan(confirmed: Iterable[tuple[Record, Record]], store: Store) -> Record:
    """`confirmed` holds pairs of a best copy and a lesser one."""
    from twinprint.dupes.journal import records_in

    copies, folders = [], set()
    for best, copy in confirmed:
        paths = [_path(each, store) for each in (best, copy)]
        state = "kept" if copy["keep"] else "uploaded"
        if paths[0] and paths[1] and not copy["keep"]:
            state = "spare" if paths[1].exists() else "gone"
            folders |= {path.parent for path in paths if path} if state == "spare" else set()
        shown = {field: copy[field] for field in ("id", "name", "bytes", "keep")}
        copies.append(shown | {"state": state})
    spare = [copy for copy in copies if copy["state"] == "spare"]
    target = Path.home() / "twinprint-spare"
    options = "--catalogue", store.location, "--confirmed", "--move-to", target
    records = records_in(target) if target.is_dir() else []
    return {
        "copies": sorted(copies, key=lambda copy: copy["state"] != "spare")[:_LISTED],
        "total": len(copies),
        "spare": len(spare),
        "bytes": sum(copy["bytes"] for copy in spare),
        "move": command("dupes", *_outermost(folders), *options) if spare else None,
        "undo": [command("undo", each) for each in records or [target] * bool(spare)],
    }


def _path(member: Record, store: Store) -> Path | None:
    """None for an upload, and for a picture in a document."""
    key = name_of(member["id"])
    place = store.place(key) or store.original(key)
    return Path(place.path) if place and place.path and not place.member else None


def _outermost(folders: set[Path]) -> list[Path]:
    """Few enough for a command line, where they have a folder in common."""
    outer = sorted(each for each in folders if folders.isdisjoint(each.parents))
    if len(outer) > _MOST_FOLDERS and len({each.parts[:2] for each in outer}) == 1:
        return [Path(os.path.commonpath(outer))]
    return outer
