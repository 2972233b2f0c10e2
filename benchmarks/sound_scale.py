"""A five-second query's cost among 10 and among 1,000 hours of sound.

    python -m benchmarks.sound_scale CORPUS SET_FOLDER WORK_FOLDER

All beyond the set's own originals is SYNTHETIC: peaks of the corpus's music and speech, transposed
by whole semitones and scattered in time, so that they fill the index's cells as unevenly as real
ones do. Each such original, if it is a candidate, is verified against music played backwards.
The synthetic keys lie in mapped segments, as a catalogue's do. It takes 2.5 GB of disk.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks import sound_set
from twinprint.index.postings import Postings
from twinprint.index.segment_files import SegmentFiles
from twinprint.media import open_any
from twinprint.methods.sound import peaks
from twinprint.methods.sound.fingerprint import record, tracks_of
from twinprint.methods.sound.landmarks import keys_of
from twinprint.methods.sound.method import Sound
from twinprint.methods.sound.spectrogram import BINS, FRAME_RATE, LOWEST_BIN

METHOD = Sound()
_FRAMES = round(240 * FRAME_RATE)
_HOURS_IN_A_SEGMENT = 55
"""As many as a catalogue seals at once."""


class Synthetic:
    """Stands for a track of four minutes."""

    frames, origin = _FRAMES, 0

    def __init__(self, real, rng):
        taken = real.between(start := rng.uniform(0, real.frame[-1] - _FRAMES), start + _FRAMES)
        frame = (taken.frame - start + rng.uniform(-1, 1, len(taken.frame)) * FRAME_RATE) % _FRAMES
        bins = taken.bin * np.float32(2 ** (rng.choice([-3, -2, -1, 1, 2, 3]) / 12))
        order = np.flatnonzero((bins > LOWEST_BIN) & (bins < BINS - 1) & (taken.rank < 14))
        order = order[np.argsort(frame[order])]
        self.peaks = peaks.Peaks(frame, bins, taken.rank).pick(order).between


def _segment(files, keys_by_id):
    ids = np.repeat(list(keys_by_id), list(map(len, keys_by_id.values())))
    return files.add(Postings.of(ids, np.concatenate(list(keys_by_id.values())), METHOD.cells))


def _index(folder, tracks, hours):
    """Mapped from `folder`, where it is built if need be."""
    files = SegmentFiles(folder, METHOD.name, METHOD.keys_version, lambda: None)
    if not (folder / "built").exists():
        (folder / "index" / METHOD.name).mkdir(parents=True)
        rng, keys = np.random.default_rng(0), {}
        starts = np.cumsum([0, *(track.frames for track in tracks)])
        pool = peaks.joined(
            [t.peaks(0, t.frames).later(at) for t, at in zip(tracks, starts[:-1], strict=True)]
        )
        count = round(hours * 3600 * FRAME_RATE / _FRAMES)
        for number in range(1, count + 1):
            keys[int(rng.integers(1 << 32, 1 << 62))] = keys_of([Synthetic(pool, rng)])
            if number % (_HOURS_IN_A_SEGMENT * 15) == 0 or number == count:
                _segment(files, keys)
                keys = {}
        (folder / "built").touch()
    index, segments = METHOD.new_index(), [files.open(name) for name in files.names()]
    for segment in segments:
        index.attach(segment)
    return index, sum(map(len, segments))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "corpus", "set", "work":
        parser.add_argument(name, type=Path)
    parser.add_argument("--hours", type=int, nargs="+", default=[10, 1000])
    parser.add_argument("--every", type=int, default=3, help="ask every Nth query")
    options = parser.parse_args()
    made = sound_set.load(options.corpus, options.set, "report", 70)
    names, stored, samples = {}, {}, []
    for id_, path in enumerate(made["originals"], 1000):
        with open_any(path) as media:
            blocks = [block for track in media.tracks() for block in track]
        names[id_], stored[id_] = Path(path).name, record([blocks])
        samples += blocks * (names[id_].startswith("music") and len(samples) < 80)
    backwards = record([[block[::-1] for block in samples]])
    real = [METHOD.keys(each) for each in stored.values()]
    tracks = {id_: tracks_of(each)[0] for id_, each in stored.items()}
    own = sum(track.frames for track in tracks.values()) / FRAME_RATE / 3600
    played = [
        tracks[id_]
        for id_, name in names.items()
        if sound_set.half_of(name) == "tuning" and not name.startswith(("event", "ambient"))
    ]
    queries = made["queries"][:: options.every]
    copies = sum(query["kind"] != "stranger" for query in queries)
    print(f"{len(queries)} queries, {copies} of them copies; {own:.1f} hours are real")
    print("Hours, keys, ms for a query at first and once the index is checked, found, wrong")
    for hours in options.hours:
        index, keys = _index(options.work / str(hours), played, hours - own)
        index.add(np.repeat(list(stored), list(map(len, real))), np.concatenate(real))
        costs = []
        for _ in range(2):
            began, found, wrong = time.process_time(), [], 0
            for query in queries:
                with open_any(query["path"]) as media:
                    findings = METHOD.search(media, index, lambda id_: stored.get(id_, backwards))
                heard = {names.get(i) for i, f in findings.items() if f.reaches(METHOD.threshold)}
                found += [query["kind"]] * (query["source"] in heard)
                wrong += bool(heard - {query["source"]})
            costs.append(f"{(time.process_time() - began) / len(queries) * 1000:.0f}")
        print(hours, f"{keys:,}", *costs, f"{len(found) / copies:.1%}", wrong, sep="\t")
        kinds = [query["kind"] for query in queries if query["kind"] != "stranger"]
        print("", *(f"{k} {found.count(k)}/{kinds.count(k)}" for k in dict.fromkeys(kinds)))


if __name__ == "__main__":
    main()
