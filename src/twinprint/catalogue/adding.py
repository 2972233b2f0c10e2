"""The caller's part of `add`: decide what needs reading, and commit each file as it is done."""

import os
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from twinprint.catalogue.additions import Addition, Status
from twinprint.catalogue.distant import facts_of
from twinprint.catalogue.fingerprinting import Order, Prepared, prepare
from twinprint.catalogue.handle import Handle, Traits
from twinprint.catalogue.indexes import seal_index
from twinprint.catalogue.results import FileProgress
from twinprint.catalogue.sources import Item, outcome
from twinprint.errors import MediaError, TwinprintError, UsageError
from twinprint.index.live import NewKeys
from twinprint.methods import METHOD_NAMES
from twinprint.store import Original, Store
from twinprint.workers import Pool

_Step = Prepared | Addition | TwinprintError


@dataclass(frozen=True, kw_only=True)
class Adding:
    store: Store
    handle: Handle
    pool: Pool
    methods: list[Traits]
    name: str | None
    label: str | None
    force: bool
    progress: FileProgress | None

    def run(self, items: Iterable[Item]) -> Generator[Addition, None, None]:
        changed = False
        keys = NewKeys(self.store.folder)
        work: Iterable[tuple[Item, Any]] = ((item, self._begin(item)) for item in items)
        try:
            with closing(self.pool.in_order(work)) as steps:
                for item, future in steps:
                    addition = self._finish(item, outcome(future.result), keys)
                    changed |= addition.status in ("added", "updated", "moved")
                    yield addition
        finally:
            if changed:
                keys.save()
                self.store.flush()
        for method in keys.bulky():
            self.pool.call(seal_index, self.handle, method)

    def _begin(self, item: Item) -> Future[_Step] | _Step:
        if item.error:
            return item.error
        name = self.name or item.path or item.url
        if not name:
            raise UsageError(f"An original given as {item.name} needs a name.")
        methods = [method.name for method in self.methods]
        if known := self.store.original(name):
            held = self.store.versions(name)
            if not self.force and self._is_current(known, held, item):
                return self._keep(known)
            # If the content has changed, the other methods' fingerprints must follow it.
            methods += [other for other in held if other in METHOD_NAMES and other not in methods]
        order = Order(name, item.source, item.path, tuple(methods), self.label, self.force)
        item.name = name  # Progress is reported under the name that the addition will have.
        return self.pool.submit(prepare, self.handle, order, progress=item.watcher(self.progress))

    def _is_current(self, known: Original, held: dict[str, int], item: Item) -> bool:
        wanted = [method for method in self.methods if known.kind in method.kinds]
        if not wanted or any(held.get(method.name) != method.version for method in wanted):
            return False
        try:
            facts = facts_of(item.source, item.path)
        except MediaError:
            return False
        return bool(facts) and replace(known, path=item.path, **facts) == known

    def _keep(self, known: Original) -> Addition:
        relabelled = self.label not in (None, known.label)
        if relabelled:
            self.store.set_label(known.name, self.label)
        status: Status = "updated" if relabelled else "unchanged"
        return Addition(known.name, status, known.kind, partial=known.partial)

    def _finish(self, item: Item, step: _Step, keys: NewKeys) -> Addition:
        if isinstance(step, Addition):
            return step
        if isinstance(step, TwinprintError):
            name = self.name or item.path or item.name
            if not item.required:
                return Addition(name, "skipped")
            return Addition(name, "failed", error=step)
        original, moved = step.registration.original, False
        if step.familiar:
            original, moved = self._trace(original)
        change = self.store.register(replace(step.registration, original=original))
        if change != "unchanged":
            for derived in step.keys:
                keys.take(*derived)
        return Addition(
            original.name,
            "moved" if moved else change,
            original.kind,
            warnings=original.warnings,
            partial=original.partial,
        )

    def _trace(self, new: Original) -> tuple[Original, bool]:
        """Look for this very file under another path, and say whether it has moved from there."""
        if self.name or not (new.path and new.digest and new.inode):
            return new, False
        earlier = self.store.with_digest(new.digest, inode=new.inode)
        if not earlier or self.store.original(new.name):
            return new, False
        for old in earlier:
            if old.name != old.path:
                continue
            try:
                if os.path.samefile(old.name, new.path):  # noqa: PTH121
                    return replace(new, name=old.name, path=old.path), False
            except (FileNotFoundError, NotADirectoryError):
                return new, self.store.rename(old.name, new.name)
            except OSError:
                continue
        return new, False
