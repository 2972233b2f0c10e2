"""The worker's part of `add`: from a file to its registration."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from twinprint.catalogue.handle import Handle, method_called, wrong_kind
from twinprint.catalogue.sources import digest_of, warnings_of
from twinprint.errors import CatalogueError, MediaError, TooLittleDetail
from twinprint.media import Media, Video, files, open_media
from twinprint.store import Fingerprint, Original, Registration, Store
from twinprint.store.index_files import Keys
from twinprint.workers import alive, report


@dataclass(frozen=True)
class Order:
    name: str
    source: Any
    path: str | None
    methods: tuple[str, ...]
    label: str | None
    force: bool
    """Decode it even if the catalogue has fingerprints of equal bytes."""


@dataclass(frozen=True)
class Prepared:
    registration: Registration
    keys: list[tuple[str, int, int, Keys]]
    """For each new fingerprint: its method, the version of the keys, its id and the keys."""
    familiar: bool
    """Whether the catalogue already had equal bytes, under any name."""


def stamp(path: str) -> dict[str, Any]:
    """The fields of an `Original` that show whether its file has been touched."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError) as error:
        raise MediaError(files.describe_failure(error)) from error
    # The database's integers have 63 bits and a sign, which some file systems exceed.
    return {
        "file_size": status.st_size,
        "modified_ns": max(-(2**63), min(status.st_mtime_ns, 2**63 - 1)),
        "changed_ns": max(-(2**63), min(status.st_ctime_ns, 2**63 - 1)),
        "inode": status.st_ino % 2**63,
    }


def prepare(handle: Handle, order: Order) -> Prepared:
    facts = stamp(order.path) if order.path else {}
    with open_media(order.source, progress=report) as media:
        methods = [name for name in order.methods if media.kind in method_called(name).kinds]
        if not methods:
            raise wrong_kind(order.methods[0], media.kind)
        digest = digest_of(order.source)
        twin, ready = _reusable(handle.store, digest, [] if order.force else methods)
        notes = list(twin.warnings) if twin and ready else []
        fingerprints = tuple(ready.get(m) or _fingerprint(m, media, notes) for m in methods)
        original = Original(
            name=order.name,
            kind=media.kind,
            added=time.time(),
            path=order.path,
            digest=digest,
            size=media.size,
            duration=media.duration if isinstance(media, Video) else None,
            label=order.label,
            warnings=tuple(dict.fromkeys(warnings_of(media) + notes)),
            partial=media.partial,
            **facts,
        )
    if twin and ready:
        original = replace(original, duration=twin.duration, partial=twin.partial or media.partial)
    if order.path:
        now = stamp(order.path)
        if any(now[fact] != facts[fact] for fact in ("file_size", "modified_ns")):
            raise MediaError("The file changed while it was being read; add it again.")
    keys = []
    for new in fingerprints:
        if new.method not in ready and new.id and new.data is not None:
            alive()
            method = method_called(new.method)
            keys.append((new.method, method.keys_version, new.id, method.keys(new.data)))
    return Prepared(Registration(original, fingerprints), keys, twin is not None)


def _reusable(
    store: Store, digest: str, methods: list[str]
) -> tuple[Original | None, dict[str, Fingerprint]]:
    """An original of equal bytes, with those of its fingerprints that are current and sound."""
    ready: dict[str, Fingerprint] = {}
    for twin in store.with_digest(digest, limit=1):
        for name in methods:
            with suppress(CatalogueError):
                found = store.fingerprint(twin.name, name)
                if found and found.version == method_called(name).version:
                    ready[name] = found
        # Another process may have given that name other content meanwhile.
        if (now := store.original(twin.name)) and now.digest == digest:
            return twin, ready
    return None, {}


def _fingerprint(name: str, media: Media, notes: list[str]) -> Fingerprint:
    alive()
    method = method_called(name)
    try:
        return Fingerprint(name, method.version, method.fingerprint(media))
    except TooLittleDetail as error:
        notes.append(blank_warning(error))
        return Fingerprint(name, method.version, None)


def blank_warning(error: TooLittleDetail) -> str:
    return f"{error} It can match only a file with equal bytes."
