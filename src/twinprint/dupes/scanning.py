"""From folders to files with profiles, reading only those that are new or changed."""

import base64
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path

from twinprint.catalogue.distant import DistantFile, SharedFile
from twinprint.catalogue.sources import absolute
from twinprint.catalogue.urls import Download, Listed, Url
from twinprint.dupes.cache import key_of
from twinprint.dupes.given import Given
from twinprint.dupes.journal import is_record, readable_moves
from twinprint.dupes.records import File, Problem, Profile
from twinprint.dupes.run import Run
from twinprint.errors import NotMediaError, TwinprintError
from twinprint.files import is_temporary
from twinprint.media.files import describe_failure
from twinprint.media.walk import CLUTTER, Entry, identity_of, is_clutter, real_name, walk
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
    given: bool = False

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
            return (
                self.source == self.path
                and not self.given
                and _stamp(Path(self.path).stat())[:2] != self.stamp[:2]
            )
        except OSError:
            return True


@dataclass
class Scan:
    run: Run
    exclude: Sequence[str] = ()
    prefer: Sequence[str] = ()
    """Real paths or URLs, each with a separator at its end, the most preferred first."""
    by_name: bool = False
    """Whether a further name of a reference, such as a link, is a file of its own."""
    unread: list[Problem] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    skipped: int = 0
    downloads: list[Download] = field(default_factory=list)
    """Every file that was listed at a URL, media or not."""
    link_targets: set[str] = field(default_factory=set)
    _profiles: dict[str, Profile] = field(default_factory=dict)
    _sketches: dict[str, bytes] = field(default_factory=dict)

    def read(
        self, paths: Sequence[Place | Given], against: Sequence[Place | Given], own: Sequence[Path]
    ) -> None:
        """`own` are twinprint's folders, which are not walked into."""
        here = (
            [each for each in side if not isinstance(each, Url | Given)]
            for side in (paths, against)
        )
        listed = chain(
            self._list(*here, own=own), self._list_urls(paths, against), _given(paths, against)
        )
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
                if isinstance(answer, NotMediaError) and found.stamp:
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
        entries = list(walk(against, self.link_targets, self.exclude))
        references = {entry.path for entry in entries}
        # A file that is reached from both sides is a reference.
        met = {_identity(path) for path in references}
        own_name = (
            _apart_from(against, references, set(self.link_targets)) if self.by_name else None
        )
        entries += [
            entry
            for entry in walk(paths, self.link_targets, self.exclude)
            if not met or _identity(entry.path) not in met or (own_name and own_name(entry.path))
        ]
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

    def _list_urls(self, paths: Sequence[object], against: Sequence[object]) -> Iterator[_Found]:
        met: set[object] = set()
        for reference, side in ((True, against), (False, paths)):
            for each in chain.from_iterable(
                url.walk(self.exclude) for url in side if isinstance(url, Url)
            ):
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
        if found.stamp:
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
                preference=self._preference(found),
                given=found.given,
            )
        )
        return True

    def _preference(self, found: _Found) -> int:
        is_here = self.prefer and found.source == found.path
        path = real_name(Path(found.path)) if is_here else found.path
        ranks = range(len(self.prefer), 0, -1)
        return next(
            (n for n, top in zip(ranks, self.prefer, strict=True) if path.startswith(top)), 0
        )

    def _fail(self, file: Entry | Listed | _Found, message: str) -> None:
        name = str(file.path) if isinstance(file, Entry) else file.name
        if file.required:
            self.run.problems.append(Problem(name, message))
        else:
            self.skipped += 1
            reason = CLUTTER if is_clutter(Path(name)) else message
            self.unread.append(Problem(name, reason, fatal=False))


def _apart_from(
    against: Sequence[Name], references: set[Path], link_targets: set[str]
) -> Callable[[Path], bool]:
    """Tells whether a name of a reference can go, and leave the reference folders as they are."""
    folders = set(map(_identity, {path.parent for path in references}))
    tops = [os.path.normcase(os.path.realpath(top)) for top in against]

    def is_apart(path: Path) -> bool:
        name = real_name(path)
        inside = _identity(path.parent) in folders or any(map(Path(name).is_relative_to, tops))
        return not inside and name not in link_targets

    return is_apart


def _given(paths: Sequence[object], against: Sequence[object]) -> Iterator[_Found]:
    for reference, side in ((True, against), (False, paths)):
        for each in side:
            if isinstance(each, Given):
                path, status = str(each.path), each.path.stat()
                yield _Found(
                    each.name,
                    path,
                    True,
                    reference,
                    path,
                    status.st_size,
                    [],
                    status.st_mtime_ns,
                    given=True,
                )


def _stamp(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _identity(path: Path) -> object:
    try:
        return identity_of(path, path.stat())
    except (OSError, ValueError):
        return path
