"""Sound behind the method interface."""

from contextlib import closing

from twinprint.errors import TooLittleDetail
from twinprint.media import Media
from twinprint.methods.base import Fetch, Method
from twinprint.methods.sound.decide import THRESHOLD
from twinprint.methods.sound.fingerprint import record, tracks_of
from twinprint.methods.sound.index import SoundIndex
from twinprint.methods.sound.landmarks import CELLS, Keys, keys_of
from twinprint.methods.sound.query import Query
from twinprint.methods.sound.search import Search
from twinprint.records import Finding

SILENT = "The sound is silent."


class Sound(Method[SoundIndex]):
    name = "sound"
    version = 1
    keys_version = 1
    cells = CELLS
    kinds = frozenset({"audio", "video"})
    threshold = THRESHOLD

    def fingerprint(self, media: Media) -> bytes:
        if (fingerprint := record(media.tracks())) is None:
            raise TooLittleDetail(SILENT)
        return fingerprint

    def keys(self, fingerprint: bytes) -> Keys:
        tracks = tracks_of(fingerprint)
        for track in tracks:
            track.check()
        return keys_of(tracks)

    def new_index(self) -> SoundIndex:
        return SoundIndex()

    def search(self, query: Media, index: SoundIndex, fetch: Fetch) -> dict[int, Finding]:
        with closing(Query(query.tracks())) as sound:
            if not sound.tracks:
                raise TooLittleDetail(SILENT)
            return Search(sound, index, fetch).findings()
