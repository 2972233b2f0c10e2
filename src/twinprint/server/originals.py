"""The catalogue's originals as clients know them, and the files of those that were uploaded."""

import base64
import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from twinprint.catalogue import Catalogue
from twinprint.catalogue.additions import Addition
from twinprint.catalogue.distant import stamp
from twinprint.catalogue.results import FileProgress
from twinprint.catalogue.sources import digest_of
from twinprint.errors import MediaError
from twinprint.server.refusals import Conflict, NotFound
from twinprint.server.state import Leases, Record, State
from twinprint.store import Original


def id_of(name: str) -> str:
    """A name in a form that any URL can hold."""
    return base64.urlsafe_b64encode(name.encode(errors="surrogatepass")).decode().rstrip("=")


def name_of(id_: str) -> str:
    try:
        return base64.b64decode(id_ + "=" * (-len(id_) % 4), b"-_", validate=True).decode(
            errors="surrogatepass"
        )
    except ValueError:
        raise NotFound("That is no original's id.") from None


def describe(original: Original) -> Record:
    shown = "name", "kind", "label", "added", "size", "duration", "digest", "partial", "warnings"
    return {"id": id_of(original.name)} | {field: getattr(original, field) for field in shown}


class Originals:
    def __init__(self, catalogue: Catalogue, state: State, leases: Leases) -> None:
        self._catalogue, self._store = catalogue, catalogue.store
        self._state, self._leases = state, leases

    def require(self, id_: str) -> Original:
        if original := self._store.original(name_of(id_)):
            return original
        raise NotFound("The catalogue has no such original.")

    def register(
        self,
        file: IO[bytes],
        progress: FileProgress,
        *,
        name: str,
        methods: Sequence[str],
        label: str | None,
        replace: bool,
        keep: bool,
    ) -> Record:
        with self._alone(name):
            old = self._store.original(name)
            if old and not replace and old.digest != digest_of(file):
                raise Conflict(
                    "The catalogue has a different original of this name; "
                    "give another name, or ask to replace it."
                )
            # An upload of the file that it was added from must not cut the tie to that file.
            source = old.path if old and not replace and self._is_intact(old) else None
            additions: list[Addition] = list(
                self._catalogue.add_each(
                    source or file, methods=methods, name=name, label=label, progress=progress
                )
            )
            if error := additions[0].error:
                raise error
            new = self.require(id_of(name))
            if keep and not source:
                # The record first, so that no file is ever stored that `sweep` cannot find.
                self._state.put("uploads", _key(new), {"id": _key(new), "name": name})
                self._state.keep_file(_key(new), file)
            if old:
                self._drop_if_stale(name, _key(old))
        return describe(new) | {"status": additions[0].status}

    def remove(self, original: Original) -> None:
        with self._alone(original.name):
            self._store.remove([original.name])
            self._drop_if_stale(original.name, _key(original))

    def file(self, original: Original) -> Path | None:
        """A file with the very content that was registered, if there still is one."""
        if original.path and self._is_intact(original):
            return Path(original.path)
        return self._state.file(_key(original))

    def sweep(self) -> None:
        """Erase the uploads of originals that other programs have removed or replaced."""
        for upload in self._state.each("uploads"):
            if self._is_stale(upload["name"], upload["id"]):
                with suppress(Conflict), self._alone(upload["name"]):
                    self._drop_if_stale(upload["name"], upload["id"])

    def _alone(self, name: str) -> AbstractContextManager[None]:
        return self._leases.holding(f"original-{_hashed(name)}")

    def _is_stale(self, name: str, key: str) -> bool:
        original = self._store.original(name)
        return not original or _key(original) != key

    def _drop_if_stale(self, name: str, key: str) -> None:
        if self._is_stale(name, key):
            self._state.drop_file(key)
            self._state.delete("uploads", key)

    def _is_intact(self, original: Original) -> bool:
        if not original.path:
            return False
        try:
            now = stamp(original.path)
            if all(getattr(original, fact) == value for fact, value in now.items()):
                return True
            resized = now["file_size"] != original.file_size
            return not resized and _digest_at(original.path, *now.values()) == original.digest
        except MediaError:
            return False


@lru_cache(maxsize=4096)
def _digest_at(path: str, *_stamp: int) -> str:
    return digest_of(path)


def _hashed(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:32]


def _key(original: Original) -> str:
    return f"original-{_hashed(original.name)}-{original.digest}"
