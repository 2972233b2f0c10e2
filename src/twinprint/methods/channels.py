"""The one place where what the pictures show and what the sound tells become one finding."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from twinprint.records import Channel, Finding, Segment, Soundtrack

_LIFT = 100
"""The odds of a picture match grow by this much if the sound is heard at the very same times."""
_SLACK_SECONDS = 0.6
"""Pictures are placed in time to within half a second."""
_LEAST_SECONDS = 0.9

Listen = Callable[[Sequence[Segment], Sequence[Segment]], Soundtrack | None]
"""Compares two soundtracks along the pictures' segments, given the sound's that agree with them."""


def doubtful_from(threshold: float) -> float:
    """The lowest score of pictures that sound can lift to `threshold`."""
    return _times_odds(threshold, 1 / _LIFT)


def of_two_videos(
    seen: Finding | None, heard: Finding | None, thresholds: tuple[float, float], listen: Listen
) -> Finding | None:
    """`thresholds` are those of the pictures and of the sound.

    Sound alone makes two videos similar and no more, since anyone may use one stock tune.
    """
    sounds = heard.segments if heard and heard.reaches(thresholds[1]) else ()
    if seen and seen.is_scored:
        agreeing = tuple(s for s in sounds if any(_together(s, each) for each in seen.segments))
        if not seen.reaches(thresholds[0]) and not seen.why and _backs(agreeing, seen.segments):
            seen = replace(seen, score=_times_odds(seen.score, _LIFT), relation="altered")
        if seen.reaches(thresholds[0]):
            soundtrack = listen(seen.segments, agreeing)
            if heard and sounds:
                evidence = {**seen.evidence, **heard.evidence}
                both: tuple[Channel, ...] = "picture", "sound"
                seen = replace(seen, channels=both, sound_segments=sounds, evidence=evidence)
            altered = soundtrack in ("changed", "replaced", "added")
            relation = "altered" if altered else seen.relation
            return replace(seen, relation=relation, soundtrack=soundtrack)
    if heard and (sounds or heard.why) and not (seen and seen.why):
        return replace(heard, score=0.0, relation=None, why="sound")
    return seen


def _times_odds(score: float, factor: float) -> float:
    return score * factor / (score * factor + 1 - score)


def _together(sound: Segment, picture: Segment) -> float:
    """The seconds for which both put the query at the same time in the original."""
    start, end = max(sound.query[0], picture.query[0]), min(sound.query[1], picture.query[1])
    gaps = (abs(sound.original_at(time) - picture.original_at(time)) for time in (start, end))
    return end - start if end > start and max(gaps) < _SLACK_SECONDS else 0.0


def _backs(sounds: Sequence[Segment], pictures: Sequence[Segment]) -> bool:
    """Whether the sound agrees with most of what the pictures claim."""
    agreed = sum(_together(sound, picture) for sound in sounds for picture in pictures)
    claimed = sum(each.query[1] - each.query[0] for each in pictures)
    return agreed >= max(claimed / 2, _LEAST_SECONDS)
