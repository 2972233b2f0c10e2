"""Follow an original through a few seconds of a query, and weigh each run of frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twinprint.methods.align.fingerprint.proxy import RATE, Proxy
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.placement import Placement
from twinprint.methods.align.verify.changes import Changes, find_changes, variation_of
from twinprint.methods.align.verify.pairs import Pair
from twinprint.methods.align.verify.verifier import LIKELY, POSSIBLE, REFUTED
from twinprint.methods.align.video import motion
from twinprint.methods.align.video.moments import verified
from twinprint.methods.align.video.strips import Trail, cells
from twinprint.search.lines import Flags, Line, Lines, around

_CALM = 0.03  # the most activity in a cell of a still scene; coding noise stays under it
_HOPELESS = 0.55  # likeness; a short run that never reaches it is too faint to prove anything
_STIRRING = 0.2
_LEAST_TEXTURE = 0.15  # of the cells of a still; a logo on black has less
_BLOCK = 2 * RATE


@dataclass(frozen=True)
class Run:
    """Frames of the query that may show an original. They are numbered from each one's start."""

    line: Line
    placement: Placement
    log_odds: float
    likely: bool = False
    changes: Changes | None = None
    still: tuple[float, float] | None = None
    """If nothing moves, the frames of the original between which the line may lie as well."""
    evidence: dict[str, float] | None = None


