"""The files that belong with a picture or video: its sidecars, and a Live Photo's other half."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from twinprint.dupes.records import File
from twinprint.media.walk import MEDIA_EXTENSIONS

_SIDECARS = {".xmp", ".aae", ".json", ".pp3", ".dop", ".on1", ".thm", ".lrv", ".srt", ".vtt"}
_LIVE_STILLS = {".heic", ".heif", ".jpg", ".jpeg"}
_LIVE_VIDEOS = {".mov", ".mp4"}
_LIVE_SECONDS = 6.5
"""A longer video only happens to share a still's name."""


class Companions:
    """Names are matched whatever their case."""

    def __init__(self, files: Iterable[File]) -> None:
        self._files = {file.path: file for file in files}
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def still_of(self, file: File) -> File | None:
        """The still of which this is the moving half."""
        if file.profile.kind != "video":
            return None
        stills = (self._files.get(str(path)) for path in self.namesakes(Path(file.path)))
        return next((s for s in stills if s and self.live_video_of(s) == Path(file.path)), None)

    def live_video_of(self, file: File) -> Path | None:
        path = Path(file.path)
        if path.suffix.lower() not in _LIVE_STILLS:
            return None
        for other in self.namesakes(path):
            known, suffix = self._files.get(str(other)), other.suffix.lower()
            brief = (
                0 < (known.profile.duration or 0) <= _LIVE_SECONDS if known else suffix == ".mov"
            )
            if suffix in _LIVE_VIDEOS and brief:
                return other
        return None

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
        """Those that belong to its namesakes too: IMG.xmp."""
        return [
            other
            for other in self._beside(path)
            if other.stem.lower() == path.stem.lower() and other.suffix.lower() in _SIDECARS
        ]

    def _beside(self, path: Path) -> list[Path]:
        if path.parent not in self._folders:
            listing = self._folders[path.parent] = defaultdict(list)
            with suppress(OSError), os.scandir(path.parent) as entries:
                for name in sorted(entry.name for entry in entries if entry.is_file()):
                    for stem in _stems(name):
                        listing[stem].append(path.parent / name)
        found = self._folders[path.parent].get(path.stem.lower(), [])
        return [other for other in found if other != path]


def _stems(name: str) -> list[str]:
    """Every beginning of the name that a dot follows."""
    name = name.lower().removeprefix("._")
    return [name[:end] for end, letter in enumerate(name) if letter == "." and end]
