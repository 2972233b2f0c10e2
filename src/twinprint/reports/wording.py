"""A match in plain words, for a reader who has never heard of twinprint."""

from datetime import UTC, datetime
from math import floor

from twinprint.methods import DIGEST_SIZES
from twinprint.records import SOUNDTRACKS, Match, Segment, clock, clock_span

OVERLAY = (
    "Left: the darker squares are the original, laid over the checked file; lines run on where the "
    "two agree. Right: black where they are alike, and bright where something was changed."
)
_RELATIONS = {
    "same": "The two are the same, apart from size, encoding or orientation.",
    "part": "One holds a part of the other.",
    "altered": "Something in the shared part was covered or changed.",
}
_STAGES = {
    "comparison": "Decided by comparison: laid together, the two agree throughout. ",
    "verification": "Decided by verification: they were laid together and compared in detail. ",
}


def finding(match: Match) -> str:
    sentences = [_RELATIONS[match.relation]] if match.relation else []
    sentences += ["It is the sound that matches."] * ("picture" not in match.channels)
    if (cover := match.coverage) and min(cover.query, cover.original) < 0.995:
        sentences.append(
            f"The shared part is {cover.original:.0%} of the original "
            f"and {cover.query:.0%} of the checked file."
        )
    sentences += ["It is mirrored."] * match.mirrored
    if count := len(match.changes):
        areas = "One changed area is" if count == 1 else f"{count} changed areas are"
        sentences.append(f"{areas} marked in red.")
    if match.pages:
        sentences.append(
            "Page {} of the checked file is page {} of the original.".format(*match.pages)
        )
    if match.soundtrack:
        sentences.append(f"Sound: {SOUNDTRACKS[match.soundtrack]}.")
    sentences += ["This use is on an allow-list."] * match.allowed
    return " ".join(sentences)


def score(match: Match) -> str:
    """Cut, not rounded, so that a doubt is never shown as 1.000."""
    return f"{floor(match.score * 1000) / 1000:.3f}"


def meaning(match: Match) -> str:
    if match.method in DIGEST_SIZES:
        return f"The two files have the same {match.method.upper()} digest, as equal bytes do."
    stage = _STAGES.get(match.decided_by or "", "")
    if match.method != "align":
        return (
            f"{stage}The score runs from 0 to 1, and says how closely the two agree by the method "
            f"“{match.method}”. Higher is surer, but it is no probability."
        )
    if match.decided_by == "comparison":
        return f"{stage}That is as sure as twinprint can be."
    return (
        f"{stage}The score, from 0 to 1, estimates the chance that one was made from the other and "
        "does not merely look like it. It was fitted on known copies and look-alikes, and can be "
        "wrong."
    )


def times(match: Match) -> list[tuple[str, str, str]]:
    """For each segment: in the original, in the query, and how it differs."""

    def row(segment: Segment) -> tuple[str, str, str]:
        spans = segment.original, segment.query
        original, query = ("" if span == (0, 0) else clock_span(span) for span in spans)
        if segment.pitch is not None:
            return original, query, f"Sound{segment.tempo_and_pitch()}"
        speed = segment.speed or 1
        pace = f", at {abs(speed):.2f}× speed" * (abs(abs(speed) - 1) > 0.02)
        return original, query, f"Picture{pace}" + ", reversed" * (speed < 0)

    return list(dict.fromkeys(map(row, match.segments + match.sound_segments)))


def measures(size: tuple[int, int] | None, duration: float | None) -> str:
    parts = size and any(size) and "{} × {} pixels".format(*size), duration and clock(duration)
    return ", ".join(part for part in parts if isinstance(part, str))


def moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