class Comparison:
    """Frames of a query against those of a proxy in `span`, through one placement.

    The frame at `row` is known to show the proxy, and the `taken` ones are accounted for.
    """

    def __init__(
        self,
        frames: Sequence[View],
        proxy: Proxy,
        trail: Trail,
        row: int,
        span: tuple[float, float],
        taken: Flags,
    ) -> None:
        self.trail = trail
        self._frames, self._proxy = frames, proxy
        self._query = query = trail.query(frames)
        self._first, self._original = trail.around(proxy, *span)
        likeness = query.likeness(self._original)
        least = float(np.clip(0.55 * likeness[max(0, row - 2) : row + 3].max(), 0.27, 0.5))
        blank = np.outer(query.blank, self._original.blank)
        self._lines = Lines(likeness, least, query.held, blank)
        self._lines.use_up(taken)
        self._scene: Flags = likeness[row] > max(least, 0.7 * likeness[row].max())

    @property
    def alike(self) -> Flags:
        """The frames of the query that show a scene of the proxy, at whatever moment."""
        return self._lines.alike

    def holds(self, picture: int) -> bool:
        return 0 <= picture - self._first < len(self._scene)

    @property
    def scene_goes_on(self) -> bool:
        """Whether the proxy shows the same scene beyond the frames that were compared."""
        return self._proxy.goes_on(self._first, self._scene)

    @property
    def stirring(self) -> Flags:
        """The frames of the query in which something moves against the scene."""
        activity = self._query.activity
        return self.alike & (activity.max(1) - 3 * np.quantile(activity, 0.75, axis=1) > _STIRRING)

    def line_near(self, row: int, expected: Line | None = None) -> Line | None:
        """With rows counted in the frames compared, and columns in the whole proxy."""
        line = self._lines.find(row, expected and expected.shifted(0, -self._first))
        return line and line.shifted(0, self._first)

    def pair(self, line: Line) -> Pair | None:
        """The likest pair of frames on the line, verified as stills are, unless it is hopeless."""
        partners = self._partners(line)
        alike = self._lines.likeness[line.rows, partners]
        best = int(alike.argmax())
        if alike[best] < _HOPELESS and len(line) < 2 * RATE:
            return None
        original = self._proxy.view(self._first + int(partners[best]))
        return verified(original, self._frames[line.start + best], self.trail.placement)

    def weigh(self, line: Line, pair: Pair | None, expected: Line | None = None) -> Run:
        """Score a line, and keep later ones out of its rows.

        Where nothing moves, any timing fits: the `expected` one is taken, or else the earliest.
        """
        self._lines.use_up(line.rows)
        partners = self._partners(line)
        telling = ~self._query.blank[line.rows] & ~self._original.blank[partners]
        if (fresh := telling & ~self._query.held[line.rows]).sum() >= 4:
            telling = fresh
        if not telling.any():
            return Run(line, self.trail.placement, REFUTED)
        rows, columns = line.rows[telling], partners[telling]
        evidence = motion.gather(self._query.detail[rows], self._original.detail[columns])
        evidence |= self._timing(line, rows, columns)
        evidence["still_log_odds"] = max(REFUTED, pair.log_odds) if pair else REFUTED
        followed = motion.in_step(evidence) > LIKELY
        still = None if followed else self._still(line, partners, evidence)
        if still is None:
            log_odds = motion.log_odds(evidence)
        else:
            log_odds = evidence["still_log_odds"]
            if not self._is_a_photo(line, evidence):
                log_odds = min(0.0, log_odds)
            line = self._held(line, still, expected)
            self._lines.use_up(line.rows)
        placement = pair.shown if pair else self.trail.placement
        changes = self._changes(rows, columns, placement) if log_odds > POSSIBLE else None
        return Run(line, placement, log_odds, log_odds > LIKELY, changes, still, evidence)

    def _partners(self, line: Line) -> NDArray[np.intp]:
        return self._lines.partners(line.shifted(0, -self._first))

    def _timing(
        self, line: Line, rows: NDArray[np.intp], columns: NDArray[np.intp]
    ) -> dict[str, float]:
        """How well the line fits its rows, and how it ends."""
        likeness, placement = self._lines.likeness, self.trail.placement
        on_line, best = likeness[rows, columns], self._lines.best[rows, 0]
        neighbours = np.abs(np.arange(likeness.shape[1]) - columns[:, None]) > 3
        lead = on_line - np.where(neighbours, likeness[rows], 0).max(1)
        # A copy ends with one of the videos or at a cut. Luck runs out in mid-scene.
        beyond = [line.start - 2, line.stop + 1]
        goes_on = sum(
            0 <= row < len(likeness)
            and self.holds(column := round(line.at(row)))
            and likeness[row, column - self._first] > 0.7 * np.median(on_line)
            for row in beyond
        )
        return {
            "length": float(np.log(len(line))),
            "at_best": float((on_line >= best).mean()),
            "lead": float(np.arcsinh(np.median(lead) * 100)),
            "telling": float(self._lines.weight[rows].mean()),
            "goes_on": float(goes_on),
            "normal_speed": float(line.speed == 1),
            "reversed": float(line.speed < 0),
            "original_share": placement.original_share,
            "query_share": placement.query_share,
            "contained": placement.contained,
            "stretch": float(np.log(0.01 + np.log(placement.zooms[0] / placement.zooms[1]))),
        }

    def _still(
        self, line: Line, partners: NDArray[np.intp], evidence: dict[str, float]
    ) -> tuple[float, float] | None:
        """If the original does not move along the line, the frames between which it is so."""
        if evidence["motion_peak"] > np.log(_CALM):
            return None
        middle = partners[len(partners) // 2]
        detail = self._original.detail
        changed = np.flatnonzero(cells((detail - detail[middle]) ** 2).max(1) > 4 * _CALM)
        low = changed[changed < middle].max(initial=-1) + 1
        high = changed[changed > middle].min(initial=len(detail))
        return (
            self._first + int(low) if low else 0,
            self._first + int(high) if high < len(detail) else self._proxy.count,
        )

    def _held(self, line: Line, still: tuple[float, float], expected: Line | None) -> Line:
        """A still run at normal speed, for as long as both videos hold the picture."""
        middle = (line.start + line.stop) // 2
        alike = self._lines.likeness[:, self._partners(line)[len(line) // 2]]
        same = self._lines.free & (alike > alike[middle] - 0.05)
        same[line.start : line.stop] = True
        start, stop = around(same, middle)
        low, high = still
        if expected and expected.speed > 0 and low - 2 <= expected.at(start) < high - RATE:
            offset = expected.at(start) - start
        elif start == 0 and stop < len(alike) and high < self._proxy.count:
            offset = max(low, high - stop)  # it was joined midway, and ends at a cut
        else:
            offset = low - start
        return Line(start, max(start + 1, min(stop, round(high - offset))), offset, 1.0)

    def _is_a_photo(self, line: Line, evidence: dict[str, float]) -> bool:
        """Whether a run without motion is a still picture, and no lull before a fixed camera."""
        if evidence["textured"] < _LEAST_TEXTURE and not self._lines.alike.all():
            return False
        if len(self._frames) < RATE / 2:
            return True
        scene = (
            self._lines.likeness[(line.start + line.stop) // 2]
            > 0.7 * self._lines.best[line.rows].max()
        )
        return bool(self._original.activity[scene].max(initial=0) < _STIRRING)

    def _changes(
        self, rows: NDArray[np.intp], columns: NDArray[np.intp], placement: Placement
    ) -> Changes:
        """The largest changes between averages of the frames, in which coding noise cancels."""

        def blocks() -> Iterator[Changes]:
            for block in np.array_split(np.arange(len(rows)), -(-len(rows) // _BLOCK)):
                originals = [self._proxy.view(self._first + int(n)) for n in columns[block]]
                query = _average([self._frames[n] for n in rows[block]])
                variation = variation_of(originals)
                yield find_changes(_average(originals), query, placement, variation=variation)

        return max(blocks(), key=lambda changes: (changes.recoloured, changes.area))


def _average(views: list[View]) -> View:
    total = np.full(views[0].colour.pixels.shape, len(views) // 2, np.uint16)
    for view in views:
        total += view.colour.pixels
    return View((total // len(views)).astype(np.uint8))
