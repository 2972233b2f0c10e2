"""Lay out the evidence for any pair: stills, videos and sound files."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain, islice

from PIL import Image

from twinprint.drawing.panels import add_legend, original_panel, query_panel
from twinprint.drawing.sheet import FAINT_INK, INNER, MARGIN, Sheet, font
from twinprint.drawing.spectrograms import add_spectrograms
from twinprint.drawing.timelines import add_joined_timelines, add_timeline, colour_of
from twinprint.errors import MediaError
from twinprint.media import Media, Picture, Source, Still, Video, open_any
from twinprint.records import SOUNDTRACKS, Finding, Refusal, Segment, clock
from twinprint.workers import report

_RELATIONS = {
    "same": "The same, but for size, encoding or orientation.",
    "part": "One holds a part of the other.",
    "altered": "Something in the shared part was covered, recoloured or changed.",
}
_SOUND_RELATIONS = _RELATIONS | {
    "same": "The same sound, but for volume or encoding.",
    "altered": "The sound was covered, or changed in tempo, pitch or tone.",
}
_SAMPLES = 4
PAIR_BOX = (INNER - MARGIN) // 2, 520
_SAMPLE_BOX = (INNER - (_SAMPLES - 1) * MARGIN) // _SAMPLES, 300


def draw_match(
    original: Source | Media,
    query: Source | Media,
    verdict: Finding | Refusal,
    names: tuple[str, str] = ("", ""),
    *,
    headed: bool = True,
) -> Image.Image:
    """The two side by side, marked with what was found, under the verdict if it is `headed`."""
    sheet = Sheet()
    if headed:
        _add_verdict(sheet, verdict)
    match = verdict.finding if isinstance(verdict, Refusal) else verdict
    with ExitStack() as stack:
        first, second = (
            each
            if isinstance(each, Media)
            else stack.enter_context(open_any(each, progress=report))
            for each in (original, query)
        )
        if "audio" in (first.kind, second.kind) or (match and match.channels == ("sound",)):
            _add_sound(sheet, first, second, match.segments if match else (), names)
        elif match and match.segments and isinstance(first, Video) and isinstance(second, Video):
            add_joined_timelines(
                sheet, names, (_duration(first), _duration(second)), match.segments
            )
            _add_samples(sheet, first, second, match)
            if match.sound_segments or match.soundtrack in ("replaced", "added"):
                add_spectrograms(
                    sheet, first, second, _longest(match.sound_segments or match.segments)
                )
        else:
            _add_pair(sheet, first, second, match, names)
    if match:
        add_legend(sheet, match, refused=match is not verdict)
    return sheet.finished()


def _add_verdict(sheet: Sheet, match: Finding | Refusal) -> None:
    if isinstance(match, Refusal):
        sheet.write("No match", 28, bold=True)
        sheet.write(match.reason, 17, FAINT_INK)
    else:
        words = [f"Score {match.score:.3f}", match.relation, "mirrored" * match.mirrored]
        sheet.write(", ".join(filter(None, words)), 28, bold=True)
        meanings = _RELATIONS if "picture" in match.channels else _SOUND_RELATIONS
        sentences = [meanings[match.relation]] if match.relation else []
        if cover := match.coverage:
            sentences.append(
                f"Covers {cover.original:.0%} of the original and {cover.query:.0%} of the query."
            )
        if sentences:
            sheet.write(" ".join(sentences), 17, FAINT_INK)
        if match.soundtrack:
            sheet.write(f"{SOUNDTRACKS[match.soundtrack].capitalize()}.", 17, FAINT_INK)
    sheet.top += 12


def _add_sound(
    sheet: Sheet, original: Media, query: Media, segments: Sequence[Segment], names: tuple[str, str]
) -> None:
    if segments:
        add_joined_timelines(sheet, names, (_duration(original), _duration(query)), segments)
    add_spectrograms(sheet, original, query, _longest(segments))


def _longest(segments: Sequence[Segment]) -> Segment | None:
    return max(segments, key=lambda each: each.query[1] - each.query[0], default=None)


def _add_pair(
    sheet: Sheet, original: Media, query: Media, match: Finding | None, names: tuple[str, str]
) -> None:
    """A video shows the middle of its longest segment, under its timeline."""
    segments = match.segments if match else ()
    query_page, original_page = (match and match.pages) or (None, None)
    sides = (
        ("Original", original, original_page, [each.original for each in segments], original_panel),
        ("Query", query, query_page, [each.query for each in segments], query_panel),
    )
    panels = []
    for (role, media, page, spans, draw), name in zip(sides, names, strict=True):
        if isinstance(media, Video):
            if spans:
                add_timeline(sheet, role, name, _duration(media), spans)
            whole = (0, _duration(media))
            time = sum(max(spans, key=lambda span: span[1] - span[0], default=whole)) / 2
            panels.append(
                (f"{role} at {clock(time)}", draw(frame_at(media, time), PAIR_BOX, match))
            )
        else:
            assert isinstance(media, Still)
            picture = next(islice(media.pages(), (page or 1) - 1, None))
            panels.append(
                (f"{role}, page {page}" if page else role, draw(picture, PAIR_BOX, match))
            )
    for column, ((role, panel), name) in enumerate(zip(panels, names, strict=True)):
        left = MARGIN + column * (PAIR_BOX[0] + MARGIN)
        sheet.label(left, sheet.top, PAIR_BOX[0], role, name)
        sheet.image.paste(panel, (left, sheet.top + 30))
    sheet.top += 30 + max(panel.height for _, panel in panels) + 16


def _add_samples(sheet: Sheet, original: Video, query: Video, match: Finding) -> None:
    """A row of the original's frames, over the query's frames that copy them."""
    samples = _sample_times(match.segments)
    rows = (("Original", original, original_panel), ("Query", query, query_panel))
    for side, (role, video, draw) in enumerate(rows):
        tallest = 0
        for column, (number, times) in enumerate(samples):
            left = MARGIN + column * (_SAMPLE_BOX[0] + MARGIN)
            speed = match.segments[number].speed
            pace = _pace(speed) if side and speed else ""
            sheet.draw.rectangle(
                (left, sheet.top + 2, left + 14, sheet.top + 16), colour_of(number)
            )
            text = f"{role} {clock(times[side])}{pace}"
            sheet.draw.text((left + 22, sheet.top), text, FAINT_INK, font(15))
            panel = draw(frame_at(video, times[side]), _SAMPLE_BOX, match)
            sheet.image.paste(panel, (left, sheet.top + 24))
            tallest = max(tallest, panel.height)
        sheet.top += 24 + tallest + 16


def _pace(speed: float) -> str:
    return f", {abs(speed):.2f}×" * (abs(abs(speed) - 1) > 0.02) + ", reversed" * (speed < 0)


def _sample_times(segments: Sequence[Segment]) -> list[tuple[int, tuple[float, float]]]:
    """A segment's number, with a time in the original and the query, from the longest segments."""
    longest = sorted(
        range(len(segments)), key=lambda n: segments[n].query[0] - segments[n].query[1]
    )
    chosen = (longest * _SAMPLES)[:_SAMPLES]
    samples = []
    for number in set(chosen):
        segment, count = segments[number], chosen.count(number)
        start, end = segment.query
        first, last = segment.original[::-1] if (segment.speed or 0) < 0 else segment.original
        for share in ((n + 0.5) / count for n in range(count)):
            samples.append(
                (number, (first + share * (last - first), start + share * (end - start)))
            )
    return sorted(samples, key=lambda sample: sample[1][1])


def _duration(media: Media) -> float:
    if media.duration is None:
        reading = (
            media.frames(1, rough=True)
            if isinstance(media, Video)
            else chain.from_iterable(media.tracks())
        )
        for _ in reading:
            pass
    return max(media.duration or 0, 0.1)


def frame_at(video: Video, time: float) -> Picture:
    """The frame at `time`, or an earlier one where a cut-off video has none."""
    for start in (time, time / 2, 0):
        for _, picture in video.frames(1, start=start):
            return picture
    raise MediaError("The video has no frame to draw.")
