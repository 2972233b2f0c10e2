"""Frame grabs against the frames that a video's fingerprint keeps.

Those are coarser than a still's thumbnail and up to a sixteenth of a second away, so a true grab
agrees less than a copy of a photo does.
"""

from collections.abc import Iterator
from pathlib import Path

from numpy.random import Generator

from training.fitting import Sample
from training.material import Photos, as_query, random_copy, true_transform
from twinprint.evaluation.edits import stills
from twinprint.media import Video, open_media
from twinprint.methods.align import reel
from twinprint.methods.align.sightings import verify
from twinprint.search.placement import Placement

_HOPELESS = 0.3  # agreement; rain or a whip pan leaves nothing to learn from


def grabs(clip: Path, photos: Photos, rng: Generator) -> Iterator[Sample]:
    with open_media(clip) as video:
        assert isinstance(video, Video)
        stored, frames = reel.Reel(reel.record(video)), list(video.frames())
        for number in rng.choice(len(frames), 6):
            time, frame = frames[number]
            # At a low frame rate, the first stored frame to show it comes after it.
            after = round(time * reel.RATE + 0.49 * (len(frames) < stored.count))
            original, pixels = stored.view(min(after, stored.count - 1)), frame.rgb()
            copy = (
                random_copy(pixels, rng, photos) if rng.random() < 0.4 else stills.in_place(pixels)
            )
            query = as_query(copy.pixels)
            guess = Placement(
                true_transform(pixels, copy, original, query), original.size, query.size
            )
            if (seen := verify(original, query, guess)) and seen.agreeing > _HOPELESS:
                yield Sample(seen.evidence, True, "grab", clip.name)
