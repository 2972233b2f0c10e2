"""Verification in time: weigh a line of frames by its pictures and by their motion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from twinprint.methods.align.fingerprint.proxy import RATE
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.homography import register
from twinprint.methods.align.register.placement import Placement
from twinprint.methods.align.verify.changes import Changes, find_changes, variation_of
from twinprint.methods.align.verify.pairs import Pair, verify
from twinprint.methods.align.verify.verifier import LIKELY, POSSIBLE, REFUTED
from twinprint.methods.align.video import motion
from twinprint.methods.align.video.alignment import STIRRING, Alignment
from twinprint.methods.align.video.score import model
from twinprint.methods.align.video.strips import WIDEST_REACH, Track, cells
from twinprint.search.lines import Line, around

_CALM = 0.03  # the most activity in a cell of a still scene; coding noise stays under it
_HOPELESS = 0.45  # likeness; a short run that never reaches it is too faint to prove anything
_BARE = 0.25  # the share of its cells in which a still frame must have detail to be evidence
_DRIFT = 2.5  # log odds; tracking can lay any two pans over one scene together
_EXPECTED = 5.0  # log odds that a run gains by going on from one that was found
_FINE_AREA, _MOST_FRAMES = 80 * 80, 4 * RATE  # on which motion is measured
_CLIP = 10 * RATE + 1  # frames of the longest clips like those that the score is fitted on
_BLOCK = 2 * RATE

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Run:
    """Frames of the query that may show an original. They are numbered from each one's start."""

    line: Line
    path: dict[int, Placement]
    """Where the original lies, by row. It has one entry unless that drifts."""
    log_odds: float
    likely: bool = False
    changes: Changes | None = None
    still: bool = False
    """Whether nothing moves, so that other timings fit as well."""
    evidence: dict[str, float] | None = None

    @classmethod
    def along(cls, line: Line, track: Track, log_odds: float) -> "Run":
        rows = [*range(line.start, line.stop - 1, RATE), line.stop - 1]
        return cls(
            line, {row: track.at(row) for row in rows[: None if track.drifts else 1]}, log_odds
        )

    @property
    def placement(self) -> Placement:
        return self.path[min(self.path)]

    def shifted(self, rows: int) -> "Run":
        path = {row + rows: placement for row, placement in self.path.items()}
        return replace(self, line=self.line.shifted(rows, 0), path=path)


