"""`align` behind the method interface."""

from collections.abc import Iterator

from twinprint.errors import TooLittleDetail
from twinprint.media import Media, Size, Still, Video, fit_area
from twinprint.methods.align.fingerprint import pages, proxy
from twinprint.methods.align.fingerprint.gallery import Gallery, opened
from twinprint.methods.align.fingerprint.keyframes import proxy_keys
from twinprint.methods.align.fingerprint.keys import CELLS, Keys
from twinprint.methods.align.fingerprint.pages import Page
from twinprint.methods.align.fingerprint.proxy import Proxy
from twinprint.methods.align.fingerprint.thumbnail import LazyView, View
from twinprint.methods.align.retrieve.candidates import CLOSE_LOOK, LOOK
from twinprint.methods.align.retrieve.index import AlignIndex
from twinprint.methods.align.still_search import search_still
from twinprint.methods.align.verify.verifier import THRESHOLD
from twinprint.methods.align.video.search import VideoSearch
from twinprint.methods.align.video.segments import video_finding
from twinprint.methods.base import Fetch, Method
from twinprint.records import Finding


class Align(Method[AlignIndex]):
    name = "align"
    version = 2
    keys_version = 4
    cells = CELLS
    kinds = frozenset({"image", "video"})
    threshold = THRESHOLD

    def fingerprint(self, media: Media) -> bytes:
        if isinstance(media, Video):
            return proxy.record(media)
        assert isinstance(media, Still)
        return pages.record(media)

    def keys(self, fingerprint: bytes) -> Keys:
        original = opened(fingerprint)
        return proxy_keys(original) if isinstance(original, Proxy) else original.keys()

    def new_index(self) -> AlignIndex:
        return AlignIndex()

    def search(self, query: Media, index: AlignIndex, fetch: Fetch) -> dict[int, Finding]:
        if isinstance(query, Video):
            frames = proxy.sampled(query, fit_area(query.size, LOOK.area))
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
        if isinstance(media, Proxy):
            search = VideoSearch(map(media.view, range(media.count)), index, Gallery(fetch))
            return _in_video(search, media.full_size, media.duration)
        shown = ((page, media.view(number)) for number, page in enumerate(media.pages))
        return search_still(shown, index, Gallery(fetch))

    def compare_media(self, original: Media, fingerprint: bytes, query: Media) -> Finding | None:
        if not (isinstance(original, Still) and isinstance(query, Still)):
            return self.compare(fingerprint, query)
        gallery = Gallery(lambda _: fingerprint, original)
        return search_still(_shown(query), self.index_of(fingerprint), gallery).get(1)


def _shown(still: Still) -> Iterator[tuple[Page, View]]:
    for number, picture in pages.appearances(still):
        size = fit_area(picture.size, CLOSE_LOOK.area)
        yield Page(number, picture.size), LazyView(picture.rgb, picture.size, size)


def _in_video(search: VideoSearch, size: Size, duration: float) -> dict[int, Finding]:
    if not search.has_detail:
        raise TooLittleDetail("The video has too little detail to be recognised.")
    return {
        id_: video_finding(runs, search.stirring[id_], size, duration, search.durations.get(id_))
        for id_, runs in search.runs.items()
    }
