"""Find the originals in a video, a few seconds at a time, so that memory stays flat."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from twinprint.methods.align.fingerprint.gallery import Gallery
from twinprint.methods.align.fingerprint.pages import Pages
from twinprint.methods.align.fingerprint.proxy import RATE, Proxy
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.homography import guessed
from twinprint.methods.align.register.placement import Placement
from twinprint.methods.align.retrieve import candidates
from twinprint.methods.align.retrieve.candidates import GLANCE, LOOK, look
from twinprint.methods.align.retrieve.index import AlignIndex
from twinprint.methods.align.retrieve.voting import Candidate
from twinprint.methods.align.verify.verifier import POSSIBLE
from twinprint.methods.align.video.following import Lead, follow
from twinprint.methods.align.video.moments import nearby_moment
from twinprint.methods.align.video.photo_runs import photo_run
from twinprint.methods.align.video.runs import Comparison, Run
from twinprint.methods.align.video.strips import Strip, Trail
from twinprint.search.lines import Flags, Line

_STEP, _OVERLAP = 10 * RATE, 2 * RATE  # so a piece of two seconds is whole in some stretch
_PROBE_EVERY, _RECHECK_EVERY = RATE // 2, 4 * RATE
_MISSES, _MISSES_EACH = 3, 3
_ALIKE = 0.3  # correlation of tiny frames, below which a guess is not followed
_SKETCH = 48, 32


class VideoSearch:
    """Everything that was found in a video's frames, by the id of the original."""

    def __init__(self, frames: Iterable[View], index: AlignIndex, gallery: Gallery) -> None:
        self.index, self.gallery = index, gallery
        self.runs: defaultdict[int, list[Run]] = defaultdict(list)
        self.stirring: defaultdict[int, list[int]] = defaultdict(list)
        """The frames, in order, in which something moves that no run of that original has."""
        self.durations: dict[int, float] = {}
        """Of the originals that are videos."""
        self.trails: deque[tuple[int, Trail]] = deque(maxlen=3)
        self.has_detail = False

        stream, first = iter(frames), 0
        kept: list[View] = []
        leads: list[tuple[int, Lead]] = []
        while new := list(islice(stream, _STEP + _OVERLAP - len(kept))):
            leads = Stretch(self, kept + new, first).search(leads, len(kept))
            kept, first = (kept + new)[_STEP:], first + _STEP
        for frames_ in self.stirring.values():
            frames_.sort()


