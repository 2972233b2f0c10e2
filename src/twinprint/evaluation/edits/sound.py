"""Edits of sound, most by FFmpeg's filters. A strength runs from 0, the mildest, to 1."""

import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np

from twinprint.media.base import SAMPLE_RATE, Samples

PIECE = 5.0
"""Seconds of an original that each copy holds."""


class Edited(NamedTuple):
    samples: Samples
    tempo: float = 1.0
    bit_rate: int = 64_000


Edit = Callable[[Samples, np.random.Generator, float, Callable[[], Samples]], Edited]
"""Takes the samples, a source of chance, a strength and a way to get a stranger's samples."""


def filtered(samples: Samples, *filters: str, rate: int = SAMPLE_RATE) -> Samples:
    """Through FFmpeg's `filters`, each written as NAME=OPTIONS."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(
        sample_rate=rate, format="flt", layout="mono", time_base=Fraction(1, rate)
    )
    steps = (each.split("=", 1) for each in (*filters, f"aformat=flt:{rate}:mono"))
    graph.link_nodes(source, *(graph.add(*step) for step in steps), graph.add("abuffersink"))
    graph.configure()
    graph.push(_frame(samples, rate))
    graph.push(None)
    blocks = [np.zeros(0, np.float32)]
    with suppress(EOFError):
        while isinstance(frame := graph.pull(), av.AudioFrame):
            blocks.append(frame.to_ndarray()[0])
    return np.concatenate(blocks)


def encode_mp3(samples: Samples, bit_rate: int, rate: int = SAMPLE_RATE) -> bytes:
    """Turned down if it would clip."""
    with av.open(file := io.BytesIO(), "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", rate, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        frame = _frame(samples / max(1.0, float(np.abs(samples).max())), rate)
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def mixed(below: Samples, above: Samples, decibels: float) -> Samples:
    """With `above` so much louder than `below`, and repeated if it is shorter."""
    above = np.resize(above, len(below))
    return below + above * (10 ** (decibels / 20) * below.std() / (above.std() + 1e-9))


def _frame(samples: Samples, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(
        np.ascontiguousarray(samples[None], np.float32), "flt", "mono"
    )
    frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
    return frame


def _change(rng: np.random.Generator, strength: float) -> float:
    return 1 + float(rng.choice([-1, 1])) * (0.02 + 0.13 * strength)


def _noise(samples: Samples, rng: np.random.Generator, strength: float, _: object) -> Edited:
    return Edited(
        mixed(samples, rng.standard_normal(len(samples), np.float32), 15 * (strength - 1))
    )


def _covered(samples: Samples, _: object, strength: float, other: Callable[[], Samples]) -> Edited:
    return Edited(mixed(samples, other(), 12 * strength - 6))


def _mp3(samples: Samples, _: object, strength: float, __: object) -> Edited:
    return Edited(samples, bit_rate=8000 * round(4 - 2 * strength))


def _telephone(samples: Samples, _: object, strength: float, __: object) -> Edited:
    band = [f"highpass={200 + 200 * strength}", f"lowpass={3800 - 800 * strength}"]
    return Edited(filtered(samples, *band * 2, "aresample=8000"))


def _echo(samples: Samples, rng: np.random.Generator, strength: float, _: object) -> Edited:
    delay, decay = rng.integers(60, 300), 0.2 + 0.4 * strength
    echoed = filtered(samples, f"aecho=0.8:0.7:{delay}|{2 * delay}:{decay}|{decay**2}")
    return Edited(echoed[: len(samples)])


def _tempo(samples: Samples, rng: np.random.Generator, strength: float, _: object) -> Edited:
    return Edited(filtered(samples, f"atempo={(factor := _change(rng, strength))}"), factor)


def _speed(samples: Samples, rng: np.random.Generator, strength: float, _: object) -> Edited:
    factor = _change(rng, strength)
    return Edited(filtered(samples, f"asetrate={round(SAMPLE_RATE * factor)}"), factor)


def _pitch(samples: Samples, rng: np.random.Generator, strength: float, _: object) -> Edited:
    faster = _speed(samples, rng, strength, None)
    return Edited(filtered(faster.samples, f"atempo={1 / faster.tempo}"))


SOUND_EDITS: Mapping[str, Edit] = {
    "hiss": _noise,
    "covered": _covered,
    "mp3": _mp3,
    "telephone": _telephone,
    "echo": _echo,
    "tempo": _tempo,
    "pitch": _pitch,
    "tempo-and-pitch": _speed,
}
