"""Memory on long recordings, and what sound adds to registering 1080p video.

    python -m benchmarks.sound_long CORPUS WORK_FOLDER

The recordings are the corpus's, joined and repeated. The video is a corpus film, enlarged and given
grain, at 6 Mbit/s with stereo AAC. It needs ffmpeg.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from benchmarks.clock import with_worker
from benchmarks.costs import folder_bytes, twinprint
from twinprint import Catalogue


def _made(path, *options):
    if not path.exists():
        subprocess.run(["ffmpeg", "-v", "error", *map(str, options), path], check=True)
    return path


def long_recordings(corpus, work, hours):
    tracks = sorted((corpus / "sound").glob("music-0[0-8]*.opus"))
    (listing := work / "tracks.txt").write_text("".join(f"file '{path}'\n" for path in tracks))
    once = _made(work / "once.mka", "-f", "concat", "-safe", 0, "-i", listing, "-c", "copy")
    paths = {}
    for each in hours:
        repeated = "-stream_loop", -1, "-i", once, "-t", each * 3600, "-c", "copy"
        paths[each] = _made(work / f"{each}.mka", *repeated)
        shutil.rmtree(catalogue := work / "catalogue", ignore_errors=True)
        cost = twinprint("add", catalogue, "align", paths[each])
        stored = f"{folder_bytes(catalogue) / each / 60_000:.0f} kB a minute"
        print(f"add {each} hours: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB, {stored}")
    shutil.rmtree(catalogue)
    twinprint("add", catalogue, "align", tracks[5])
    for each, path in paths.items():
        cost = twinprint("find", catalogue, "align", path)
        count = sum(len(match["segments"]) for match in json.loads(cost.output)["matches"])
        print(f"find {each} hours: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB, {count} segments")


def video(corpus, work):
    sources = "-i", corpus / "films" / "f03.mp4", "-i", corpus / "sound" / "music-001.opus"
    picture = "-vf", "scale=1920:1080,noise=alls=6:allf=t", "-preset", "superfast", "-b:v", "6M"
    sound = "-map", "0:v", "-map", "1:a", "-ac", 2, "-ar", 48000, "-t", 5
    path = _made(work / "1080p.mp4", *sources, *picture, *sound)
    shutil.rmtree(work / "films", ignore_errors=True)
    costs = {"picture": [], "sound": []}
    with Catalogue(work / "films", jobs=1) as catalogue:
        for channel in ["picture", "sound"] * 2:
            before = with_worker(catalogue)
            catalogue.add(path, channel=channel, force=True)
            costs[channel].append(with_worker(catalogue) - before)
            catalogue.remove(path)
    pictures, sounds = map(min, costs.values())
    print(f"1080p: pictures {pictures:.2f} s; sound adds {sounds:.3f} s, {sounds / pictures:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--hours", type=float, nargs="*", default=[0.5, 10])
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    video(options.corpus.absolute(), options.work)
    long_recordings(options.corpus.absolute(), options.work, options.hours)
