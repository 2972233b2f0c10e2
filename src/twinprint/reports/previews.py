"""The JPEG pictures of a report. These decode users' files, so they run in workers."""

import io

import numpy as np
from PIL import Image

from twinprint.errors import MediaError
from twinprint.media import Audio, Picture, Pixels, Source, Still, Video, open_any
from twinprint.workers import report

_SIDE = 560


def preview(source: Source) -> bytes:
    """A still's first page, four frames of a video, or a spectrogram."""
    with open_any(source, progress=report) as media:
        if isinstance(media, Still):
            return as_jpeg(Image.fromarray(_fitted(next(media.pages()), _SIDE)))
        if isinstance(media, Audio):
            from twinprint.drawing.spectrograms import opening_of

            return as_jpeg(opening_of(media, (_SIDE, _SIDE // 2)))
        frames = _four_frames(media)
    tiles = [np.pad(frame, ((1, 1), (1, 1), (0, 0))) for frame in frames]
    return as_jpeg(Image.fromarray(np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])))


def _four_frames(video: Video) -> list[Pixels]:
    frames: list[Pixels] = []
    for eighth in (1, 3, 5, 7):
        for _, picture in video.frames(1, start=(video.duration or 4) * eighth / 8):
            size = frames[0].shape[1::-1] if frames else None
            frames.append(picture.rgb(size) if size else _fitted(picture, _SIDE // 2))
            break
    if not frames:
        raise MediaError("The video has no frame to show.")
    return frames + frames[-1:] * (4 - len(frames))


def _fitted(picture: Picture, side: int) -> Pixels:
    scale = min(1.0, side / max(picture.size))
    width, height = (max(1, round(length * scale)) for length in picture.size)
    return picture.rgb((width, height))


def as_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=82, optimize=True)
    return file.getvalue()
