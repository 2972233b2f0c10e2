"""How often a frame grab finds its clip and time: `python -m benchmarks.frame_grabs CORPUS`.

Of the first clips that no score was fitted on, every other one is registered, and three frames of
each are queries. Clips of one source video lie on both sides.
"""

import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

from twinprint import Catalogue
from twinprint.evaluation.split import is_training
from twinprint.media import open_media

CLIPS = 320


def grabs(clip):
    with open_media(clip) as video:
        frames = list(video.frames())
        return [
            (time, frame.rgb()) for time, frame in frames[len(frames) // 5 :: len(frames) // 4][:3]
        ]


def main(corpus):
    with (corpus / "videos.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if not is_training(row["file"])][:CLIPS]
    clips = [(corpus / row["file"]).resolve() for row in sorted(rows, key=lambda row: row["group"])]
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder, Catalogue(folder, jobs=1) as catalogue:
        catalogue.add(clips[::2])
        for number, clip in enumerate(clips):
            for time, pixels in grabs(clip):
                counts["strangers" if number % 2 else "grabs"] += 1
                for match in catalogue.find(pixels):
                    if match.original == str(clip):
                        counts["found"] += 1
                        counts["within 0.5 s"] += abs(match.segments[0].original[0] - time) <= 0.5
                    else:
                        counts[
                            f"{clip.name} matched {Path(match.original).name}, {match.relation}"
                        ] += 1
    for name, count in counts.items():
        print(f"{count:5} {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
