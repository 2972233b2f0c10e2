"""The files that belong with a picture or video: its sidecars, and a Live Photo's other half."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from twinprint.catalogue.urls import Download
from twinprint.dupes.records import File
from twinprint.errors import MediaError
from twinprint.media.walk import MEDIA_EXTENSIONS

_EDITS = {".xmp", ".aae", ".acr", ".pp3", ".arp", ".dop", ".on1"}
_NOTES = {".json", ".yml", ".xml", ".txt", ".nfo", ".wav", ".tfw", ".jgw", ".pgw"}
_SUBTITLES = {".srt", ".vtt", ".ass", ".ssa", ".sub", ".idx"}
_PREVIEWS = {".thm", ".lrv"}
_SIDECARS = _EDITS | _NOTES | _SUBTITLES | _PREVIEWS
_LANGUAGE = re.compile(r"\.[a-z]{2,3}(?:-\w+)?\.(?:srt|vtt|ass|ssa)$")
_LIVE_STILLS = {".heic", ".heif", ".jpg", ".jpeg"}
_LIVE_VIDEOS = {".mov", ".mp4"}
_LIVE_SECONDS = 6.5
"""A longer video only happens to share a still's name."""


class Companions:
    """Names are matched whatever their case. At URLs, only the `listed` files are known."""

    def __init__(self, files: Iterable[File], listed: Iterable[Download] = ()) -> None:
        self._files = {file.path if file.is_local else str(Path(file.path)): file for file in files}
        self._downloads = {Path(each.name): each for each in listed}
        self._folders: dict[Path, dict[str, list[Path]]] = {}
        for path in self._downloads:
            self._note(path)

    def stills_of(self, file: File) -> list[Path]:
        """Those of which this is the moving half, whether or not they were read."""
        path = Path(file.path)
        if path.suffix.lower() not in _LIVE_VIDEOS or not self._is_brief(path):
            return []
        return [other for other in self.namesakes(path) if other.suffix.lower() in _LIVE_STILLS]

    def still_of(self, file: File) -> File | None:
        return next(filter(None, (self._files.get(str(p)) for p in self.stills_of(file))), None)

    def live_video_of(self, file: File) -> Path | None:
        path = Path(file.path)
        if path.suffix.lower() not in _LIVE_STILLS:
            return None
        videos = (other for other in self.namesakes(path) if other.suffix.lower() in _LIVE_VIDEOS)
        return next(filter(self._is_brief, videos), None)

    def namesakes(self, path: Path) -> list[Path]:
        """The other pictures and videos whose names differ only in the extension."""
        return [
            other
            for other in self._beside(path)
            if other.stem.lower() == path.stem.lower()
            and (other.suffix.lower() in MEDIA_EXTENSIONS or str(other) in self._files)
        ]

    def own_sidecars(self, path: Path) -> list[Path]:
        """Those that bear the whole name: IMG.jpg.xmp, IMG.jpg.anything.json and ._IMG.jpg."""
        name = path.name.lower()
        return [
            other
            for other in self._beside(path)
            if other.name.lower() == f"._{name}"
            or (other.name.lower().startswith(f"{name}.") and other.suffix.lower() in _SIDECARS)
        ]

    def shared_sidecars(self, path: Path) -> list[Path]:
        """Those that belong to its namesakes too: IMG.xmp and IMG.en.srt."""
        return [
            other
            for other in self._beside(path)
            if other.suffix.lower() in _SIDECARS
            and path.stem.lower() in (other.stem.lower(), _LANGUAGE.sub("", other.name.lower()))
        ]

    def valued_sidecars(self, path: Path) -> list[Path]:
        """Those that can hold a person's work, as a preview or a system's attributes cannot."""
        return [
            other
            for other in self.own_sidecars(path) + self.shared_sidecars(path)
            if other.suffix.lower() not in _PREVIEWS and not other.name.startswith("._")
        ]

    def unmatched_sidecar(self, path: Path, best: Path) -> Path | None:
        """A sidecar of `path` that says what none of `best` does, but for the file's name."""
        for sidecar in self.valued_sidecars(path):
            with suppress(OSError, MediaError):
                ours = self._read(sidecar)
                renamed = ours.replace(os.fsencode(path.name), os.fsencode(best.name))
                if any(self._read(each) in (ours, renamed) for each in self.valued_sidecars(best)):
                    continue
            return sidecar
        return None

    def _is_brief(self, video: Path) -> bool:
        if known := self._files.get(str(video)):
            return 0 < (known.profile.duration or 0) <= _LIVE_SECONDS
        return video.suffix.lower() == ".mov"

    def _beside(self, path: Path) -> list[Path]:
        if path.parent not in self._folders:
            self._folders[path.parent] = {}
            with suppress(OSError), os.scandir(path.parent) as entries:
                for name in sorted(entry.name for entry in entries if entry.is_file()):
                    self._note(path.parent / name)
        found = self._folders[path.parent].get(path.stem.lower(), [])
        return [other for other in found if other != path]

    def _note(self, path: Path) -> None:
        listing = self._folders.setdefault(path.parent, {})
        for stem in _stems(path.name):
            listing.setdefault(stem, []).append(path)

    def _read(self, path: Path) -> bytes:
        if path not in self._downloads:
            return path.read_bytes()
        with self._downloads[path].fetch() as file:
            return file.read()


def _stems(name: str) -> list[str]:
    """Every beginning of the name that a dot follows."""
    name = name.lower().removeprefix("._")
    return [name[:end] for end, letter in enumerate(name) if letter == "." and end]
