"""The real pictures that the verifier is fitted on, and the pairs that retrieval finds."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training.material import as_original, as_query, read, training_files
from twinprint.evaluation.labels import families_of, read_labels
from twinprint.evaluation.split import for_fitting
from twinprint.media import Pixels, Video, open_media
from twinprint.media.base import size_of
from twinprint.methods.align.fingerprint.keys import picture_keys
from twinprint.methods.align.register.homography import guessed, register
from twinprint.methods.align.retrieve import candidates
from twinprint.methods.align.retrieve.index import AlignIndex
from twinprint.search import geometry
from twinprint.search.geometry import Points, Transform

_CANDIDATES = 14
_EFFORT = candidates.LOOK._replace(points=700, least_support=0.35)


class Link(NamedTuple):
    """Two pictures that could be registered."""

    original: Pixels
    query: Pixels
    transform: Transform
    inliers: Points
    kind: str
    weight: float
    """How often it is drawn."""


def links_among(
    pictures: Sequence[Pixels], kind_of: Callable[[int, int], str | None]
) -> list[Link]:
    """`kind_of` labels an original and a query by their numbers, or leaves them out."""
    originals, index, links = [as_original(pixels) for pixels in pictures], AlignIndex(), []
    for number, original in enumerate(originals):
        if original:
            keys = picture_keys(original.grey, 0)
            index.add(np.full(len(keys), number), keys)
    for number, pixels in enumerate(pictures):
        if not any(kind_of(other, number) for other in range(len(pictures)) if other != number):
            continue
        query, done = as_query(pixels), {number}
        guesses = list(islice(candidates.look(index, query.grey, _EFFORT, done), _CANDIDATES))
        for guess in guesses + list(candidates.by_hash(index, query.grey.pixels, np.eye(3))):
            if guess.id in done or not (kind := kind_of(guess.id, number)):
                continue
            grey, source = originals[guess.id].grey, pictures[guess.id]
            if fit := register(
                grey, query.grey, guessed(guess, grey.size, query.size), guess.inliers
            ):
                done.add(guess.id)
                to_source = geometry.stretch(grey.size, size_of(source))
                transform = geometry.stretch(query.size, size_of(pixels)) @ fit.placement.transform
                inliers = (
                    geometry.apply(to_source, fit.inliers) if len(fit.inliers) else fit.inliers
                )
                transform = transform @ np.linalg.inv(to_source)
                weight = 1.0 if kind == "copy" else 0.03 + fit.share**2
                links.append(Link(source, pixels, transform, inliers, kind, weight))
    return links


@dataclass
class Corpus:
    photos: list[Path]
    ungrouped: list[Path]
    """The photos that show no place twice."""
    family_files: list[Path]
    pictures: list[Pixels]
    """Photos, video frames and the originals of real copies."""
    successive_frames: list[tuple[Pixels, Pixels]]
    copies: list[Link]
    templates: list[Link]
    strangers: list[Link]
    moved_cameras: list[Link]


def mined(folder: Path) -> Corpus:
    """From the share of the corpus that may be fitted on."""
    with (folder / "photos.csv").open(encoding="utf-8") as file:
        groups = {row["file"]: row["group"] for row in csv.DictReader(file)}
    photos = training_files(folder / "photos")
    places = [groups[path.name] or path.name for path in photos]
    labels = read_labels(folder / "wild.csv", folder / "wild")
    fitting = for_fitting(labels)
    labels = [label for label in labels if label.path in fitting]
    family_files = [label.path for family in families_of(labels).values() for label in family]
    # The packshots among these are those of `wild` again, some of which are held out.
    family_files += [p for p in training_files(folder / "lookalikes") if "product" not in p.name]
    others = [label for label in labels if label.path not in family_files]
    frames, successive, moved = _of_clips(training_files(folder / "clips"))
    return Corpus(
        photos,
        [path for path in photos if not groups[path.name]],
        family_files,
        [*map(read, photos), *frames, *(read(each.path) for each in others if not each.copy_of)],
        successive,
        links_among(
            [read(label.path) for label in others],
            lambda a, b: "copy" if others[a].path in others[b].copy_of else None,
        ),
        links_among([*map(read, family_files)], lambda *_: "template"),
        links_among(
            [*map(read, photos)], lambda a, b: "scene" if places[a] == places[b] else "unrelated"
        ),
        moved,
    )


def _of_clips(clips: list[Path]) -> tuple[list[Pixels], list[tuple[Pixels, Pixels]], list[Link]]:
    """A frame of each; frames with the next; and frames between which camera and scene moved."""
    singles, successive, moved = [], [], []
    for path in clips:
        with open_media(path) as video:
            assert isinstance(video, Video)
            frames = [(time, frame.rgb()) for time, frame in islice(video.frames(), 120)]
        singles.append(frames[len(frames) // 2][1])
        for (time, first), (later, second) in zip(frames[5::40], frames[6::40], strict=False):
            if later - time < 0.07:
                successive.append((first, second))
        ends = [frames[len(frames) // 10][1], frames[-1][1]]
        for link in links_among(ends, lambda *_: "scene"):
            shift = np.abs(link.transform / link.transform[2, 2] - np.eye(3))
            # A fixed camera, or a pan over a still scene, gives what a retouched copy could be.
            if link.weight < 0.4 and (shift[:2, 2].max() > 15 or shift[0, 0] > 0.08):
                moved.append(link)
    return singles, successive, moved
