"""Which of two duplicates is the better, and the words for it."""

import re
from collections.abc import Container
from math import prod
from pathlib import Path, PurePath

from twinprint.dupes.companions import Companions
from twinprint.dupes.keeping import why_keep
from twinprint.dupes.records import File, Group, Member, Profile, Verdict
from twinprint.media.walk import is_discarded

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


def precedence(file: File, companions: Companions, lesser: Container[File]) -> tuple[object, ...]:
    """Among files that are equally good, the lowest is kept.

    A Live Photo's video takes its still's place in line, so that the two stay together.
    `lesser` has the stills that lost to a better copy.
    """
    still = companions.still_of(file) or file
    return (
        not file.reference,
        _is_discarded(file),
        Path(file.path).is_symlink(),
        -file.preference,
        not (still is not file or companions.live_video_of(file)),
        still in lesser,
        not companions.valued_sidecars(Path(still.path)),
        not companions.is_linked_to(Path(still.path)),
        bool(_COPY_NAME.search(Path(still.path).stem)),
        still.modified_ns,
        len(still.path),
        still.path,
        file.path,
    )


def promise(file: File) -> tuple[object, ...]:
    """The highest is the likeliest to be the best, before any has been looked at closely."""
    return _essentials(file), prod(file.profile.size), len(file.profile.extras), file.bytes


def lead(first: File, second: File, verdict: Verdict) -> int:
    """1 if `first` is the better copy, -1 if `second` is, and 0 if nothing tells them apart."""
    sounds, damaged = verdict.better_sound, verdict.damaged
    ours = _essentials(first, damaged[0]), verdict.lead, sounds[0], _extras(first.profile)
    theirs = _essentials(second, damaged[1]), 0, sounds[1], _extras(second.profile)
    return (ours > theirs) - (ours < theirs)


def _essentials(file: File, damaged: bool = False) -> tuple[int, ...]:
    """What counts for more than the picture's quality."""
    whole = not (damaged or file.profile.partial)
    place = file.reference, not _is_discarded(file), whole, file.preference
    return *place, file.profile.is_raw, file.profile.sounds


def _is_discarded(file: File) -> bool:
    return is_discarded(PurePath(file.path))


def _extras(profile: Profile) -> tuple[int, ...]:
    lossless = profile.format in _LOSSLESS
    return profile.transparent, len(profile.extras), profile.deep, lossless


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
            reason = ", ".join([*dict.fromkeys(words)] + ["turned or mirrored"] * verdict.turned)
            lacks = [merit for merit, _ in _contrasts(file, best, verdict.swapped())]
        if best.preference > file.preference:
            merits.append("in a preferred folder")
        if _is_discarded(file) and not _is_discarded(best):
            merits.append("not in the trash")
        if companions.unmatched_sidecar(Path(best.path), Path(file.path)):
            merits.append("sidecars")
        members.append(Member(file, reason, why_keep(file, best, verdict, lacks, companions)))
    reason = ", ".join(dict.fromkeys(merits)) or "first by name and age"
    return Group((Member(best, reason, "the best copy"), *members))


def _contrasts(first: File, second: File, verdict: Verdict) -> list[tuple[str, str]]:
    """Each way in which `first` is better, in words for the one and for the other."""
    a, b = first.profile, second.profile
    harmed = a.partial or verdict.damaged[0], b.partial or verdict.damaged[1]
    contrasts = [
        (merit, shortfall)
        for holds, merit, shortfall in (
            (harmed[1] > harmed[0], "undamaged", "damaged"),
            (a.is_raw > b.is_raw, "RAW", "not RAW"),
            (a.sounds > b.sounds, "sound", "fewer sound tracks" if b.sounds else "no sound"),
            (verdict.better_sound[0], "fuller sound", "poorer sound"),
            (a.transparent > b.transparent, "transparency", "no transparency"),
            (a.deep > b.deep, "most bit depth", "less bit depth"),
            (a.pages > 1 and a.area > b.area, "largest pages", "smaller pages"),
        )
        if holds
    ]
    only_ours = {extra.partition(":")[0] for extra in set(a.extras) - set(b.extras)}
    contrasts += [(name, "less metadata") for name in sorted(only_ours)]
    if a.rate > 1.4 * b.rate and verdict.lead < 0 and verdict.advantage == "detail":
        contrasts.append((_MERITS["motion"], _SHORTFALLS["motion"]))
    if verdict.lead > 0 and verdict.advantage:
        contrasts.insert(0, (_MERITS[verdict.advantage], _SHORTFALLS[verdict.advantage]))
    return contrasts
