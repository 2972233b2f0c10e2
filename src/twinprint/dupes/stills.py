"""A close look at two stills."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, repeat
from math import prod

import numpy as np

from twinprint.dupes.detail import Rendition, lead_of
from twinprint.dupes.difference import difference_in
from twinprint.dupes.records import Difference, File, Lead, Verdict
from twinprint.dupes.residual import has_other_grain
from twinprint.dupes.turns import inverse
from twinprint.media import Picture, Pixels, Size, Still, files, fit_area
from twinprint.media.bitmap import exif_orientation
from twinprint.media.memory import ArrayPicture
from twinprint.media.plugins import read_header
from twinprint.media.resize import turn_size, turn_upright
from twinprint.media.samples import SampleReader, Samples, own_range, stretched
from twinprint.sameness import ONE_SIZE, RESIZED, changes_between, common_size
from twinprint.workers import alive

_OWN_AREA = 16_000_000
"""Up to this, a picture and its resized copy are compared on their own pixels."""
_DETAIL_AREA = 64_000_000
"""Past this, a picture is reduced before its detail is judged."""
_LOSSY = {"WebP", "AVIF", "HEIF"}


def compare_stills(first: File, a: Still, second: File, b: Still, turn: int) -> Verdict:
    """`turn` is the EXIF orientation that lays `b` on `a`."""
    deep = first.profile.deep and second.profile.deep
    samples = zip(_samples(first), _samples(second), strict=False) if deep else repeat((None, None))
    leads = []
    for ours, theirs, (x, y) in zip(a.pages(), b.pages(), samples, strict=False):
        if found := _page_difference(ours, theirs, turn):
            return Verdict(found)
        if x is None or y is None:
            judged = _judge(first, ours, second, theirs, turn)
        else:
            judged = _judge_samples(x, y, turn)
        if not isinstance(judged, Lead):
            return Verdict(judged)
        leads.append(judged)
    return Verdict.of(Lead.of_all(leads), turn)


def have_equal_pixels(a: Still, b: Still) -> bool:
    """Large pages are reduced first, which a change of one block survives."""
    for ours, theirs in zip(a.pages(), b.pages(), strict=True):
        alive()
        size = common_size(ours.size, theirs.size, _OWN_AREA)
        if not np.array_equal(ours.rgb(size), theirs.rgb(size)):
            return False
    return True


def _page_difference(a: Picture, b: Picture, turn: int) -> Difference | None:
    sizes = a.size, turn_size(b.size, turn)
    if sizes[0] == sizes[1]:
        limits, our_size, their_size = ONE_SIZE, common_size(*sizes), common_size(*sizes)
    else:
        limits, our_size, their_size = RESIZED, *(fit_area(size, _OWN_AREA) for size in sizes)
    for ours, theirs in ((a, b), (a.other_ground(), b.other_ground())):
        alive()
        if ours and theirs:
            changes = changes_between(ours.rgb(our_size), _turned(theirs, their_size, turn), limits)
            if found := difference_in(changes):
                return found
    return None


def _turned(picture: Picture, size: Size, turn: int) -> Pixels:
    return turn_upright(picture.rgb(turn_size(size, turn)), turn)


def _judge(first: File, a: Picture, second: File, b: Picture, turn: int) -> Lead | Difference:
    alive()
    if a.profile == b.profile:
        a, b = a.without_profile(), b.without_profile()
    x, y = _rendition(first, a, 1), _rendition(second, b, turn)
    lead, sizes = lead_of(x, y), (a.size, turn_size(b.size, turn))
    if min(map(prod, sizes)) > _DETAIL_AREA and (lead.sign or sizes[0] != sizes[1]):
        return Lead(int(np.sign(prod(a.size) - prod(b.size))) or lead.sign, "detail", proved=False)
    if sizes[0] == sizes[1] and first.profile.format == second.profile.format:
        # Coarse rounding gives a copy grain of its own, too.
        roundings = [each for each in (x.rounding_of(y), y.rounding_of(x)) if each]
        descended = any(each.reproduces for each in roundings) if roundings else lead.proved
        size = common_size(*sizes)
        if not descended and has_other_grain(a.rgb(size), _turned(b, size, turn)):
            return "shot"
    return lead


def _rendition(file: File, page: Picture, turn: int) -> Rendition:
    size = fit_area(page.size, _DETAIL_AREA)
    rendition = Rendition(turn_upright(page.rgb(size), turn), (inverse(turn), 1))
    if file.profile.format in _LOSSY:
        return replace(rendition, bits=8 * file.bytes / prod(page.size))
    if file.profile.format != "JPEG" or size != page.size:
        return rendition
    with files.open_file(file.source) as stream:
        header = read_header(stream, "JPEG")
    table = getattr(header, "quantization", {}).get(0)
    return replace(
        rendition,
        steps=np.array(table, np.float32).clip(1) if table else None,
        to_stored=(inverse(turn), inverse(exif_orientation(header) or 1)),
    )


def _samples(file: File) -> Iterator[Samples | None]:
    """The stored values of each page, where they can be had."""
    if file.profile.format in _LOSSY or file.profile.is_raw:
        return repeat(None)
    with files.open_file(file.source) as stream:
        return map(SampleReader(stream).page, count())


def _judge_samples(a: Samples, b: Samples, turn: int) -> Lead | Difference:
    """Two pictures of more than 8 bits, at their own depth and range."""
    if a.dtype != b.dtype:
        return Lead(int(np.sign(a.itemsize - b.itemsize)), "detail", proved=False)
    if np.array_equal(a, turn_upright(b, turn)):
        return Lead()
    x, y = (stretched(page, *own_range(a, b)) for page in (a, b))
    if found := _page_difference(ArrayPicture(x), ArrayPicture(y), turn):
        return found
    lead = lead_of(Rendition(x), Rendition(turn_upright(y, turn), (inverse(turn), 1)))
    # Eight bits cannot show what sets two of one size apart, nor that a larger one has 16 in name.
    ours, theirs = (len(np.unique(page[:: 1 + len(page) // 128])) for page in (a, b))
    richer = (ours > 2 * theirs) - (theirs > 2 * ours)
    if a.size == b.size:
        return Lead(richer or lead.sign, "detail", proved=False)
    return replace(lead, proved=False) if richer == -lead.sign else lead
