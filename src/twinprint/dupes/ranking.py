"""Which of two duplicates is the better, and the words for it."""

import re
from math import prod
from pathlib import Path

from twinprint.dupes.companions import Companions
from twinprint.dupes.records import File, Group, Member, Profile, Verdict

_COPY_NAME = re.compile(r"(?i)\bcopy\b|_copy|\(\d+\)$")
_LOSSLESS = {"PNG", "TIFF", "BMP", "PSD", "Netpbm"}
_SHORTFALLS = {
    "detail": "less detail",
    "enlarged": "enlarged, with no more detail",
    "generation": "encoded again",
    "length": "shorter",
    "motion": "fewer frames",
}
_MERITS = {
    "detail": "most detail",
    "enlarged": "not enlarged",
    "generation": "least encoded",
    "length": "longest",
    "motion": "most frames",
}


def precedence(file: File, companions: Companions) -> tuple[object, ...]:
    """Among files that are equally good, the lowest is kept.

    A Live Photo's video takes its still's place in line, so that the two stay together.
    """
    still = companions.still_of(file) or file
    return (
        not file.reference,
        Path(file.path).is_symlink(),
        not (still is not file or companions.live_video_of(file)),
        bool(_COPY_NAME.search(Path(still.path).stem)),
        still.modified_ns,
        len(still.path),
        still.path,
        file.path,
    )


def promise(file: File) -> tuple[object, ...]:
    """The highest is the likeliest to be the best, before any has been looked at closely."""
    return _essentials(file), prod(file.profile.size), file.profile.tags, file.bytes


def lead(first: File, second: File, verdict: Verdict) -> int:
    """1 if `first` is the better copy, -1 if `second` is, and 0 if nothing tells them apart."""
    ours = _essentials(first), verdict.lead, _extras(first.profile)
    theirs = _essentials(second), 0, _extras(second.profile)
    return (ours > theirs) - (ours < theirs)


def _essentials(file: File) -> tuple[int, ...]:
    """What counts for more than the picture's quality."""
    return file.reference, not file.profile.partial, file.profile.is_raw, file.profile.sounds


def _extras(profile: Profile) -> tuple[int, ...]:
    lossless = profile.format in _LOSSLESS
    return profile.transparent, profile.subtitles, profile.tags, profile.deep, lossless


def describe(
    best: File, others: list[tuple[File, Verdict | None]], companions: Companions
) -> Group:
    """Each verdict is of `best` against that file. Equal bytes have none."""
    members, merits = [], []
    if best.reference:
        merits.append("reference")
    for file, verdict in others:
        reason, lacks = "identical bytes", []
        if verdict:
            contrasts = _contrasts(best, file, verdict)
            merits += [merit for merit, _ in contrasts]
            words = [shortfall for _, shortfall in contrasts] or ["the same picture"]
            reason = ", ".join(words + ["turned or mirrored"] * verdict.turned)
            lacks = [merit for merit, _ in _contrasts(file, best, verdict.swapped())]
        members.append(Member(file, reason, _why_keep(file, best, lacks, companions)))
    reason = ", ".join(dict.fromkeys(merits)) or "first by name and age"
    return Group((Member(best, reason, "the best copy"), *members))


def _contrasts(first: File, second: File, verdict: Verdict) -> list[tuple[str, str]]:
    """Each way in which `first` is better, in words for the one and for the other."""
    a, b = first.profile, second.profile
    contrasts = [
        (merit, shortfall)
        for holds, merit, shortfall in (
            (b.partial > a.partial, "undamaged", "damaged"),
            (a.is_raw > b.is_raw, "RAW", "not RAW"),
            (a.sounds > b.sounds, "sound", "fewer sound tracks" if b.sounds else "no sound"),
            (a.transparent > b.transparent, "transparency", "no transparency"),
            (a.subtitles > b.subtitles, "subtitles", "fewer subtitles"),
            (a.tags > b.tags, "most metadata", "less metadata"),
            (a.deep > b.deep and verdict.lead >= 0, "most bit depth", "less bit depth"),
        )
        if holds
    ]
    if a.rate > 1.4 * b.rate and verdict.lead < 0 and verdict.advantage == "detail":
        contrasts.append((_MERITS["motion"], _SHORTFALLS["motion"]))
    if verdict.lead > 0 and verdict.advantage:
        contrasts.insert(0, (_MERITS[verdict.advantage], _SHORTFALLS[verdict.advantage]))
    return contrasts


def _why_keep(file: File, best: File, lacks: list[str], companions: Companions) -> str | None:
    """`lacks` names what this file has and the best copy has not."""
    if file.reference:
        return "a reference"
    if file.profile.is_raw and file.digest != best.digest:
        return "a RAW file"
    if best.profile.is_raw and Path(best.path).with_suffix("") == Path(file.path).with_suffix(""):
        return "shot together with the RAW file"
    if lacks:
        return f"better in one way: {', '.join(lacks)}"
    if companions.live_video_of(file) and not companions.live_video_of(best):
        return "a Live Photo, and the best copy has no video"
    if companions.still_of(file):
        return "the video of a Live Photo, which goes with its still"
    return None
