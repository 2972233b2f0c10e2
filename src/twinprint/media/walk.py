"""Finding the files in folders."""

import os
import re
import stat
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePath

from twinprint.media.files import NOT_A_FILE, describe_failure

_STILLS = "jpg jpeg jpe jfif png apng gif webp avif heic heif hif tif tiff bmp jp2 jxl psd ico svg"
_NETPBM = "pbm pgm ppm pnm"
_RAW = "dng cr2 cr3 nef nrw arw raf orf rw2 pef srw"
_VIDEOS = "mp4 m4v mov 3gp mkv webm avi ts mts m2ts mpg mpeg vob flv wmv ogv mxf dv"
MEDIA_EXTENSIONS = frozenset(f".{end}" for end in f"{_STILLS} {_NETPBM} {_RAW} {_VIDEOS}".split())
_SOUNDS = "mp3 aac m4a m4b flac wav ogg oga opus mka wma aif aiff caf amr"
SOUND_EXTENSIONS = frozenset(f".{end}" for end in _SOUNDS.split())
_BINS = r"\.trash(?:es|-\d+)?|(?<=share/)trash|\$recycle\.bin|[#@]recycle|\.trashed-\d+-[^/]*"
_DISCARDED = re.compile(rf"(?i)/(?:{_BINS}|trash)(?:/|$)")
# Thumbnails, snapshots and indexes that systems and file servers keep among a user's folders.
_SYSTEM_FOLDERS = (
    r"@eaDir|\.@__thumb|\.thumbnails|[.#]snapshots?|@Recently-Snapshot|\.AppleDouble|lost\+found"
    r"|System Volume Information|\.(?:Spotlight|DocumentRevisions)-V100|\.TemporaryItems"
)
PASSED_OVER = "It is in the bin, or is the system's own."
CLUTTER = "It is a sidecar or the system's own."
_CLUTTER = re.compile(
    r"(?is)\.DS_Store|\._.*|~\$.*|Thumbs\.db|desktop\.ini|.*\.(?:xmp|aae|pp3|dop)"
)
_UNWANTED = re.compile(rf"(?i)/(?:{_BINS}|{_SYSTEM_FOLDERS})$")


@dataclass(frozen=True)
class Entry:
    path: Path
    """As it was given, or below a folder that was."""
    error: str | None
    """Why it cannot be read, where that is plain without opening it."""
    required: bool
    """Whether failing to read it is an error. If not, it is only skipped."""
    root: Path | None = None
    """The folder that was given, if it was found in one."""


def walk(
    paths: Iterable[str | os.PathLike[str]],
    link_targets: set[str] | None = None,
    exclude: Sequence[str] = (),
) -> Iterator[Entry]:
    """Every file among `paths` and below them, in order of name, once however many names it has.

    Symbolic links met in folders are followed last, so that a file goes by its real name.
    Bins and the system's own folders are entered only if they are named.
    `link_targets` gains the `real_name` of all that the links lead to or through.
    What `is_excluded` is left out without a word.
    """
    seen: set[object] = set()
    links: deque[tuple[Path, Path]] = deque()
    for path in paths:
        if os.fspath(path):
            _note_targets(Path(path), link_targets)
            yield from _descend(Path(path), Path(path), seen, links, exclude)
        else:
            # Path would take it for the current folder.
            yield Entry(Path('""'), "The name is empty.", True)
    while links:
        _note_targets(links[0][0], link_targets)
        yield from _descend(*links.popleft(), seen, links, exclude)


def real_name(path: Path) -> str:
    """With the links among its folders resolved. It may itself be a link."""
    return os.path.normcase(Path(os.path.realpath(path.parent), path.name))


def _note_targets(link: Path, targets: set[str] | None) -> None:
    with suppress(OSError, ValueError):  # The chain ends at what is no link.
        while targets is not None:
            if (name := real_name(link.parent / link.readlink())) in targets:
                break
            targets.add(name)
            link = Path(name)


def _descend(
    top: Path,
    root: Path,
    seen: set[object],
    links: deque[tuple[Path, Path]],
    exclude: Sequence[str],
) -> Iterator[Entry]:
    pending = [top]
    while pending:
        path = pending.pop()
        if is_excluded(path, exclude, path):
            continue
        required = path == root or has_media_name(path)
        if path is not top and is_passed_over(path):
            yield Entry(path, PASSED_OVER, False)
            continue
        try:
            status = path.stat() if path is top else path.lstat()
            if stat.S_ISLNK(status.st_mode):
                links.append((path, root))
                continue
            if (identity := identity_of(path, status)) in seen:
                continue
            seen.add(identity)
            if stat.S_ISDIR(status.st_mode):
                required = True
                pending += sorted(path.iterdir(), key=lambda child: child.name, reverse=True)
                continue
            problem = None if stat.S_ISREG(status.st_mode) else NOT_A_FILE
        except (OSError, ValueError) as error:
            problem = describe_failure(error)
        yield Entry(path, problem, required, None if path == root else root)


def identity_of(path: Path, status: os.stat_result) -> object:
    """What all the names of one file share.

    Some file systems number no files. A share that spans several volumes gives one number to many.
    """
    if not status.st_ino:
        return str(path.resolve())
    return f"{status.st_dev:x} {status.st_ino:x} {status.st_size:x} {status.st_mtime_ns:x}"


def is_passed_over(path: PurePath) -> bool:
    return bool(_UNWANTED.search(path.as_posix()))


def is_excluded(path: PurePath, globs: Sequence[str], top: PurePath | None = None) -> bool:
    """Whether a glob fits the end of the path, or of one of its folders below `top`."""
    if not globs:
        return False
    ends = range(min(len(top.parts) + 1, len(path.parts)) if top else 1, len(path.parts) + 1)
    for glob in map(PurePath, globs):
        above = Path.cwd().parts if glob.is_absolute() and not path.is_absolute() else ()
        if glob.parts and any(_fits(above + path.parts[:end], glob.parts) for end in ends):
            return True
    return False


def _fits(names: tuple[str, ...], globs: tuple[str, ...]) -> bool:
    if not globs:
        return True
    if globs[-1] == "**":
        return any(_fits(names[:end], globs[:-1]) for end in range(len(names) + 1))
    return bool(names) and fnmatch(names[-1], globs[-1]) and _fits(names[:-1], globs[:-1])


def is_clutter(path: PurePath) -> bool:
    """Whether systems and photo editors leave such files beside pictures, with none in them."""
    return bool(_CLUTTER.fullmatch(path.name))


def is_discarded(path: PurePath) -> bool:
    """Whether it goes when a bin is next emptied."""
    return bool(_DISCARDED.search(path.as_posix()))


def has_media_name(path: PurePath, extensions: frozenset[str] = MEDIA_EXTENSIONS) -> bool:
    # On other systems' disks, macOS keeps the attributes of IMG.jpg in ._IMG.jpg.
    return path.suffix.lower() in extensions and not path.name.startswith("._")
