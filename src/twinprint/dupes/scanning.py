"""From folders to files with profiles, reading only those that are new or changed."""

import base64
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path

from twinprint.catalogue.distant import DistantFile, SharedFile
from twinprint.catalogue.sources import absolute
from twinprint.catalogue.urls import Download, Listed, Url
from twinprint.dupes.cache import key_of
from twinprint.dupes.journal import is_record, readable_moves
from twinprint.dupes.records import File, Problem, Profile
from twinprint.dupes.run import Run
from twinprint.errors import NotMediaError, TwinprintError
from twinprint.files import is_temporary
from twinprint.media.files import describe_failure
from twinprint.media.walk import Entry, identity_of, walk
from twinprint.workers import Pool

Name = str | os.PathLike[str]
Place = Name | Url


@dataclass(frozen=True)
class _Found:
    name: str
    path: str
    required: bool
    reference: bool
    source: str | Download
    bytes: int
    stamp: list[int]
    """Changes when the file does. Empty if nothing would."""
    modified_ns: int = 0
    linked: bool = False

    @property
    def key(self) -> str:
        return key_of("file", self.path)

    def source_for(self, pool: Pool) -> str | DistantFile:
        if isinstance(self.source, str) and pool.distant:
            return SharedFile({"file_size": self.bytes, "modified_ns": self.modified_ns}, self.path)
        return self.source

    def has_changed(self) -> bool:
        """A download is of one version, and the next listing shows whether that was the last."""
        try:
            return self.source == self.path and _stamp(Path(self.path).stat())[:2] != self.stamp[:2]
        except OSError:
            return True


@dataclass
class Scan:
    run: Run
    files: list[File] = field(default_factory=list)
    skipped: int = 0
    downloads: list[Download] = field(default_factory=list)
    """Every file that was listed at a URL, media or not."""
    link_targets: set[str] = field(default_factory=set)
    _profiles: dict[str, Profile] = field(default_factory=dict)
    _sketches: dict[str, bytes] = field(default_factory=dict)

    def read(self, paths: Sequence[Place], against: Sequence[Place], own: Sequence[Path]) -> None:
        """`own` are twinprint's folders, which are not walked into."""
        here = ([each for each in side if not isinstance(each, Url)] for side in (paths, against))
        listed = chain(self._list(*here, own=own), self._list_urls(paths, against))
        unread = [found for found in listed if not self._recall(found)]
        # Files of one length may be equal, and then need not be decoded again.
        alike: defaultdict[int, set[str]] = defaultdict(set)

        def known(found: _Found) -> frozenset[str]:
            length = found.bytes
            last = self.run.cache.get(f"length {length}")
            return frozenset(alike[length] | ({last} if last and self._profile(last) else set()))

        work = ((found, (found.source_for(self.run.pool), known(found))) for found in unread)
        for found, answer in self.run.each("Reading", "profiling.read_profile", len(unread), work):
            if isinstance(answer, TwinprintError):
                if isinstance(answer, NotMediaError):
                    self.run.cache.put(found.key, [found.stamp, None, str(answer)])
                self._fail(found, str(answer))
            elif self._store(found, *answer) and len(alike[found.bytes]) < 8:
                alike[found.bytes].add(answer[0])
        self.files.sort(key=lambda file: file.path)

    def sketch(self, file: File) -> bytes:
        return self._sketches[file.digest]

    def _list(
        self, paths: Sequence[Name], against: Sequence[Name], *, own: Sequence[Path]
    ) -> Iterator[_Found]:
        entries = list(walk(against, self.link_targets))
        references = {entry.path for entry in entries}
        # A file that is reached from both sides is a reference.
        met = {_identity(path) for path in references}
        others = walk(paths, self.link_targets)
        entries += [e for e in others if not met or _identity(e.path) not in met]
        aside = {
            str(m.target) for e in entries if is_record(e.path) for m in readable_moves(e.path)
        }
        private = tuple(absolute(folder) + os.sep for folder in own)
        named = set(map(Path, paths))
        for entry in entries:
            path = absolute(entry.path)
            if path.startswith(private) and entry.path not in named:
                continue
            if path in aside or is_temporary(entry.path.name):
                self.skipped += 1
            elif entry.error:
                self._fail(entry, entry.error)
            else:
                try:
                    status = entry.path.stat()
                except OSError as error:
                    self._fail(entry, describe_failure(error))
                    continue
                yield _Found(
                    str(entry.path), path, entry.required, entry.path in references, path,
                    status.st_size, _stamp(status), status.st_mtime_ns,
                    linked=status.st_nlink > 1 or entry.path.is_symlink(),
                )  # fmt: skip

    def _list_urls(self, paths: Sequence[Place], against: Sequence[Place]) -> Iterator[_Found]:
        met: set[object] = set()
        for reference, side in ((True, against), (False, paths)):
            for each in chain.from_iterable(url.walk() for url in side if isinstance(url, Url)):
                if not (file := each.file):
                    self._fail(each, str(each.error))
                elif file.identity not in met:
                    met.add(file.identity)
                    self.downloads.append(file)
                    name, stamp = each.name, list(file.facts.values())
                    yield _Found(name, name, each.required, reference, file, file.size, stamp)

    def _recall(self, found: _Found) -> bool:
        stamp, digest, error = self.run.cache.get(found.key) or (None, "", None)
        if not stamp or stamp != found.stamp:
            return False
        if error:
            self._fail(found, error)
            return True
        return self._take(found, digest)

    def _store(self, found: _Found, digest: str, new: tuple[Profile, bytes] | None) -> bool:
        if found.has_changed():
            self._fail(found, "The file changed while it was being read; run again.")
            return False
        if new:
            sketch = base64.b64encode(new[1]).decode()
            self.run.cache.put(f"profile {digest}", [asdict(new[0]), sketch])
            self.run.cache.put(f"length {found.bytes}", digest)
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
        name = found.name
        self.run.problems += [Problem(name, warning, fatal=False) for warning in profile.warnings]
        self.files.append(
            File(
                name=name,
                path=found.path,
                source=found.source,
                digest=digest,
                bytes=found.bytes,
                modified_ns=found.modified_ns,
                linked=found.linked,
                reference=found.reference,
                profile=profile,
            )
        )
        return True

    def _fail(self, file: Entry | Listed | _Found, message: str) -> None:
        if file.required:
            name = str(file.path) if isinstance(file, Entry) else file.name
            self.run.problems.append(Problem(name, message))
        else:
            self.skipped += 1


def _stamp(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _identity(path: Path) -> object:
    try:
        return identity_of(path, path.stat())
    except (OSError, ValueError):
        return path
