"""Moving whole catalogues, and others' hash lists, in and out."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from twinprint.catalogue.handle import method_called
from twinprint.catalogue.results import about
from twinprint.errors import FormatError, MediaError, UsageError
from twinprint.exchange.archive import is_archive, read_archive, write_archive
from twinprint.files import remove_stale_temporaries, write_privately
from twinprint.media.files import open_path
from twinprint.methods import METHOD_NAMES
from twinprint.store import Fingerprint, Original, Registration, Store
from twinprint.store.base import Entry
from twinprint.workers import Pool

if TYPE_CHECKING:
    from twinprint.exchange.hashlist import ListedHash

Advance = Callable[[], None]
"""Called for each entry."""

_BATCH_BYTES = 1 << 14
_LOW_QUALITY = "Its hash has too low a quality to match anything."


@dataclass(frozen=True)
class Imported:
    counts: Counter[str]
    """As `Store.load` gives them."""
    methods: tuple[str, ...]
    """Those with which the imported originals can be found."""
    low_quality: int = 0
    """How many hashes of a list can match nothing."""


def export(store: Store, path: Path, *, overwrite: bool, advance: Advance | None) -> int:
    store.holdings()  # A missing catalogue is reported before anything is written.
    if path.parent.resolve().is_relative_to(store.folder.resolve()):
        raise UsageError("Write the export outside the catalogue's own folder.")
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is a folder or a device; name a file.")
    try:
        if not overwrite and os.path.lexists(path):
            raise FileExistsError
        remove_stale_temporaries(path.parent)
        with closing(store.dump()) as entries, write_privately(path, overwrite=overwrite) as file:
            return write_archive(_counted(entries, advance), file)
    except FileExistsError:
        raise UsageError(f"{path} exists; choose another name, or use --force.") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from error


def import_(
    store: Store, pool: Pool, path: Path, *, overwrite: bool, label: str | None,
    advance: Advance | None,
) -> Imported:  # fmt: skip
    """The file is read whole first, so that a bad one does not even create the catalogue."""
    try:
        file = open_path(path)
    except MediaError as error:
        raise FormatError(f"{path}: {error}") from error
    with file:
        entries: Iterable[Entry]
        low_quality = 0
        if is_archive(file):
            try:
                methods = _verify(file, pool)
            except FormatError as error:
                raise about(str(path), error) from error
            store.create()
            entries = read_archive(file)
        else:
            listed = _read_list(store, path, overwrite)
            methods = tuple({entry.method for entry in listed})
            low_quality = sum(entry.fingerprint is None for entry in listed)
            entries = map(partial(_registration, time.time()), listed)
        entries = (_labelled(entry, label) for entry in entries)
        counts = store.load(_counted(entries, advance), replace=overwrite)
    store.flush()
    return Imported(counts, tuple(sorted(methods)), low_quality)


def _verify(file: IO[bytes], pool: Pool) -> tuple[str, ...]:
    """The methods of an export, once each of its fingerprints has proved readable."""
    registrations = (entry for entry in read_archive(file) if isinstance(entry, Registration))
    methods: set[str] = set()
    with closing(pool.map(_verify_batch, _batches(registrations))) as verified:
        for each in verified:
            methods.update(each)
    file.seek(0)
    return tuple(methods)


def _batches(registrations: Iterable[Registration]) -> Iterator[list[Registration]]:
    """A hash is checked in less time than it takes to send it to a worker."""
    batch: list[Registration] = []
    size = 0
    for registration in registrations:
        batch.append(registration)
        size += sum(len(each.data or b" ") for each in registration.fingerprints)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _verify_batch(batch: list[Registration]) -> set[str]:
    for registration in batch:
        for fingerprint in registration.fingerprints:
            _verify_fingerprint(registration.original.name, fingerprint)
    return {each.method for registration in batch for each in registration.fingerprints}


def _verify_fingerprint(name: str, fingerprint: Fingerprint) -> None:
    method = method_called(fingerprint.method) if fingerprint.method in METHOD_NAMES else None
    if not method or method.name != fingerprint.method or fingerprint.version > method.version:
        raise FormatError(
            f"This release cannot read version {fingerprint.version} of the method "
            f"{fingerprint.method}; upgrade twinprint."
        )
    try:
        if fingerprint.data is not None:
            method.keys(fingerprint.data)
    except FormatError as error:
        raise FormatError(f"The {method.name} fingerprint of {name} is damaged.") from error


def _read_list(store: Store, path: Path, overwrite: bool) -> list["ListedHash"]:
    from twinprint.exchange.hashlist import read_hash_list

    hashes = list(read_hash_list(path))
    store.create()
    if overwrite or not store.holdings():
        return hashes
    return [
        replace(each, name=each.qualified_name)
        if _is_taken(store, each.name, _fingerprint(each))
        else each
        for each in hashes
    ]


def _fingerprint(listed: "ListedHash") -> Fingerprint:
    return Fingerprint(listed.method, listed.version, listed.fingerprint)


def _registration(now: float, listed: "ListedHash") -> Registration:
    warnings = (_LOW_QUALITY,) if listed.fingerprint is None else ()
    original = Original(
        name=listed.name, kind=listed.kind, added=now, label=listed.label, warnings=warnings
    )
    return Registration(original, (_fingerprint(listed),))


def _is_taken(store: Store, name: str, fingerprint: Fingerprint) -> bool:
    """Whether `name` stands for other content, as far as one hash can tell."""
    if not (known := store.original(name)):
        return False
    if fingerprint.data is None and known.digest:
        return True
    return store.fingerprint(name, fingerprint.method) != fingerprint


def _labelled(entry: Entry, label: str | None) -> Entry:
    if label and isinstance(entry, Registration) and entry.original.label is None:
        return replace(entry, original=replace(entry.original, label=label))
    return entry


def _counted(entries: Iterable[Entry], advance: Advance | None) -> Iterator[Entry]:
    for entry in entries:
        if advance:
            advance()
        yield entry
