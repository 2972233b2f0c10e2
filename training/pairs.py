"""Labelled pairs for the verifier, placed by the product's own registration.

A label follows from how the pair was made, or from the corpus's lists of groups and copies.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from PIL import Image

from training import edits, strangers, templates
from training.edits import Copy, pick, random_copy
from training.material import as_first_version, as_frame, as_original, as_query, read
from training.mining import Corpus, Link, links_among
from training.templates import Content
from twinprint.features.keypoints import Floats
from twinprint.features.perceptual_hash import TURNS, perceptual_hash, turned_spectra
from twinprint.media import Pixels
from twinprint.media import operations as ops
from twinprint.media.base import size_of
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.homography import register
from twinprint.methods.align.register.placement import Placement, Window
from twinprint.methods.align.retrieve.candidates import HASH_BITS
from twinprint.methods.align.verify.pairs import examined, is_document
from twinprint.methods.align.verify.planes import CELLS
from twinprint.search import geometry
from twinprint.search.geometry import Points
from twinprint.search.pyramid import Pyramid

_LEAST_SHOWN = 0.025  # of an original; a copy with less is left out
_ERASING = edits.regenerate, edits.cut_out
"""What is left of a look-alike after these may be just what it truly shares with the original."""


class Sample(NamedTuple):
    planes: Floats
    kind: str
    mask: Floats | None
    """Where a copy shows the original, if that is known."""


class Pairs:
    """Makers of samples. Each yields those of one try, which may be none."""

    def __init__(self, corpus: Corpus, rng: Generator) -> None:
        self._corpus, self._rng = corpus, rng

    def photo_copy(self) -> Iterator[Sample]:
        yield from self._copies(pick(self._corpus.pictures, self._rng), 3)

    def family_copy(self) -> Iterator[Sample]:
        """Of a real receipt, form, screen or packshot."""
        yield from self._copies(read(pick(self._corpus.family_files, self._rng)), 4, _ERASING)

    def plain_copy(self) -> Iterator[Sample]:
        yield from self._copies(strangers.plain(self._rng, self._photo), 2, _ERASING)

    def icon(self) -> Iterator[Sample]:
        pixels = self._photo()
        small = ops.rescale(pixels, self._rng.uniform(20, 90) / min(size_of(pixels)))
        copy = Copy.of(small).resized(
            ops.scaled_size(size_of(small), pick([1, 2, 4], self._rng)), 2
        )
        if original := as_original(small):
            yield from self._placed(original, small, self._edited(copy, 1, _ERASING), "copy")

    def grab(self) -> Iterator[Sample]:
        """A frame, and one a moment later than the video's fingerprint holds."""
        first, second = pick(self._corpus.successive_frames, self._rng)
        copy = self._edited(Copy.of(second), 2, _ERASING)
        yield from self._placed(as_frame(first, self._rng), first, copy, "copy", masked=False)

    def real_copy(self) -> Iterator[Sample]:
        yield from self._linked(self._corpus.copies)

    def real_template(self) -> Iterator[Sample]:
        yield from self._linked(self._corpus.templates)

    def real_stranger(self) -> Iterator[Sample]:
        yield from self._linked(self._corpus.strangers)

    def moved_camera(self) -> Iterator[Sample]:
        yield from self._linked(self._corpus.moved_cameras)

    def template(self) -> Iterator[Sample]:
        """A drawn picture against another of its template, its own copies, and a forgery."""
        rng, draw = self._rng, pick(templates.TEMPLATES, self._rng)
        design, seed, second_seed, scan = rng.integers(2**31, size=4).tolist()
        on_paper = draw in templates.ON_PAPER and rng.random() < 0.6
        margins = on_paper and draw is templates.receipt and rng.random() < 0.3

        def drawn(content: Content, scan: int) -> Pixels:
            pixels = draw(default_rng(design), content, self._photo)
            if margins:
                pixels = np.pad(pixels, ((40, 500), (250, 250), (0, 0)), "edge")
            return templates.scanned(pixels, default_rng(scan)) if on_paper else pixels

        first = drawn(content := Content(seed), scan)
        fields, fewest = rng.permutation(content.fields).tolist(), 4 if on_paper else 6
        changed = fields[: max(fewest, round(len(fields) * rng.uniform(0.4, 1.4)))]
        if draw in templates.ILLUSTRATED:
            changed = fields
        if (original := self._stored(first)) is None:
            return
        second = Copy.of(drawn(Content(seed, second_seed, changed), scan + 1))
        for count in 0, 1, 3:
            copy = self._edited(second, count, (*_ERASING, edits.crop)[: 2 + (count < 3)])
            yield from self._placed(original, first, copy, "template")
        for count, without in (2, _ERASING), (4, (*_ERASING, edits.cover)):
            copy = self._edited(Copy.of(first), count, without)
            yield from self._placed(original, first, copy, "copy")
        if len(fields) > 8 and draw not in templates.ILLUSTRATED and rng.random() < 0.7:
            forged = drawn(Content(seed, 0, fields[: pick([1, 1, 2], rng)]), scan)
            copy = self._edited(Copy.of(forged), 1, _ERASING)
            yield from self._placed(original, first, copy, "copy", masked=False)

    def another_view(self) -> Iterator[Sample]:
        yield from self._imitated(strangers.another_view, "scene")

    def redrawn(self) -> Iterator[Sample]:
        yield from self._imitated(strangers.redrawn, "redrawn")

    def dressed_alike(self) -> Iterator[Sample]:
        first, second = strangers.dressed_alike(self._rng, self._photo)
        if original := self._stored(first):
            for count in 0, 2:
                copy = self._edited(Copy.of(second), count, _ERASING)
                yield from self._placed(original, first, copy, "unrelated")
            if self._rng.random() < 0.3:
                copy = self._edited(Copy.of(first), 2, _ERASING)
                yield from self._placed(original, first, copy, "copy")

    def sharing_a_mark(self) -> Iterator[Sample]:
        first, second, points = strangers.sharing_a_mark(self._rng, self._photo)
        if original := self._stored(first):
            for count in 0, 2:
                copy = self._edited(second, count, (*_ERASING, edits.crop))
                yield from self._placed(original, first, copy, "unrelated", points)

    def cover(self) -> Iterator[Sample]:
        """A shop's picture of a cover or poster, and a photo of the thing in another edition."""
        rng = self._rng
        art = edits.caption(Copy.of(cv2.resize(self._photo(), (330, 470))), rng, self._photo).pixels
        listed = edits.pad(edits.cover(Copy.of(art), rng, self._photo), rng, self._photo)
        listed = pick([listed, edits.pad(Copy.of(art), rng, self._photo), Copy.of(art)], rng)
        if original := self._stored(listed.pixels):
            for _ in range(2):
                shot = edits.photograph(Copy.of(art), rng, self._photo)
                shot = shot.seen_from(listed)
                yield from self._placed(original, listed.pixels, shot, "copy", masked=False)

    def in_a_stack(self) -> Iterator[Sample]:
        """A photo of a print that lies under another, or at the frame's edge.

        With most of it out of sight, it is an incidental part of a scene, and no ground to accuse.
        """
        rng = self._rng
        art = edits.caption(Copy.of(cv2.resize(self._photo(), (330, 470))), rng, self._photo).pixels
        listed = pick([edits.pad(Copy.of(art), rng, self._photo), Copy.of(art)], rng)
        if (original := self._stored(listed.pixels)) is None:
            return
        for _ in range(3):
            shot, in_view = edits.partly_in_view(Copy.of(art), rng, self._photo)
            shot = shot.seen_from(listed)
            if in_view > 0.65 or (in_view < 0.42 and shot.shows.mean() < 0.15 * 255):
                kind = "copy" if in_view > 0.65 else "scene"
                yield from self._placed(original, listed.pixels, shot, kind, masked=False)

    def slide(self) -> Iterator[Sample]:
        """Two slides under one heading, which is all that they share."""
        rng = self._rng
        design, *seeds = rng.integers(2**31, size=3).tolist()
        first, second = (
            templates.slide(default_rng(design), Content(s), self._photo) for s in seeds
        )
        if original := self._stored(first):
            for pixels, most, kind in (
                (second, 0, "template"),
                (second, 1, "template"),
                (first, 3, "copy"),
            ):
                copy = self._edited(Copy.of(pixels), most, (*_ERASING, edits.crop, edits.cover))
                yield from self._placed(original, first, copy, kind)

    def meme(self) -> Iterator[Sample]:
        """Captions on a cartoon, which has as little texture as a template."""
        rng = self._rng
        cartoon = Image.fromarray(cv2.medianBlur(self._photo(), pick([9, 15, 21], rng)))
        cartoon = np.array(cartoon.quantize(int(rng.integers(5, 14)), 2).convert("RGB"))
        cartoon[cv2.Canny(cartoon, 150, 250) > 0] //= pick([1, 4], rng)
        if original := self._stored(cartoon):
            for most in 0, 1:
                copy = self._edited(
                    edits.caption(Copy.of(cartoon), rng, self._photo), most, _ERASING
                )
                yield from self._placed(original, cartoon, copy, "copy")

    def tile(self) -> Iterator[Sample]:
        """A photo that was cut to fit, and set among others. It is the mask that this teaches."""
        pixels, rng = self._photo(), self._rng
        if original := self._stored(pixels):
            cut = edits.crop(Copy.of(pixels), rng, self._photo)
            copy = pick([edits.paste, edits.paste, edits.pad, edits.screenshot], rng)(
                cut, rng, self._photo
            )
            yield from self._placed(original, pixels, self._edited(copy, 1, _ERASING), "copy")

    def chance_likeness(self) -> Iterator[Sample]:
        """What the index offers among plain pictures and edited photos that are unrelated."""
        rng, photos = self._rng, self._corpus.ungrouped
        order = rng.permutation(len(photos)).tolist()
        pictures = [
            random_copy(read(photos[n]), rng, self._photo, 2, edits.MIXING).pixels
            for n in order[:200]
        ]
        spare = [read(photos[n]) for n in order[200:]]
        pictures += [strangers.plain(rng, spare.pop) for _ in range(140)]
        links = links_among(pictures, lambda *_: "unrelated")
        for _ in links:
            yield from self._linked(links)

    def _photo(self, rng: Generator | None = None) -> Pixels:
        return read(pick(self._corpus.photos, rng or self._rng))

    def _stored(self, pixels: Pixels) -> View | None:
        """As a catalogue may hold it."""
        way = self._rng.random()
        if way < 0.8:
            return as_original(pixels)
        view = as_first_version(pixels) if way < 0.9 else as_frame(pixels, self._rng)
        return view if view.has_detail else None

    def _edited(self, copy: Copy, most: int, without: tuple[edits.Edit, ...] = ()) -> Copy:
        count = int(self._rng.integers(most // 3, most + 1))
        later = random_copy(copy.pixels, self._rng, self._photo, count, without)
        shows = cv2.warpPerspective(copy.shows, later.transform, later.size)
        return Copy(later.pixels, later.transform @ copy.transform, cv2.min(shows, later.shows))

    def _version(self, pixels: Pixels) -> Copy:
        """What was registered may be an edited version itself."""
        if self._rng.random() < 0.8:
            return Copy.of(pixels)
        edit = pick(
            [edits.crop, edits.recolour, edits.rescale, edits.pad, edits.caption], self._rng
        )
        return edit(Copy.of(pixels), self._rng, self._photo)

    def _copies(
        self, pixels: Pixels, count: int, without: tuple[edits.Edit, ...] = ()
    ) -> Iterator[Sample]:
        first = self._version(pixels)
        if original := self._stored(first.pixels):
            for _ in range(count):
                copy = self._edited(Copy.of(pixels), pick([3, 4, 6], self._rng), without)
                copy = copy.seen_from(first)
                whole = bool(first.shows.min())
                yield from self._placed(original, first.pixels, copy, "copy", masked=whole)

    def _imitated(self, imitate: Callable[..., Copy], kind: str) -> Iterator[Sample]:
        pixels = self._photo()
        if original := self._stored(pixels):
            second = imitate(pixels, self._rng, self._photo)
            for most in 0, 2:
                copy = self._edited(second, most, _ERASING)
                yield from self._placed(original, pixels, copy, kind)

    def _linked(self, links: Sequence[Link]) -> Iterator[Sample]:
        weights = np.array([link.weight for link in links])
        link = links[self._rng.choice(len(links), p=weights / weights.sum())]
        first = self._version(link.original)
        if original := self._stored(first.pixels):
            second = replace(Copy.of(link.query), transform=link.transform).seen_from(first)
            points = geometry.apply(first.transform, link.inliers) if len(link.inliers) else None
            for most in (0, 1) if link.kind == "copy" else (0, 1, 2, 3):
                copy = self._edited(second, most, _ERASING)
                yield from self._placed(
                    original, first.pixels, copy, link.kind, points, masked=False
                )

    def _placed(
        self,
        original: View,
        source: Pixels,
        copy: Copy,
        kind: str,
        points: Points | None = None,
        *,
        masked: bool = True,
    ) -> Iterator[Sample]:
        """Register the pair from a guess such as retrieval gives, near `points` of the `source`."""
        query, rng = as_query(copy.pixels), self._rng
        if not query.has_detail:
            return
        to_original = geometry.stretch(size_of(source), original.size)
        transform = geometry.stretch(copy.size, query.size) @ copy.transform
        truth = Placement(transform @ np.linalg.inv(to_original), original.size, query.size)
        if not truth.plausible:
            return
        shows = Pyramid(copy.shows)
        if points is None:
            window = Window(truth, 0)
            shown = np.argwhere((window.query(shows) > 90) & (window.mask > 0))[:, ::-1]
            if len(shown) < max(8, _LEAST_SHOWN * window.mask.size / truth.original_share):
                return
            points = geometry.apply(window.to_original, rng.choice(shown, rng.integers(3, 20)))
        else:
            points = geometry.apply(to_original, points)
        guess = truth.moved(truth.transform @ ops.translation(*rng.normal(0, 0.7, 2)))
        hashed = _by_hash(original, query)
        fit = register(original.grey, query.grey, hashed or guess, None if hashed else points)
        if fit is None or (kind == "copy" and not _is_near(fit.placement, truth, points)):
            return
        _, fit, planes = examined(
            original, query, fit, closely=is_document(original) and rng.random() < 0.65
        )
        mask = None
        if kind == "copy" and masked:
            window = Window(fit.placement, 96 * 96)
            mask = Pyramid(window.query(shows) * window.mask).shrunk((CELLS, CELLS)) / 255
        yield Sample(planes, kind, mask)


def _by_hash(original: View, query: View) -> Placement | None:
    signs = np.unpackbits(perceptual_hash(original.grey.pixels))
    bits = ((turned_spectra(query.grey.pixels) > 0) != signs).sum(1)
    transform = (
        geometry.from_unit(query.size) @ TURNS[bits.argmin()] @ geometry.to_unit(original.size)
    )
    return Placement(transform, original.size, query.size) if bits.min() <= HASH_BITS else None


def _is_near(found: Placement, truth: Placement, points: Points) -> bool:
    apart = geometry.apply(found.transform, points) - geometry.apply(truth.transform, points)
    return bool(np.median(np.hypot(*apart.T)) < 0.02 * max(truth.original_size) * truth.zoom + 1)
