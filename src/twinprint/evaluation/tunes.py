"""Made-up music, for the demo and for tests. Samples are in one channel, at `RATE`."""

import numpy as np

from twinprint.media.base import Samples

RATE = 22_050
BEAT = 0.25
"""Seconds."""
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


def tune(seed: int, seconds: float, take: int = 0) -> Samples:
    """A melody over a bass line. Each `take` plays the same notes with a player's own timing,
    touch and tuning."""
    score, player = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1, take])
    beats = int(seconds / BEAT) + 2
    # Players stray from the beat by some 25 ms, and their tempo wanders by a few per cent.
    wander = np.convolve(player.normal(0, 0.1, beats), np.ones(8) / 8, "full")[:beats]
    times = BEAT * (np.arange(beats) + wander.cumsum())
    music = np.zeros(round((seconds + 8) * RATE), np.float32)
    key, brightness = score.integers(12), score.uniform(0.9, 1.5)
    for lowest, lengths in (36, (2, 4)), (52, (2, 3, 4)), (64, (1, 1, 2)):
        beat = 0
        while beat < beats:
            length, step = int(score.choice(lengths)), score.integers(12)
            note = lowest + key + 12 * (step // 7) + _SCALE[step % 7] + player.normal(0, 0.06)
            sound = _note(440 * 2 ** ((note - 69) / 12), length * BEAT, brightness, player)
            start = round(max(times[beat] + player.normal(0, 0.025), 0) * RATE)
            music[start : start + len(sound)] += sound[: max(len(music) - start, 0)]
            beat += length
    return music[: round(seconds * RATE)]


def _note(hertz: float, seconds: float, brightness: float, player: np.random.Generator) -> Samples:
    time = np.arange(round((seconds + 0.1) * RATE), dtype=np.float32) / RATE
    orders = np.arange(1, min(10, int(6000 / hertz)) + 1, dtype=np.float32)[:, None]
    touch = 10 ** ((player.normal(0, 3) + player.normal(0, 2, orders.shape)) / 20)
    phase = 2 * np.pi * hertz * orders * time + player.uniform(0, 6, orders.shape).astype("f4")
    partials = (0.06 * touch / orders**brightness).astype("f4") * np.sin(phase, dtype="f4")
    envelope = np.minimum(time / 0.01, 1) * np.minimum((time[-1] - time) / 0.1, 1)
    return (partials * np.exp(-time * (2 + orders / 2))).sum(0) * envelope


def drums(seed: int, seconds: float) -> Samples:
    """One bar of eight beats, repeated exactly."""
    rng = np.random.default_rng([seed, 2])
    time = np.arange(round(BEAT * RATE)) / RATE
    noise = rng.normal(0, 1, (2, len(time)))
    kick = np.sin(2 * np.pi * (55 * time + 4 * (1 - np.exp(-30 * time)))) * np.exp(-14 * time)
    snare = (0.5 * noise[0] + np.sin(2 * np.pi * 190 * time)) * np.exp(-22 * time) / 2
    hat = np.diff(noise[1], prepend=0) * np.exp(-45 * time) / 8
    bar = [hat + kick * (n % 4 == 0 or rng.random() < 0.2) + snare * (n % 4 == 2) for n in range(8)]
    return np.resize(0.3 * np.concatenate(bar), round(seconds * RATE)).astype(np.float32)
