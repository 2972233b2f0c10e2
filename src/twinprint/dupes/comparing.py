"""The worker's close look at two files that may be duplicates."""

from dataclasses import replace

from twinprint.catalogue.distant import fetched
from twinprint.catalogue.sources import digest_of
from twinprint.dupes.damage import Scans
from twinprint.dupes.records import File, Verdict
from twinprint.dupes.stills import compare_stills, have_equal_pixels
from twinprint.dupes.turns import MIRRORINGS
from twinprint.errors import MediaError
from twinprint.media import Still, Video, open_media
from twinprint.workers import report

_EQUAL_LENGTH = 0.15
"""Seconds."""


def compare(first: File, second: File, turns: tuple[int, ...]) -> Verdict:
    """`turns` are the EXIF orientations that may lay `second` on `first`, likeliest first."""
    with fetched(first.source) as a, fetched(second.source) as b:
        pair = replace(first, source=a), replace(second, source=b)
        verdict = _compare(*pair, turns)
        # Verdicts are cached by digest, so one on other content would last.
        if not all(
            f.is_unchanged() if f.is_local else digest_of(f.source) == f.digest for f in pair
        ):
            raise MediaError("The file changed while it was being compared; run again.")
    return verdict


def _compare(first: File, second: File, turns: tuple[int, ...]) -> Verdict:
    with (
        open_media(first.source, progress=report) as a,
        open_media(second.source, progress=report) as b,
    ):
        verdicts = []
        for turn in turns:
            verdicts.append(_compare_pictures(first, a, second, b, turn))
            if verdicts[-1].difference is None:
                break
        verdict = verdicts[0] if verdicts[-1].difference else verdicts[-1]
        if verdict.difference is None:
            # An arrow that is turned half round is its mirror image too.
            mirrored = verdict.turned and not MIRRORINGS.isdisjoint(turns)
            verdict = replace(verdict, mirrored=mirrored)
            verdict = _compare_the_rest(first, second, _with_damage(first, a, second, b, verdict))
    return verdict


def _compare_pictures(
    first: File, a: Still | Video, second: File, b: Still | Video, turn: int
) -> Verdict:
    if isinstance(a, Still) and isinstance(b, Still):
        return compare_stills(first, a, second, b, turn)
    if isinstance(a, Video) and isinstance(b, Video):
        from twinprint.dupes.videos import compare_videos

        return compare_videos(first, a, second, b, turn)
    return Verdict("content")


def _with_damage(
    first: File, a: Still | Video, second: File, b: Still | Video, verdict: Verdict
) -> Verdict:
    """Damage that is too slight to make two pictures differ must still not be what is kept."""
    if not (isinstance(a, Still) and isinstance(b, Still)):
        return replace(verdict, damaged=(a.partial, b.partial))
    x, y = (Scans.of(f.source) if f.profile.format == "JPEG" else None for f in (first, second))
    damaged = bool(x and x.is_damaged(y)), bool(y and y.is_damaged(x))
    # A failing disk changes bytes in place. Saving again changes the length, and tagging no pixel.
    one_length = len(x.data) == len(y.data) if x and y else first.bytes == second.bytes
    doubtful = one_length and not (any(damaged) or verdict.turned or have_equal_pixels(a, b))
    if doubtful and not verdict.proved:
        verdict = replace(verdict, lead=0, advantage=None)
    return replace(verdict, damaged=damaged, doubtful=doubtful)


def _compare_the_rest(first: File, second: File, verdict: Verdict) -> Verdict:
    a, b = first.profile, second.profile
    if a.taken and b.taken and not _one_moment(a.taken, b.taken):
        return Verdict("shot")
    if a.sounds and b.sounds:
        if a.sounds >= b.sounds:
            verdict = _with_sound(first, second, verdict)
        else:
            verdict = _with_sound(second, first, verdict.swapped()).swapped()
        if verdict.difference:
            return verdict
    longer = (a.duration or 0) - (b.duration or 0)
    if abs(longer) > _EQUAL_LENGTH + 1 / min(a.rate, b.rate) and not verdict.lead:
        return replace(verdict, lead=1 if longer > 0 else -1, advantage="length")
    return verdict


def _with_sound(first: File, second: File, verdict: Verdict) -> Verdict:
    """`first` has at least as many tracks."""
    from twinprint.dupes.fidelity import fidelity
    from twinprint.dupes.sound import paired_tracks

    if (pairs := paired_tracks(first.source, second.source)) is None:
        return Verdict("sound")
    tracks = [fidelity(*pair) for pair in pairs]
    better = [any(track.better[side] for track in tracks) for side in (0, 1)]
    # What fills a hole may be noise. Only the picture can show which file is the source.
    settled = verdict.lead != 0 or all(track.equal for track in tracks)
    return replace(verdict, better_sound=better, proved=verdict.proved and settled)


def _one_moment(first: str, second: str) -> bool:
    """Editors drop the fraction of a second, or pad it with zeros."""
    (whole, _, part), (other_whole, _, other_part) = first.partition("."), second.partition(".")
    digits = min(len(part), len(other_part))
    return whole == other_whole and part[:digits] == other_part[:digits]
