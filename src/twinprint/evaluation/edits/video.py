"""Edits to videos, by name in `VIDEO_EDITS`.

An edit takes footage, a random generator, a strength from 0 (mild) to 1 (the hardest that is
measured), and a supply of more footage. Its docstring states the range.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from twinprint.evaluation.edits import overlays, stills
from twinprint.evaluation.edits.footage import Footage, join
from twinprint.evaluation.edits.stills import Edited, between, either_way, in_place
from twinprint.media import operations as ops
from twinprint.media.base import Pixels, Size
from twinprint.media.resize import resize


@dataclass(frozen=True)
class Supply:
    stranger: Callable[[], Footage]
    """Gives footage that is not registered."""
    sibling: Callable[[], Footage]
    """Gives other footage that is registered if the edit's own is."""


VideoEdit = Callable[[Footage, Generator, float, Supply], Footage]


def _recolour(footage: Footage, change: Callable[[Pixels], Pixels]) -> Footage:
    return footage.each_frame(lambda pixels, _: in_place(change(pixels)))


def _letterbox(footage: Footage, size: Size) -> Footage:
    """Fit the footage in the middle of a black frame."""
    width, height = ops.scaled_size(footage.size, min(np.divide(size, footage.size)))
    box = (size[0] - width) // 2, (size[1] - height) // 2, width, height
    ground = np.zeros((size[1], size[0], 3), np.uint8)
    return footage.each_frame(lambda pixels, _: stills.pasted(pixels, ground, box))


def _stretch_of(footage: Footage, seconds: float, rng: Generator) -> Footage:
    """About `seconds` from anywhere in the footage, in whole frames."""
    total = round(footage.duration * footage.rate)
    count = min(total, max(1, round(seconds * footage.rate)))
    return footage.cut(int(rng.integers(total - count + 1)) / footage.rate, count / footage.rate)


