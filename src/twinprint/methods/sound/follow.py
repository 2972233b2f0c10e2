"""Following an original through a query, from one look to the next."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinprint.methods.sound.decide import Piece, odds
from twinprint.methods.sound.fingerprint import Track
from twinprint.methods.sound.looks import Look, look
from twinprint.methods.sound.query import QueryTrack
from twinprint.methods.sound.register import Excerpt, Line, Registered, register
from twinprint.methods.sound.spectrogram import FRAME_RATE, STRIDE
from twinprint.methods.sound.verify import detail, overlaid
from twinprint.workers import alive

_BEHIND, _AHEAD = 2 * FRAME_RATE, 8 * FRAME_RATE
_KNOWN = 2.5
"""The log odds that a look gains from carrying on where a match left off."""
_WIDEST_SEARCH = int(120 * FRAME_RATE / STRIDE)


@dataclass(frozen=True)
class Pair:
    """A track of the query and a track of an original."""

    query: QueryTrack
    original: Track

    def limits(self, line: Line) -> tuple[float, float]:
        """The frames of the query between which both have sound."""
        end = min(line.query(self.original.frames - 0.5), self.query.frames - 0.5)
        return max(line.query(0), 0), end

    def look(self, registered: Registered) -> Look | None:
        if not (laid := overlaid(registered.excerpt, self.original, registered.line)):
            return None
        return look(registered, *laid, self.limits(laid[1]))

    def look_between(self, start: float, end: float, line: Line) -> Look | None:
        alive()
        return self.look(register(Excerpt(self.query, start, end), self.original, line))

    def follow(self, seed: Look) -> Piece:
        """As far as the original plays on, in both directions."""
        before, after = [seed], [seed]
        while found := self._next(before[-1], forwards=False):
            before.append(found)
        while found := self._next(after[-1], forwards=True):
            after.append(found)
        looks = (*before[:0:-1], *after)
        return Piece(
            looks, looks[0].start, looks[-1].end, (self.query.number, self.original.number)
        )

    def _next(self, last: Look, *, forwards: bool) -> Look | None:
        first, final = self.limits(last.line)
        if (final - last.end if forwards else last.start - first) < STRIDE:
            return None
        if forwards:
            found = self.look_between(last.end - _BEHIND, last.end + _AHEAD, last.line)
        else:
            found = self.look_between(last.start - _AHEAD, last.start + _BEHIND, last.line)
        if not found or found.start > last.end + _BEHIND or found.end < last.start - _BEHIND:
            return None
        gained = found.end - last.end if forwards else last.start - found.start
        plays_on = odds(found.evidence) > -_KNOWN or found.alike > 0.8
        return found if plays_on and gained >= STRIDE else None

    def roomiest(self, seed: Look) -> Look | None:
        """Where music repeats: the best line on which the shorter side fits within the longer."""
        line = seed.line
        low, high = sorted((0, self.original.frames - line.tempo * self.query.frames))
        if low - STRIDE <= line.offset <= high + STRIDE:
            return None
        if not (laid := overlaid(Excerpt(self.query, seed.start, seed.end), self.original, line)):
            return None
        pattern = laid[0].details[1]
        lead = line.tempo * laid[0].frames[0]
        rows = -(-self.original.frames // STRIDE)
        first = max(int((low + lead) / STRIDE) - 2, 0)
        end = min(int((high + lead) / STRIDE) + 3 + len(pattern), rows)
        if line.offset < low:
            end = min(end, first + _WIDEST_SEARCH)
        else:
            first = max(first, end - _WIDEST_SEARCH)
        if end - first < len(pattern):
            return None
        levels = self.original.levels(first, end)[:, : pattern.shape[1]]
        fits = cv2.matchTemplate(detail(levels), pattern, cv2.TM_CCORR_NORMED)
        moved = line._replace(offset=float((first + np.argmax(fits)) * STRIDE - lead))
        return self.look_between(seed.start, seed.end, moved)


def bridged(pieces: list[Piece]) -> list[Piece]:
    """Pieces on one line become one, if something hid the original for only a few seconds."""
    done: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: piece.start):
        for number, other in enumerate(done):
            near = other.tracks == piece.tracks and piece.start - other.end < 2 * _BEHIND
            if near and other.line_at(piece.start).meets(piece.line_at(piece.start), piece.start):
                looks = tuple(sorted(other.looks + piece.looks, key=lambda each: each.end))
                done[number] = replace(other, looks=looks, end=max(other.end, piece.end))
                break
        else:
            done.append(piece)
    return done
