"""Register two tunes, and find them in edited sound."""

import numpy as np

from twinprint.demo.stage import Chapter, Stage
from twinprint.demo.steps import find_each
from twinprint.evaluation.edits.sound import encode_mp3, filtered, mixed
from twinprint.evaluation.tunes import RATE, drums, tune

_BIT_RATE = 48_000


def find_sound(stage: Stage) -> Chapter:
    beat = drums(1, 16)
    song, theme = mixed(tune(1, 16), beat, -3), tune(2, 12)
    for name, samples in ("song.mp3", song), ("theme.mp3", theme):
        (path := stage.path("originals", name)).write_bytes(encode_mp3(samples, _BIT_RATE, RATE))
        stage.catalogue.add(path, force=True)
    hiss = np.random.default_rng(0).standard_normal(5 * RATE, np.float32)
    faster = filtered(song[2 * RATE : 10 * RATE], f"asetrate={round(1.12 * RATE)}", rate=RATE)
    queries = {
        "noisy.mp3": ("song, in as much noise", mixed(song[7 * RATE : 12 * RATE], hiss, 0)),
        "medley.mp3": ("theme, then song sped up", np.append(theme[4 * RATE : 9 * RATE], faster)),
        "take.mp3": ("theme, played again", tune(2, 12, take=1)),
        "other.mp3": ("another tune, same drums", mixed(tune(3, 16), beat, -3)),
    }
    files = {
        name: (story, encode_mp3(samples, _BIT_RATE, RATE))
        for name, (story, samples) in queries.items()
    }
    return find_each(stage, "Register two tunes, and find them by ear", files)