class Stretch:
    """The search of a few seconds, whose first frame is number `first` of the query."""

    def __init__(self, whole: VideoSearch, frames: list[View], first: int) -> None:
        self._whole, self._frames, self._first = whole, frames, first
        self._leads: list[tuple[int, Lead]] = []
        self._explained = np.zeros(len(frames))
        self._found: defaultdict[int, Flags] = defaultdict(lambda: np.zeros(len(frames), bool))
        self._in_step: defaultdict[int, Flags] = defaultdict(lambda: np.zeros(len(frames), bool))
        self._compared: defaultdict[int, list[tuple[Placement, Comparison]]] = defaultdict(list)
        self._misses: Counter[tuple[int, int]] = Counter()

    def search(self, leads: list[tuple[int, Lead]], seen: int) -> list[tuple[int, Lead]]:
        """Follow `leads`, then probe what they leave open after the first `seen` frames.

        Gives the leads for the next stretch.
        """
        for id_, lead in leads:
            self._follow(id_, lead)
        index = self._whole.index
        rows, twins = self._probe_points(seen)
        # Whole frames first: they are cheap to look up, and their placement is exact.
        for row in self._rows_to_probe(rows, twins):
            grey = self._frames[row].grey
            whole = candidates.by_hash(index, grey.pixels, np.eye(3))
            self._try(chain(whole, candidates.by_hash_within_bars(index, grey)), row)
        for row in self._rows_to_probe(rows, twins):
            effort = GLANCE if self._explained[row] > 0.9 else LOOK
            self._try(look(index, self._frames[row].grey, effort), row)
        for id_, comparisons in self._compared.items():
            moving = np.any([comparison.stirring for _, comparison in comparisons], axis=0)
            unmatched = self._first + np.flatnonzero(moving & ~self._in_step[id_])
            self._whole.stirring[id_] += unmatched.tolist()
        return self._leads

    def _probe_points(self, seen: int) -> tuple[NDArray[np.intp], Flags]:
        """The rows that may be probed, and which pairs of them look the same."""
        count = len(self._frames)
        rows = np.arange(min(seen + 1, count - 1), count, _PROBE_EVERY)
        greys = (self._frames[row].grey.resized(_SKETCH) for row in rows)
        sketches = Strip.of(greys, np.ones(_SKETCH[::-1], np.uint8))
        return rows, sketches.likeness(sketches) > 0.97

    def _rows_to_probe(self, rows: NDArray[np.intp], twins: Flags) -> Iterator[int]:
        """Far apart at first, since one find explains its neighbours. Like frames only twice."""
        probed = np.zeros(len(rows), bool)
        for turn in sorted(range(len(rows)), key=lambda n: f"{(n + 4) % 8:03b}"[::-1]):
            row = int(rows[turn])
            recheck = np.abs(rows[probed] - row).min(initial=10**6) >= _RECHECK_EVERY
            if (self._explained[row] > 0 and not recheck) or twins[turn, probed].sum() >= 2:
                continue
            if self._frames[row].has_detail:
                probed[turn] = self._whole.has_detail = True
                yield row

    def _try(self, guesses: Iterable[Candidate], row: int) -> None:
        misses, tried = _MISSES, set()
        for guess in guesses:
            part = guess.id, guess.picture // RATE
            if self._found[guess.id][row] or self._misses[part] >= _MISSES_EACH or part in tried:
                continue
            tried.add(part)
            match self._whole.gallery[guess.id]:
                case Pages() as pages:
                    self._try_photo(guess, pages.view(guess.picture), row)
                case Proxy() as proxy:
                    self._try_video(guess, proxy, row)
            if not self._found[guess.id][row]:
                self._misses[part] += guess.support < 3
                misses -= 1
                if not misses:
                    return

    def _try_photo(self, guess: Candidate, photo: View, row: int) -> None:
        frame = self._frames[row]
        if run := photo_run(photo, self._frames, row, guessed(guess, photo.size, frame.size)):
            self._keep(guess.id, run)

    def _try_video(self, guess: Candidate, proxy: Proxy, row: int) -> None:
        frame, picture = self._frames[row], guess.picture
        placement = guessed(guess, proxy.size, frame.size)
        if not placement.plausible or self._was_compared(guess.id, picture, placement):
            return
        if guess.inliers is not None:
            moment = nearby_moment(proxy, frame, guess, placement)
            if moment is None or self._was_compared(guess.id, *moment):
                return
            picture, placement = moment
        known = (t for id_, t in self._whole.trails if id_ == guess.id)
        trail = next((t for t in known if t.placement.near(placement, 1)), None) or Trail(placement)
        if trail.query([frame]).likeness(trail.original([proxy.view(picture)])) > _ALIKE:
            self._follow(guess.id, Lead(proxy, trail, Line(row, row + 1, picture - row, 1), row))

    def _was_compared(self, id_: int, picture: int, placement: Placement) -> bool:
        return any(
            done.holds(picture)
            and (guess.near(placement, 2) or done.trail.placement.near(placement, 2))
            for guess, done in self._compared[id_]
        )

    def _follow(self, id_: int, lead: Lead) -> None:
        comparison, runs = follow(self._frames, lead, self._found[id_])
        self._compared[id_].append((lead.trail.placement, comparison))
        self._whole.durations[id_] = lead.proxy.duration
        if (id_, comparison.trail) not in self._whole.trails:
            self._whole.trails.append((id_, comparison.trail))
        for run in runs:
            self._keep(id_, run)
            if run.line.stop >= len(self._frames) - 1 and run.log_odds > POSSIBLE:
                line = run.line.shifted(-_STEP, 0)
                onward = Lead(lead.proxy, comparison.trail, line, _OVERLAP - 2, run.likely)
                self._leads.append((id_, onward))

    def _keep(self, id_: int, run: Run) -> None:
        if run.likely:
            rows = slice(run.line.start, run.line.stop)
            self._found[id_][rows] = True
            self._in_step[id_][rows] = run.still is None
            self._explained[rows] = np.maximum(self._explained[rows], run.placement.query_share)
        self._whole.runs[id_].append(replace(run, line=run.line.shifted(self._first, 0)))