def weighed(frames: Sequence[View], alignment: Alignment, line: Line, expected: Line | None) -> Run:
    """Score a line, and keep later ones out of its rows.

    Where nothing moves, any timing fits: the `expected` one is taken, or else the earliest.
    """
    alignment.lines.use_up(line.rows)
    partners, alike = alignment.partners(line), alignment.along(line)
    telling = alignment.lines.alike[line.rows] & (alike > 0.2)
    goes_on = bool(expected and expected.meets(line))
    # Many videos share a logo on black. It counts only where there is nothing else to go by.
    rich = (cells(alignment.original.detail[partners] ** 2) > 0.1).mean(1) > _BARE
    rich |= alignment.original.activity[partners].max(1) > _CALM
    if not goes_on and (rich.any() or len(line) < len(frames)):
        telling &= rich
    if (fresh := telling & ~alignment.query.held[line.rows]).sum() >= 4:
        telling = fresh
    rows, columns, best = line.rows[telling], partners[telling], int((alike + telling).argmax())
    if not telling.any() or (alike[best] < _HOPELESS and len(line) < 2 * RATE):
        return Run.along(line, alignment.track, REFUTED)
    original = alignment.proxy.view(alignment.first + int(partners[best]))
    frame, placement = frames[line.start + best], alignment.track.at(line.start + best)
    if not (fit := register(original.grey, frame.grey, placement)):
        return Run.along(line, alignment.track, REFUTED)
    pair = verify(original, frame, fit)
    evidence = _motion(frames, alignment, rows, columns) | _pictures(pair, alignment.track, rows)
    evidence |= _timing(alignment, line, rows, columns) | _pose(alignment, rows, columns)
    evidence |= motion.products(evidence)
    log_odds = model().weigh(evidence) - _DRIFT * alignment.track.drifts
    if still := _is_still(alignment, rows, columns, evidence):
        line = _held(alignment, line, expected)
        alignment.lines.use_up(line.rows)
        if len(frames) < RATE / 2:  # So short a video is a picture.
            log_odds = pair.log_odds
        # The empty view of a camera that people pass is the same in every lull.
        elif evidence["scene_activity"] > np.log(STIRRING) > evidence["pose_peak"]:
            log_odds = min(0.0, log_odds)
    elif not goes_on:
        log_odds -= _chances(alignment, int(rows[len(rows) // 2]))
    likely = log_odds + _EXPECTED * goes_on > LIKELY
    run = Run.along(line, alignment.track, log_odds)
    if not alignment.track.drifts:
        shown = placement if placement.whole and placement.near(pair.placement, 2) else pair.shown
        run = replace(run, path={line.start: shown})
    changes = None
    if likely or log_odds > POSSIBLE:
        fixed = None if alignment.track.drifts else run.placement
        changes = _changes(frames, alignment, rows, columns, fixed)
    return replace(run, likely=likely, changes=changes, still=still, evidence=evidence)


def _chances(alignment: Alignment, row: int) -> float:
    """In log odds: a long scene has more moments than a clip at which motion may agree by luck."""
    scene, proxy = alignment.scene(row), alignment.proxy
    moments = (
        min(proxy.count, WIDEST_REACH) if proxy.goes_on(alignment.first, scene) else scene.sum()
    )
    return float(np.log(max(1, moments / _CLIP)))


def _motion(
    frames: Sequence[View], alignment: Alignment, rows: Rows, columns: Rows
) -> dict[str, float]:
    """On finer pixels than found the line. Of a long one, bursts of frames from all along."""
    bursts = np.arange(len(rows)) // 4 % -(-len(rows) // _MOST_FRAMES) == 0
    fine, proxy = Track(alignment.track.placements, _FINE_AREA), alignment.proxy
    query = fine.query([frame.grey for frame in frames], rows[bursts].tolist())
    originals = (proxy.view(alignment.first + n).grey for n in columns[bursts].tolist())
    return motion.gather(query, fine.original(originals, query.inside))


def _pictures(pair: Pair, track: Track, rows: Rows) -> dict[str, float]:
    """What the verifier makes of the likest frames, and how they lie."""
    assert pair.weighing
    at = pair.placement
    return {
        "still_log_odds": float(np.clip(pair.log_odds, REFUTED, -REFUTED)),
        "unrelated": float(np.log(pair.weighing.chances["unrelated"] + 1e-3)),
        "original_share": at.original_share,
        "query_share": at.query_share,
        "uncontained": float(np.log(1.01 - min(1, *(track.at(n).contained for n in rows[::4])))),
        "stretch": float(np.log(0.01 + np.log(at.zooms[0] / at.zooms[1]))),
        "drifts": float(track.drifts),
    }


def _timing(alignment: Alignment, line: Line, rows: Rows, columns: Rows) -> dict[str, float]:
    """How well the line fits its rows, and how it ends."""
    likeness, lines = alignment.likeness, alignment.lines
    on_line = likeness[rows, columns]
    apart = np.abs(np.arange(likeness.shape[1]) - columns[:, None]) > 3
    lead = on_line - np.where(apart, likeness[rows], 0).max(1)
    # A copy ends with one of the videos or at a cut. Luck runs out in mid-scene.
    beyond = [row for row in (line.start - 2, line.stop + 1) if 0 <= row < len(likeness)]
    return {
        "length": float(np.log(min(len(line), _MOST_FRAMES))),
        "likeness": float(motion.sureness(np.median(on_line))),
        "at_best": float((on_line >= lines.best[rows, 0]).mean()),
        "lead": float(np.arcsinh(np.median(lead) * 100)),
        "telling": float(lines.weight[rows].mean()),
        "goes_on": float((lines.best[beyond, 0] > 0.7 * np.median(on_line)).any()),
        "normal_speed": float(line.speed == 1),
        "reversed": float(line.speed < 0),
    }


def _pose(alignment: Alignment, rows: Rows, columns: Rows) -> dict[str, float]:
    """Whether the query has what sets these frames apart from the scene as it usually is."""
    scene = np.union1d(np.flatnonzero(alignment.scene(rows[len(rows) // 2])), columns[:1])
    original, inside = alignment.original, alignment.query.inside
    usual = np.median(original.detail[scene[:: -(-len(scene) // 9)]], 0)
    ours = alignment.query.detail[rows]
    theirs, usual = (
        each * inside[rows % len(inside)] for each in (original.detail[columns], usual)
    )
    apart, off, off_usual = (
        cells(np.square(a - b).mean(0)) for a, b in ((theirs, usual), (ours, theirs), (ours, usual))
    )
    return {
        "pose": float(((off_usual - off) @ apart / (apart @ apart + 1e-6)).clip(-1, 1.5)),
        "pose_error": float(
            np.log((off @ apart / (apart.sum() + 1e-6) + 0.01) / (np.median(off) + 0.01))
        ),
        "pose_peak": float(np.log(apart.max() + 1e-3)),
        "scene_activity": float(np.log(original.activity[scene].max() + 1e-3)),
    }


def _is_still(alignment: Alignment, rows: Rows, columns: Rows, evidence: dict[str, float]) -> bool:
    moving = cells(alignment.original.detail[columns].var(0)).max()
    return bool(moving < _CALM and evidence["own_50%"] < motion.IN_STEP)


def _held(alignment: Alignment, line: Line, expected: Line | None) -> Line:
    """A still run at normal speed, for as long as both videos hold the picture."""
    column = alignment.partners(line)[len(line) // 2]
    detail, count = alignment.original.detail, alignment.proxy.count
    low, high = around(cells((detail - detail[column]) ** 2).max(1) < 4 * _CALM, column)
    low, high = (
        alignment.first + low if low else 0,
        alignment.first + high if high < len(detail) else count,
    )
    middle, alike = (line.start + line.stop) // 2, alignment.likeness[:, column]
    same = alignment.lines.free & (alike > alike[middle] - 0.05)
    same[line.start : line.stop] = True
    start, stop = around(same, middle)
    if expected and expected.speed > 0 and low - 2 <= expected.at(start) < high:
        offset = expected.at(start) - start
    elif line.speed == 1 and (start, stop) == (line.start, line.stop) and stop - start > high - low:
        offset = line.offset
    elif start == 0 and stop < len(alike) and high < count:
        offset = max(low, high - stop)  # it was joined midway, and ends at a cut
    else:
        offset = low - start
    held = Line(start, max(start + 1, min(stop, round(count - offset))), offset, 1.0)
    return alignment.fitting(held, min(middle, held.stop - 1), alike[middle] - 0.05)


def _changes(
    frames: Sequence[View], alignment: Alignment, rows: Rows, columns: Rows, fixed: Placement | None
) -> Changes:
    """The largest changes between averages of the frames, in which coding noise cancels."""

    def blocks() -> Iterator[Changes]:
        for block in np.array_split(np.arange(len(rows)), -(-len(rows) // _BLOCK)):
            block = block if fixed else block[len(block) // 2 :][:1]
            originals = [alignment.proxy.view(alignment.first + int(n)) for n in columns[block]]
            query = _average([frames[n] for n in rows[block]])
            first, last = (alignment.first + int(f(columns[block])) for f in (min, max))
            beside = (n for n in (first - 1, last + 1) if 0 <= n < alignment.proxy.count)
            variation = variation_of([*originals, *map(alignment.proxy.view, beside)])
            placement = fixed or alignment.track.at(rows[block[0]])
            yield find_changes(_average(originals), query, placement, variation=variation)

    return max(blocks(), key=lambda changes: (changes.recoloured, changes.area))


def _average(views: list[View]) -> View:
    total = np.full(views[0].colour.pixels.shape, len(views) // 2, np.uint16)
    for view in views:
        total += view.colour.pixels
    return View((total // len(views)).astype(np.uint8))
