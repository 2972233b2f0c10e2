"""Sound as pictures: time runs across, and pitch upwards."""

import cv2
import numpy as np
from PIL import Image

from twinprint.drawing.sheet import FAINT_INK, INNER, MARGIN, Sheet, font
from twinprint.media import Media, Size
from twinprint.media.sound import read_samples
from twinprint.methods.sound import spectrogram
from twinprint.methods.sound.spectrogram import BIN_HERTZ, BINS, FLOOR, LOWEST_BIN
from twinprint.records import Segment, Span, clock_span

_LONGEST, _LONGEST_ALONE = 12.0, 30.0
"""Seconds that are shown."""
_SCALE = 52
"""Pixels for the names of frequencies."""
_PANEL = INNER - _SCALE, 220
_DEPTH = 55
"""Decibels from the brightest colour to the darkest."""
_MARKS = {200: "200 Hz", 500: "500", 1000: "1 kHz", 2000: "2", 4000: "4"}


def add_spectrograms(sheet: Sheet, original: Media, query: Media, segment: Segment | None) -> None:
    """One above the other, with the query brought back to the original's tempo and pitch.

    With no `segment`, both from their starts.
    """
    longer = max(original.duration or _LONGEST, query.duration or _LONGEST)
    segment = segment or Segment((0, longer), (0, longer), 1.0)
    shown = segment.query[0], min(segment.query[1], segment.query[0] + _LONGEST)
    source = segment.original_at(shown[0]), segment.original_at(shown[1])
    ours, theirs = segment.tracks or (1, 1)
    undone = ", drawn as the original would be" * bool(change := segment.tempo_and_pitch())
    sides = (
        ("Original", original, theirs, source, 0.0, ""),
        ("Query", query, ours, shown, segment.pitch or 0.0, change + undone),
    )
    for role, media, track, span, pitch, remark in sides:
        text = f"sound at {clock_span(span)}" + f", track {track}" * (track > 1) + remark
        sheet.label(MARGIN, sheet.top, INNER, role, text)
        top = sheet.top + 28
        sheet.image.paste(_drawn(media, track, span, pitch, _PANEL), (MARGIN + _SCALE, top))
        for hertz, name in _MARKS.items():
            share = np.log(hertz / BIN_HERTZ / LOWEST_BIN) / np.log(BINS / LOWEST_BIN)
            place = MARGIN + _SCALE - 6, top + _PANEL[1] * (1 - share)
            sheet.draw.text(place, name, FAINT_INK, font(13), "rm")
        sheet.top = top + _PANEL[1] + 14


def opening_of(media: Media, size: Size) -> Image.Image:
    """The first half minute, to stand for a file that has no picture."""
    return _drawn(media, 1, (0, min(media.duration or _LONGEST_ALONE, _LONGEST_ALONE)), 0, size)


def _drawn(media: Media, track: int, span: Span, semitones: float, size: Size) -> Image.Image:
    samples = read_samples(media, span[0], span[1] - span[0], track)
    magnitude = np.concatenate(list(spectrogram.magnitudes([samples], 1024)))
    bins = np.geomspace(BINS, LOWEST_BIN, 4 * size[1]) * 2 ** (semitones / 12)
    frames = np.linspace(0, len(magnitude) - 1, size[0])
    maps = (each.astype(np.float32) for each in np.meshgrid(bins, frames, indexing="ij"))
    # Without a tilt the bass would outshine all else.
    tilted = magnitude * np.sqrt(np.arange(BINS, dtype=np.float32) / BINS)
    fine = cv2.remap(tilted, *maps, cv2.INTER_LINEAR)
    level = spectrogram.decibels(cv2.resize(fine, size, interpolation=cv2.INTER_AREA))
    brightest = max(float(np.percentile(level, 99.9)), FLOOR + _DEPTH)
    shades = (np.clip((level - brightest) / _DEPTH + 1, 0, 1) * 255).astype(np.uint8)
    return Image.fromarray(cv2.applyColorMap(shades, cv2.COLORMAP_MAGMA)[..., ::-1])
