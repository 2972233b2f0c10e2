"""Videos as bars, with each copied segment in a colour of its own."""

from collections.abc import Sequence
from itertools import cycle

from PIL import ImageColor

from twinprint.drawing.sheet import COLOURS, FAINT_INK, INNER, MARGIN, SHADE, Sheet, font
from twinprint.records import Segment, Span, clock

_BAR, _GAP = 22, 96
_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600)
"""Seconds between ticks."""
_MOST_TICKS = 10


def colour_of(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def add_timeline(
    sheet: Sheet, role: str, name: str, duration: float, spans: Sequence[Span]
) -> None:
    sheet.label(MARGIN, sheet.top, INNER, role, name)
    _bar(sheet, sheet.top + 30, duration, spans, ticks_above=False)
    sheet.top += 30 + _BAR + 44


def add_joined_timelines(
    sheet: Sheet, names: tuple[str, str], durations: Span, segments: Sequence[Segment]
) -> None:
    """The original above the query. The ribbon of a segment that plays backwards is twisted."""
    sheet.label(MARGIN, sheet.top, INNER, "Original", names[0])
    upper = sheet.top + 52
    lower = upper + _BAR + _GAP
    for segment, colour in zip(segments, cycle(COLOURS)):
        above, below = _ends(segment.original, durations[0]), _ends(segment.query, durations[1])
        first, last = below[::-1] if (segment.speed or 0) < 0 else below
        ribbon = [(above[0], upper + _BAR), (above[1], upper + _BAR), (last, lower), (first, lower)]
        sheet.draw.polygon(ribbon, (*ImageColor.getrgb(colour), 70))
    _bar(sheet, upper, durations[0], [each.original for each in segments], ticks_above=True)
    _bar(sheet, lower, durations[1], [each.query for each in segments], ticks_above=False)
    sheet.label(MARGIN, lower + _BAR + 28, INNER, "Query", names[1])
    sheet.top = lower + _BAR + 72


def _ends(span: Span, duration: float) -> Span:
    """In pixels, and wide enough to see however long the video is."""
    start, end = (MARGIN + INNER * min(max(time / duration, 0), 1) for time in span)
    return start, max(end, start + 3)


def _bar(
    sheet: Sheet, top: int, duration: float, spans: Sequence[Span], *, ticks_above: bool
) -> None:
    sheet.draw.rectangle((MARGIN, top, MARGIN + INNER, top + _BAR), SHADE)
    for span, colour in zip(spans, cycle(COLOURS)):
        left, right = _ends(span, duration)
        sheet.draw.rectangle((left, top, right, top + _BAR), (*ImageColor.getrgb(colour), 215))
    step = next((step for step in _STEPS if duration / step <= _MOST_TICKS), duration / _MOST_TICKS)
    edge, outward = (top, -1) if ticks_above else (top + _BAR, 1)
    for number in range(int(duration / step) + 1):
        x, text = MARGIN + INNER * number * step / duration, clock(number * step, tenths=step < 1)
        sheet.draw.line((x, edge, x, edge + 5 * outward), FAINT_INK)
        half = font(14).getlength(text) / 2
        middle = min(max(x, MARGIN + half), MARGIN + INNER - half)
        sheet.draw.text((middle, edge + 14 * outward), text, FAINT_INK, font(14), "mm")
