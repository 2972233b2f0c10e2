"""The worker's part of `find` and `compare` for sound. Only workers import it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from twinprint.errors import CatalogueError, TooLittleDetail
from twinprint.media import Media
from twinprint.methods.base import Fetch
from twinprint.methods.channels import of_two_videos
from twinprint.methods.sound.fingerprint import tracks_of
from twinprint.methods.sound.index import Searchable
from twinprint.methods.sound.method import SILENT, Sound
from twinprint.methods.sound.query import Query
from twinprint.methods.sound.search import Search
from twinprint.methods.sound.soundtrack import soundtrack
from twinprint.records import Finding, Segment, Soundtrack
from twinprint.store import Fingerprint, Original, Store

_Findings = list[tuple[Original, Finding]]
_Stored = Callable[[], Fingerprint | None]
"""Gives an original's sound, unless that is damaged or was never read."""


class Hearing:
    """A query's sound, decoded once. Close it after use."""

    def __init__(self, media: Media, thresholds: tuple[float, float], *, alone: bool) -> None:
        """If the sound stands `alone`, with no pictures, silence raises `TooLittleDetail`."""
        self._media, self._thresholds = media, thresholds
        self._query = Query(media.tracks())
        self.is_audible = bool(self._query.tracks)
        if alone and not self.is_audible:
            self.close()
            raise TooLittleDetail(SILENT)

    def close(self) -> None:
        self._query.close()

    def search(self, fetch: Fetch, index: Searchable) -> dict[int, Finding]:
        return Search(self._query, index, fetch).findings()

    def join(
        self, store: Store, method: str | None, seen: _Findings, heard: _Findings
    ) -> _Findings:
        """One finding for each original. `method` is that of the pictures, if they were searched.

        A video that was added for its sound alone, or shows nothing, is as good as a sound file.
        """
        pictures, sounds = ({o.key: each for o, each in found} for found in (seen, heard))
        joined = []
        for key, original in {each.key: each for each, _ in seen + heard}.items():
            films = original.kind == "video" and key in pictures
            if method and not films and original.kind == "video":
                films = bool((held := _fingerprint(store, key, method)) and held.data)
            stored = partial(_sound_of, store, original)
            if finding := self._joined(pictures.get(key), sounds.get(key), stored, films=films):
                joined.append((original, finding))
        return joined

    def compare(
        self, sound: bytes | None, seen: Finding | None, *, whole: bool, films: bool
    ) -> Finding | None:
        """With an original's `sound`, which is `whole` if nothing of it was lost."""
        heard = None
        if sound and self.is_audible:
            heard = self.search(lambda _: sound, Sound().index_of(sound)).get(1)
        elif not films:
            raise TooLittleDetail(SILENT)
        stored = Fingerprint(Sound.name, Sound.version, sound) if whole else None
        return self._joined(seen, heard, lambda: stored, films=films)

    def _joined(
        self, seen: Finding | None, heard: Finding | None, stored: _Stored, *, films: bool
    ) -> Finding | None:
        """`films` is whether both are videos whose pictures were compared."""
        if films:
            return of_two_videos(seen, heard, self._thresholds, partial(self._soundtrack, stored))
        return replace(heard, why=None) if heard else seen

    def _soundtrack(
        self, stored: _Stored, pictures: Sequence[Segment], sounds: Sequence[Segment]
    ) -> Soundtrack | None:
        if self._media.partial or not (original := stored()):
            return None
        tracks = [each for each in tracks_of(original.data) if each.frames] if original.data else []
        return soundtrack(self._query.tracks, tracks, pictures, sounds)


def _sound_of(store: Store, original: Original) -> Fingerprint | None:
    return None if original.partial else _fingerprint(store, original.key, Sound.name)


def _fingerprint(store: Store, key: str, method: str) -> Fingerprint | None:
    try:
        return store.fingerprint(key, method)
    except CatalogueError:  # It is damaged, which the index reports.
        return None
