"""Search with every page of a still, and make one finding of each original."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from twinprint.errors import TooLittleDetail
from twinprint.methods.align.decide import UNREGISTERED, still_finding
from twinprint.methods.align.fingerprint.gallery import Gallery
from twinprint.methods.align.fingerprint.pages import Page, Pages
from twinprint.methods.align.fingerprint.proxy import RATE, Proxy
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.picture_search import PictureSearch
from twinprint.methods.align.retrieve.index import AlignIndex
from twinprint.methods.align.verify.verifier import THRESHOLD
from twinprint.records import Finding, Segment

ByPages = dict[tuple[int, int], Finding]
"""Findings by the query's page and the original's."""


def search_still(
    shown: Iterable[tuple[Page, View]], index: AlignIndex, gallery: Gallery, own: int | None = None
) -> dict[int, Finding]:
    """`own` is the id of the query's own fingerprint, if it is registered."""
    found: defaultdict[int, ByPages] = defaultdict(dict)
    ours: set[int] = set()
    candidates: set[int] = set()
    theirs: dict[int, set[int]] = {}
    for page, view in shown:
        search, stored = PictureSearch(view, index, gallery), gallery[own] if own else None
        if own and isinstance(stored, Pages) and stored.pages.count(page) == 1:
            picture = stored.pages.index(page)
            search.run_as(own, picture, stored.view(picture))
        elif view.has_detail:
            search.run()
        else:
            continue
        ours.add(page.number)
        candidates.update(search.tries)
        for id_, best in search.best.items():
            finding = still_finding(best, page.size)
            match gallery[id_]:
                case Pages(pages=pages):
                    theirs[id_] = {each.number for each in pages}
                    pair = page.number, pages[best.picture].number
                case Proxy() as proxy:
                    theirs[id_], pair = {1}, (page.number, 1)
                    finding = _at_frame(finding, proxy, best.picture)
                case _:
                    continue
            # A transparent page is seen on two grounds. It is unchanged if it is so on either.
            found[id_][pair] = max(found[id_].get(pair, finding), finding, key=_merit)
    if not ours:
        raise TooLittleDetail("The picture has too little detail to be recognised.")
    findings = {id_: _of_all_pages(found[id_], ours, theirs[id_]) for id_ in found}
    return dict.fromkeys(candidates, UNREGISTERED) | findings


def _merit(finding: Finding) -> tuple[bool, float]:
    return finding.score >= THRESHOLD and finding.relation != "altered", finding.raw


def _at_frame(finding: Finding, proxy: Proxy, frame: int) -> Finding:
    return replace(
        finding,
        relation="part" if finding.relation == "same" else finding.relation,
        segments=(Segment((0.0, 0.0), (frame / RATE, frame / RATE), None),),
        coverage=finding.coverage and replace(finding.coverage, original=round(1 / proxy.count, 3)),
    )


def _of_all_pages(found: ByPages, ours: set[int], theirs: set[int]) -> Finding:
    """The best page's finding. Two documents are the same only if every page is."""
    best = max(found, key=lambda pair: _merit(found[pair]))
    if ours == theirs == {1}:
        return found[best]
    relations = {pair: each.relation for pair, each in found.items() if each.score >= THRESHOLD}
    same = [pair for pair in relations if relations[pair] == "same"]
    complete = {page for page, _ in same} == ours and {page for _, page in same} == theirs
    if found[best].relation != "same" or complete:
        return replace(found[best], pages=best)
    altered = next((pair for pair in relations if relations[pair] == "altered"), None)
    if altered:
        return replace(found[altered], pages=altered)
    return replace(found[best], relation="part", pages=best)