def compress(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """H.264 at CRF 36 and half size."""
    size = ops.scaled_size(footage.size, 0.5)
    return replace(footage.each_frame(lambda pixels, _: stills.resized(pixels, size)), crf=36)


def crop(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Keeps 80% to 45% of the area, anywhere in the frame."""
    left, top, width, height = stills.crop_box(footage.size, between(0.8, 0.45, strength), rng)
    return footage.each_frame(lambda pixels, _: stills.cropped(pixels, left, top, (width, height)))


def mirror_caption(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Mirrored, under captions that change every two seconds."""
    count = int(footage.duration // 2) + 1
    captions = [overlays.meme_text(footage.size, rng, strength / 2) for _ in range(count)]

    def edit(pixels: Pixels, time: float) -> Edited:
        flipped = stills.mirrored(pixels)
        caption = captions[int(time // 2) % count]
        return replace(flipped, pixels=overlays.lay_over(flipped.pixels, caption))

    return footage.each_frame(edit)


def grey_gamma(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Grey, with a gamma of 1.2 to 2, or its inverse."""
    exponent = between(1.2, 2, strength) ** either_way(1, rng)
    return _recolour(footage, lambda pixels: ops.gamma(ops.saturate(pixels, 0), exponent))


def bars_logo(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """A logo in a corner of the picture, and black bars that add 20% to 60% to one side."""
    logo, (width, height) = overlays.logo(footage.size, rng, strength), footage.size
    grow = between(1.2, 1.6, strength)
    size = (round(width * grow), height) if rng.random() < 0.3 else (width, round(height * grow))
    return _letterbox(_recolour(footage, lambda pixels: overlays.lay_over(pixels, logo)), size)


def vertical(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Reframed as 9:16 over a blurred blow-up of itself, keeping 100% to 65% of its width."""
    width, height = footage.size
    kept = max(1, round(width * between(1, 0.65, strength)))
    size = kept, max(height, round(kept * 16 / 9))
    behind = min(width, max(1, round(height * 9 / 16)))

    def edit(pixels: Pixels, _: float) -> Edited:
        middle = ops.crop(pixels, (width - behind) // 2, 0, (behind, height))
        ground = resize(ops.blur(resize(middle, (45, 80)), 2), size)
        front = stills.cropped(pixels, (width - kept) // 2, 0, (kept, height))
        box = 0, (size[1] - height) // 2, kept, height
        return front.then(stills.pasted(front.pixels, ground, box))

    return footage.each_frame(edit)


def speed(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """1.1 to 2 times as fast, or as slow."""
    return footage.played_at(between(1.1, 2, strength) ** either_way(1, rng))


def reverse(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Played backwards."""
    return footage.played_at(-1)


def low_rate_noise(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """At most 10 frames a second, with Gaussian noise of 6 to 20 levels."""
    noisy = _recolour(footage, lambda pixels: ops.add_noise(pixels, between(6, 20, strength), rng))
    return replace(noisy, rate=min(10.0, footage.rate))


def tilt(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Turned 3° to 15° either way, in the same frame."""
    size = footage.size
    turn = ops.rotation(either_way(between(3, 15, strength), rng), size, size)
    return footage.each_frame(lambda pixels, _: stills.warped(pixels, turn, size, ops.BLACK))


def picture_in_picture(
    footage: Footage, rng: Generator, strength: float, supply: Supply
) -> Footage:
    """Inset at a fifth of the area of another video, of about 640 × 360."""
    ground = supply.stranger()
    size = ops.scaled_size(ground.size, (640 * 360 / np.prod(ground.size)) ** 0.5)
    box = stills.inset_box(footage.size, size, 0.2, rng)

    def edit(pixels: Pixels, time: float) -> Edited:
        return stills.pasted(pixels, resize(ground.frame_at(time % ground.duration), size), box)

    return replace(footage.each_frame(edit), rate=max(footage.rate, ground.rate))


def filmed_screen(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Skewed by 6% to 16% in a dim room, with flicker, rolling bands, hand shake and blur."""
    size = footage.size
    shrink = ops.translation(0.05 * size[0], 0.05 * size[1]) @ ops.scaling(0.9, 0.9)
    screen = shrink @ stills.skew(size, between(0.06, 0.16, strength), rng)
    room = ops.contrast(ops.blur(resize(supply.stranger().frame_at(0), size), 3), 0.3, -0.3)
    cast = np.diag(rng.uniform(0.85, 1.1, 3))
    phases, hertz = rng.uniform(0, 2 * np.pi, 3), rng.uniform([0.2, 0.2, 1.5], [0.7, 0.7, 4])
    rows = np.linspace(0, 2 * np.pi, size[1], dtype=np.float32)[:, None, None]
    shake, flicker = between(0.002, 0.008, strength) * size[0], between(0.04, 0.12, strength)

    def edit(pixels: Pixels, time: float) -> Edited:
        across, down, pulse = (phases + 2 * np.pi * hertz * time).tolist()
        light = 1 - flicker * (1.5 + np.sin(rows + pulse) / 2 + float(np.sin(pulse)))
        lit = (ops.mix_channels(ops.contrast(pixels, 0.85, 0.05), cast) * light).astype(np.uint8)
        matrix = ops.translation(shake * np.sin(across), shake * np.sin(down)) @ screen
        filmed = stills.warped(lit, matrix, size, room)
        return replace(filmed, pixels=ops.blur(filmed.pixels, size[0] / 400))

    return footage.each_frame(edit)


def excerpt(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """4 to 2 seconds of it, between stretches of other videos."""
    before, after = (
        _letterbox(_stretch_of(supply.stranger(), rng.uniform(1, 3), rng), footage.size)
        for _ in range(2)
    )
    return join([before, _stretch_of(footage, between(4, 2, strength), rng), after])


def _compile(footage: Footage, rng: Generator, seconds: float, supply: Supply) -> Footage:
    sources = [footage, footage, supply.sibling(), supply.sibling(), supply.stranger()]
    parts = [_letterbox(_stretch_of(source, seconds, rng), footage.size) for source in sources]
    # The two pieces of one source never touch, or chance could fuse them into one segment.
    return join(
        [parts[0], *(parts[index] for index in rng.permutation([2, 4])), parts[1], parts[3]]
    )


def compilation_2s(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Five 2-second pieces: two of one original, one each of two more, and one of a stranger."""
    return _compile(footage, rng, 2, supply)


def compilation_1s(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """The same, of 1-second pieces."""
    return _compile(footage, rng, 1, supply)


# A chain takes at most one edit of each family, in this order.
_FAMILIES: tuple[tuple[VideoEdit, ...], ...] = (
    (speed,),
    (crop, tilt),
    (grey_gamma,),
    (mirror_caption,),
    (bars_logo, vertical, picture_in_picture, filmed_screen),
    (low_rate_noise, compress),
)


def chain(footage: Footage, rng: Generator, strength: float, supply: Supply) -> Footage:
    """Three different kinds of edit in a row, each at the chain's strength."""
    for edit in stills.draw_chain(_FAMILIES, rng):
        footage = edit(footage, rng, strength, supply)
    return footage


VIDEO_EDITS: dict[str, VideoEdit] = stills.by_name(
    *_FAMILIES, (reverse, excerpt, chain, compilation_2s, compilation_1s)
)
