"""What reading media costs, beside Pillow and the ffmpeg program, in CPU time and memory.

    python -m benchmarks.decoding CORPUS WORK_FOLDER

CORPUS holds `photos/`, `large/` and `films/`. The videos that are made are kept in WORK_FOLDER.
"""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.clock import timed
from benchmarks.costs import measure
from twinprint.media import fit_area, open_media

AREA = 200 * 150
ROUNDS = 3
# Enlarged footage has no fine detail, so it is given a camera's grain.
FULL_HD = "-t 10 -vf scale=1920:1080,setsar=1,fps=30,noise=alls=4:allf=t -preset faster -b:v 5M -an"
SAMPLE = "import sys; from benchmarks.decoding import sample; sample(sys.argv[1])"


def read_small(path):
    with open_media(path) as still:
        next(still.pages()).rgb(fit_area(still.size, AREA))


def draft(path):
    with Image.open(path) as image:
        image.draft(None, fit_area(image.size, AREA))
        image.load()


def sample(path):
    with open_media(path) as video:
        for _, frame in video.frames(8, rough=True):
            frame.rgb((160, 90))


def ffmpeg(*arguments):
    """Run it, and return its CPU seconds."""
    return measure("ffmpeg", "-v", "error", "-threads", "1", *arguments).seconds


def made(path, *arguments):
    if not path.exists():
        ffmpeg(*arguments, "-y", unfinished := path.with_stem("unfinished"))
        unfinished.rename(path)
    return path


def report(title, pairs, peer):
    """`pairs` has our seconds and the peer's for each round."""
    ours, theirs = 1000 * np.median(pairs, axis=0)
    print(f"{title}: {ours:.2f} ms, {peer} {theirs:.2f} ms, ratio {ours / theirs:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    corpus, work = arguments.corpus, arguments.work
    work.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)

    for folder in ("photos", "large"):
        paths = sorted((corpus / folder).glob("*.jpg"))[:500]
        rounds = [
            np.mean([[timed(read, path)[1] for read in (read_small, draft)] for path in paths], 0)
            for _ in range(ROUNDS)
        ]
        report(f"{folder} ({len(paths)})", rounds, "Pillow's draft")

    film = corpus / "films" / "f03.mp4"
    video = made(work / "1080p.mp4", "-ss", "10", "-i", film, *FULL_HD.split())
    rounds = [
        (timed(sample, video)[1], ffmpeg("-i", video, "-f", "null", "-")) for _ in range(ROUNDS)
    ]
    report("1080p H.264", rounds, "ffmpeg")

    minute = made(work / "minute.mp4", "-i", film, "-t", "60", "-s", "160x90", "-r", "10", "-an")
    for minutes in (6, 60):
        loop = "-stream_loop", str(minutes - 1), "-i", minute, "-c", "copy"
        cost = measure(sys.executable, "-c", SAMPLE, made(work / f"{minutes}.mp4", *loop))
        print(f"{minutes} minutes: {cost.megabytes:.0f} MB at the peak")


if __name__ == "__main__":
    main()
