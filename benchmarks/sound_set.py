"""Five-second pieces of the corpus's recordings, edited by sox and ffmpeg, with strangers.

    python -m benchmarks.sound_set CORPUS FOLDER --half tuning

Recordings fall into two halves by a hash of their names. The method's settings were chosen on
`tuning`, and its figures come from `report`. Both programs must be on the PATH.
"""

import argparse
import csv
import json
import subprocess
import zlib
from pathlib import Path

import av
import numpy as np
from scipy.io import wavfile

RATE, SECONDS = 22050, 5
HALVES = "tuning", "report"
EDITS = "noise", "voice", "mp3", "telephone", "echo", "tempo", "pitch", "speed"
_MUSIC = "music", "outdoors", "game"


def half_of(name):
    return HALVES[zlib.crc32(name.encode()) % 2]


def decoded(path):
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(path)) as file:
        frames = [out for frame in file.decode(audio=0) for out in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def _level(samples):
    return np.sqrt(np.mean(samples**2)) + 1e-9


def _mixed(below, above, decibels):
    """`above` is so much louder than `below`."""
    return below / _level(below) + 10 ** (decibels / 20) * above[: len(below)] / _level(above)


def _run(command, samples):
    peak = np.abs(samples).max() + 1e-9
    data = (samples * (0.4 / peak)).astype("<f4").tobytes()
    return subprocess.run(list(map(str, command)), input=data, capture_output=True, check=True)


def _sox(samples, *effect):
    raw = "-t", "f32", "-r", RATE, "-c", 1, "-"
    return np.frombuffer(_run(["sox", "-R", *raw, *raw, *effect], samples).stdout, "<f4")


def _ffmpeg(samples, path, *options):
    raw = "-f", "f32le", "-ar", RATE, "-ac", 1, "-i", "-"
    _run(["ffmpeg", "-y", "-v", "error", *raw, *options, path], samples)
    return path


def _wav(samples, path):
    piece = samples[: SECONDS * RATE]
    wavfile.write(path, RATE, (piece * (16000 / (np.abs(piece).max() + 1e-9))).astype(np.int16))
    return path


def edited(edit, source, stem, voices, rng):
    """Writes five seconds from the start of `source`. Gives the path, the tempo and the pitch."""
    piece, wav = source[: SECONDS * RATE], stem.with_suffix(".wav")
    factor = 1 + rng.choice([-1, 1]) * rng.uniform(0.02, 0.15)
    semitones, other_tool = 12 * np.log2(factor), rng.random() < 0.5
    match edit:
        case "noise":
            noise = _sox(piece, "synth", SECONDS, "whitenoise" if other_tool else "pinknoise")
            return _wav(_mixed(piece, np.roll(noise, rng.integers(len(noise))), 0), wav), 1, 0
        case "voice":
            voice = np.concatenate([voices[n] for n in rng.integers(len(voices), size=4)])
            return _wav(_mixed(piece, voice[: len(piece)], 6), wav), 1, 0
        case "mp3":
            return _ffmpeg(piece, stem.with_suffix(".mp3"), "-b:a", "32k"), 1, 0
        case "telephone":
            line = _sox(piece, "sinc", "300-3400")
            return _ffmpeg(line, wav, "-ar", 8000, "-c:a", "pcm_mulaw"), 1, 0
        case "echo" if other_tool:
            return _wav(_sox(piece, "reverb", 70), wav), 1, 0
        case "echo":
            delay = int(rng.integers(60, 300))
            return _wav(_sox(piece, "echo", 0.8, 0.7, delay, 0.5, 2 * delay, 0.25), wav), 1, 0
        case "tempo" if other_tool:
            return _ffmpeg(source, wav, "-af", f"atempo={factor}", "-t", SECONDS), factor, 0
        case "tempo":
            return _wav(_sox(source, "tempo", factor), wav), factor, 0
        case "pitch" if other_tool:
            return _ffmpeg(piece, wav, "-af", f"rubberband=pitch={factor}"), 1, semitones
        case "pitch":
            return _wav(_sox(source, "pitch", 100 * semitones), wav), 1, semitones
        case "speed":
            return _wav(_sox(source, "speed", factor), wav), factor, semitones
    return _wav(piece, wav), 1, 0


def make(corpus, folder, half, pieces):
    """Every fourth recording of the half is a stranger. Gives the originals and the queries."""
    with (corpus / "sound.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    ours = [r for r in rows if half_of(r["copy_of"] or r["file"]) == half]
    copied = {row["copy_of"] for row in rows}
    distinct = [row for row in ours if not row["copy_of"]]
    held = {row["file"] for row in distinct[::4]} | {
        row["file"] for row in distinct[2::4] if row["file"] not in copied
    }
    # The other half only fills the catalogue, and tuning does not see it at all.
    pool = distinct if half == "tuning" else [row for row in rows if not row["copy_of"]]
    held -= {row["file"] for row in distinct if row["kind"] == "outdoors"}
    originals = [row["file"] for row in pool if row["file"] not in held]
    sound = {row["file"]: decoded(corpus / "sound" / row["file"]) for row in distinct}
    voices = [sound[name] for name in sorted(held) if name.startswith("speech")]
    long = [row for row in distinct if len(sound[row["file"]]) > 6 * RATE]
    sources = [row for row in long if row["file"] not in held and row["kind"] in _MUSIC]
    sources += [row for row in long if row["file"] not in held and row["kind"] == "speech"]
    rng, queries = np.random.default_rng(HALVES.index(half)), []
    folder.mkdir(parents=True, exist_ok=True)

    def cut(row, edit, kind):
        samples = sound[row["file"]]
        start = int(rng.integers(max(1, len(samples) - 6 * RATE)))
        source = np.pad(samples[start : start + 6 * RATE], (0, 6 * RATE))[: 6 * RATE]
        path, tempo, pitch = edited(edit, source, folder / f"{len(queries):04}", voices, rng)
        truth = {"start": start / RATE, "tempo": float(tempo), "pitch": float(pitch)}
        queries.append({"path": str(path), "kind": kind, "source": row["file"], **truth})

    for edit in EDITS:
        for number in np.resize(rng.permutation(len(sources)), pieces):
            cut(sources[number], edit, edit)
    for row in ours:
        if row["copy_of"]:
            kind = "stranger" if row["copy_of"] in held else "re-recorded"
            path = corpus / "sound" / row["file"]
            queries.append({"path": str(path), "kind": kind, "source": row["copy_of"]})
        elif row["file"] in held:
            for edit in ("none", "noise", "speed") + ("none", "voice") * (row in long):
                cut(row, edit, "stranger")
        elif row["kind"] in ("event", "ambient"):
            cut(row, "mp3", "everyday")
    return {"originals": [str(corpus / "sound" / name) for name in originals], "queries": queries}


def load(corpus, folder, half, pieces):
    """The set in `folder`, which is made if it is not there."""
    listing = folder / "set.json"
    if not listing.exists():
        listing.write_text(json.dumps(make(corpus, folder, half, pieces)))
    return json.loads(listing.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--pieces", type=int, default=70, help="for each edit")
    options = parser.parse_args()
    made = load(options.corpus, options.folder, options.half, options.pieces)
    print(f"{len(made['originals'])} originals, {len(made['queries'])} queries")
