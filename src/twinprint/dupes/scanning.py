"""From folders to files with profiles, reading only those that are new or changed."""

import base64
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from twinprint.catalogue.distant import SharedFile
from twinprint.catalogue.sources import absolute
from twinprint.dupes.cache import key_of
from twinprint.dupes.journal import is_record, moved_files
from twinprint.dupes.records import File, Problem, Profile
from twinprint.dupes.run import Run
from twinprint.errors import NotMediaError, TwinprintError
from twinprint.media.files import describe_failure
from twinprint.media.walk import Entry, walk
from twinprint.workers import Pool

Name = str | os.PathLike[str]


@dataclass(frozen=True)
class _Found:
    entry: Entry
    path: str
    status: os.stat_result
    reference: bool

    @property
    def key(self) -> str:
        return key_of("file", self.path)

    @property
    def stamp(self) -> list[int]:
        return _stamp(self.status)

    def source(self, pool: Pool) -> str | SharedFile:
        facts = {"file_size": self.status.st_size, "modified_ns": self.status.st_mtime_ns}
        return SharedFile(facts, self.path) if pool.distant else self.path


@dataclass
class Scan:
    run: Run
    files: list[File] = field(default_factory=list)
    skipped: int = 0
    _profiles: dict[str, Profile] = field(default_factory=dict)
    _sketches: dict[str, bytes] = field(default_factory=dict)

    def read(self, paths: Sequence[Name], against: Sequence[Name], own: Sequence[Path]) -> None:
        """`own` are twinprint's folders, which are not walked into."""
        unread = [found for found in self._list(paths, against, own) if not self._recall(found)]
        # Files of one length may be equal, and then need not be decoded again.
        alike: defaultdict[int, set[str]] = defaultdict(set)

        def known(found: _Found) -> frozenset[str]:
            length = found.status.st_size
            last = self.run.cache.get(f"length {length}")
            return frozenset(alike[length] | ({last} if last and self._profile(last) else set()))

        work = ((found, (found.source(self.run.pool), known(found))) for found in unread)
        for found, answer in self.run.each("Reading", "profiling.read_profile", len(unread), work):
            if isinstance(answer, TwinprintError):
                if isinstance(answer, NotMediaError):
                    self.run.cache.put(found.key, [found.stamp, None, str(answer)])
                self._fail(found.entry, str(answer))
            elif self._store(found, *answer) and len(alike[found.status.st_size]) < 8:
                alike[found.status.st_size].add(answer[0])
        self.files.sort(key=lambda file: file.path)

    def sketch(self, file: File) -> bytes:
        return self._sketches[file.digest]

    def _list(
        self, paths: Sequence[Name], against: Sequence[Name], own: Sequence[Path]
    ) -> Iterator[_Found]:
        entries = list(walk(against))
        references = {entry.path for entry in entries}
        # A file that is reached from both sides is a reference.
        met = {_identity(path) for path in references}
        entries += [e for e in walk(paths) if not met or _identity(e.path) not in met]
        aside = {path for e in entries if is_record(e.path) for path in moved_files(e.path)}
        private = tuple(absolute(folder) + os.sep for folder in own)
        named = set(map(Path, paths))
        for entry in entries:
            path = absolute(entry.path)
            if path.startswith(private) and entry.path not in named:
                continue
            if path in aside:
                self.skipped += 1
            elif entry.error:
                self._fail(entry, entry.error)
            else:
                try:
                    yield _Found(entry, path, entry.path.stat(), entry.path in references)
                except OSError as error:
                    self._fail(entry, describe_failure(error))

    def _recall(self, found: _Found) -> bool:
        stamp, digest, error = self.run.cache.get(found.key) or (None, "", None)
        if stamp != found.stamp:
            return False
        if error:
            self._fail(found.entry, error)
            return True
        return self._take(found, digest)

    def _store(self, found: _Found, digest: str, new: tuple[Profile, bytes] | None) -> bool:
        try:
            changed = _stamp(found.entry.path.stat())[:2] != found.stamp[:2]
        except OSError:
            changed = True
        if changed:
            self._fail(found.entry, "The file changed while it was being read; run again.")
            return False
        if new:
            sketch = base64.b64encode(new[1]).decode()
            self.run.cache.put(f"profile {digest}", [asdict(new[0]), sketch])
            self.run.cache.put(f"length {found.status.st_size}", digest)
        self.run.cache.put(found.key, [found.stamp, digest, None])
        return self._take(found, digest)

    def _profile(self, digest: str) -> Profile | None:
        if digest not in self._profiles and (known := self.run.cache.get(f"profile {digest}")):
            fields, self._sketches[digest] = known[0], base64.b64decode(known[1])
            sequences = {name: tuple(fields[name]) for name in ("size", "extras", "warnings")}
            self._profiles[digest] = Profile(**fields | sequences)
        return self._profiles.get(digest)

    def _take(self, found: _Found, digest: str) -> bool:
        if (profile := self._profile(digest)) is None:
            return False
        name = str(found.entry.path)
        self.run.problems += [Problem(name, warning, fatal=False) for warning in profile.warnings]
        self.files.append(
            File(
                name=name,
                path=found.path,
                digest=digest,
                bytes=found.status.st_size,
                modified_ns=found.status.st_mtime_ns,
                linked=found.status.st_nlink > 1 or found.entry.path.is_symlink(),
                reference=found.reference,
                profile=profile,
            )
        )
        return True

    def _fail(self, entry: Entry, message: str) -> None:
        if entry.required:
            self.run.problems.append(Problem(str(entry.path), message))
        else:
            self.skipped += 1


def _stamp(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
