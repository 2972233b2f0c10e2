"""`align` behind the method interface."""

from collections.abc import Iterable
from dataclasses import replace

from twinprint.errors import TooLittleDetail
from twinprint.media import Media, Size, Still, Video, fit_area
from twinprint.methods.align import pages, reel
from twinprint.methods.align.findings import still_finding
from twinprint.methods.align.gallery import Gallery, opened
from twinprint.methods.align.index import AlignIndex
from twinprint.methods.align.keyframes import reel_keys
from twinprint.methods.align.keys import CELLS, Keys
from twinprint.methods.align.pages import Page, Pages
from twinprint.methods.align.reel import RATE, Reel
from twinprint.methods.align.segments import video_finding
from twinprint.methods.align.sightings import CLOSE_LOOK, LOOK, PictureSearch
from twinprint.methods.align.thumbnail import View
from twinprint.methods.align.video_search import VideoSearch
from twinprint.methods.base import Fetch, Method
from twinprint.records import Finding, Segment


class Align(Method[AlignIndex]):
    name = "align"
    version = 1
    keys_version = 2
    cells = CELLS
    kinds = frozenset({"image", "video"})
    threshold = 0.9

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
        shown = (
            (Page(number, picture.size), View(picture.rgb(fit_area(picture.size, CLOSE_LOOK.area))))
            for number, picture in pages.appearances(query)
        )
        return _in_still(shown, index, Gallery(fetch))

    def search_fingerprint(
        self, query: bytes, index: AlignIndex, fetch: Fetch
    ) -> dict[int, Finding]:
        media = opened(query)
        if isinstance(media, Reel):
            search = VideoSearch(map(media.view, range(media.count)), index, Gallery(fetch))
            return _in_video(search, media.full_size, media.duration)
        shown = ((page, media.view(number)) for number, page in enumerate(media.pages))
        return _in_still(shown, index, Gallery(fetch))


def _in_video(search: VideoSearch, size: Size, duration: float) -> dict[int, Finding]:
    if not search.has_detail:
        raise TooLittleDetail("The video has too little detail to be recognised.")
    return {
        id_: video_finding(runs, search.stirring[id_], size, duration, search.durations.get(id_))
        for id_, runs in search.runs.items()
    }


def _in_still(
    shown: Iterable[tuple[Page, View]], index: AlignIndex, gallery: Gallery
) -> dict[int, Finding]:
    by_page: dict[int, dict[int, Finding]] = {}
    numbers: set[int] = set()
    for page, view in shown:
        if not view.has_detail:
            continue
        numbers.add(page.number)
        for id_, sighting in PictureSearch(view, index, gallery).run().items():
            finding = _placed(
                still_finding(sighting, page.size), page, gallery[id_], sighting.picture
            )
            best = by_page.setdefault(id_, {}).setdefault(page.number, finding)
            # A transparent page is seen on two grounds. It is unchanged if it is so on either.
            by_page[id_][page.number] = max(best, finding, key=_merit)
    if not numbers:
        raise TooLittleDetail("The picture has too little detail to be recognised.")
    return {id_: _of_all_pages(found, numbers, gallery[id_]) for id_, found in by_page.items()}


def _merit(finding: Finding) -> tuple[bool, float]:
    return finding.score >= Align.threshold and finding.relation != "altered", finding.raw


def _placed(finding: Finding, page: Page, original: Pages | Reel | None, picture: int) -> Finding:
    """Say which page or moment of the original a finding is of."""
    if isinstance(original, Pages):
        return replace(finding, pages=(page.number, original.pages[picture].number))
    assert original is not None and finding.coverage is not None
    return replace(
        finding,
        relation="part" if finding.relation == "same" else finding.relation,
        segments=(Segment((0.0, 0.0), (picture / RATE, picture / RATE), None),),
        coverage=replace(finding.coverage, original=round(1 / original.count, 3)),
        pages=(page.number, 1),
    )


def _of_all_pages(
    found: dict[int, Finding], numbers: set[int], original: Pages | Reel | None
) -> Finding:
    """The best page's finding. Two documents are the same only if every page is."""
    best = max(found.values(), key=_merit)
    theirs = {page.number for page in original.pages} if isinstance(original, Pages) else {1}
    if numbers == theirs == {1}:
        return replace(best, pages=None)
    sure = [finding for finding in found.values() if finding.score >= Align.threshold]
    if best.relation != "same" or numbers == theirs == {
        finding.pages[0] for finding in sure if finding.relation == "same" and finding.pages
    } == {finding.pages[1] for finding in sure if finding.pages}:
        return best
    altered = [finding for finding in sure if finding.relation == "altered"]
    return altered[0] if altered else replace(best, relation="part")
