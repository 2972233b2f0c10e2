"""`align` behind the method interface."""

from collections.abc import Iterator

from twinprint.errors import TooLittleDetail
from twinprint.media import Media, Size, Still, Video, fit_area
from twinprint.methods.align import pages, reel
from twinprint.methods.align.candidates import CLOSE_LOOK, LOOK
from twinprint.methods.align.gallery import Gallery, opened
from twinprint.methods.align.index import AlignIndex
from twinprint.methods.align.keyframes import reel_keys
from twinprint.methods.align.keys import CELLS, Keys
from twinprint.methods.align.pages import Page
from twinprint.methods.align.reel import Reel
from twinprint.methods.align.score import THRESHOLD
from twinprint.methods.align.segments import video_finding
from twinprint.methods.align.still_search import search_still
from twinprint.methods.align.thumbnail import LazyView, View
from twinprint.methods.align.video_search import VideoSearch
from twinprint.methods.base import Fetch, Method
from twinprint.records import Finding


class Align(Method[AlignIndex]):
    name = "align"
    version = 1
    keys_version = 3
    cells = CELLS
    kinds = frozenset({"image", "video"})
    threshold = THRESHOLD

    def fingerprint(self, media: Media) -> bytes:
        if isinstance(media, Video):
            return reel.record(media)
        assert isinstance(media, Still)
        return pages.record(media)

    def keys(self, fingerprint: bytes) -> Keys:
        original = opened(fingerprint)
        return reel_keys(original) if isinstance(original, Reel) else original.keys()

    def new_index(self) -> AlignIndex:
        return AlignIndex()

    def search(self, query: Media, index: AlignIndex, fetch: Fetch) -> dict[int, Finding]:
        if isinstance(query, Video):
            frames = reel.sampled(query, fit_area(query.size, LOOK.area))
            search = VideoSearch(frames, index, Gallery(fetch))
            assert query.duration is not None
            return _in_video(search, query.size, query.duration)
        assert isinstance(query, Still)
        return search_still(_shown(query), index, Gallery(fetch))

    def search_registered(
        self, own: int, query: Media, index: AlignIndex, fetch: Fetch
    ) -> dict[int, Finding]:
        if isinstance(query, Still):
            return search_still(_shown(query), index, Gallery(fetch), own)
        return self.search(query, index, fetch)

    def search_fingerprint(
        self, query: bytes, index: AlignIndex, fetch: Fetch
    ) -> dict[int, Finding]:
        media = opened(query)
        if isinstance(media, Reel):
            search = VideoSearch(map(media.view, range(media.count)), index, Gallery(fetch))
            return _in_video(search, media.full_size, media.duration)
        shown = ((page, media.view(number)) for number, page in enumerate(media.pages))
        return search_still(shown, index, Gallery(fetch))


def _shown(still: Still) -> Iterator[tuple[Page, View]]:
    for number, picture in pages.appearances(still):
        yield Page(number, picture.size), LazyView(picture, fit_area(picture.size, CLOSE_LOOK.area))


def _in_video(search: VideoSearch, size: Size, duration: float) -> dict[int, Finding]:
    if not search.has_detail:
        raise TooLittleDetail("The video has too little detail to be recognised.")
    return {
        id_: video_finding(runs, search.stirring[id_], size, duration, search.durations.get(id_))
        for id_, runs in search.runs.items()
    }
