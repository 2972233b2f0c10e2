"""Small pictures and clips, each unlike any other seed's."""

import io
import os

import numpy as np
from PIL import Image, ImageDraw

from tests.processes import wait_for


def picture(seed, size=(240, 180)):
    """Overlapping shapes on a mottled ground."""
    random = np.random.default_rng(seed)
    ground = Image.fromarray(random.integers(0, 256, (6, 8, 3), np.uint8))
    image = ground.resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for _ in range(70):
        corners = random.random(2) * size + random.normal(0, size[0] / 16, (4, 2))
        draw.polygon([*map(tuple, corners)], tuple(random.integers(0, 256, 3).tolist()))
    return image


def jpeg(seed, quality=90):
    buffer = io.BytesIO()
    picture(seed).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def copy_of(seed):
    return jpeg(seed, quality=60)


def write_pictures(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{seed:03}.jpg" for seed in seeds]
    for seed, path in zip(seeds, paths, strict=True):
        path.write_bytes(jpeg(seed))
    return paths


def rewrite(path, content):
    """Change a file and restore its date. Only its ctime tells, which moves in coarse steps."""
    before = path.stat()
    path.write_bytes(content)
    dates = before.st_atime_ns, before.st_mtime_ns
    wait_for(lambda: os.utime(path, ns=dates) or path.stat().st_ctime_ns != before.st_ctime_ns)


def clip(seed, seconds=6, crf=23):
    """An MP4 file that pans over another picture every two seconds."""
    from twinprint.media.clips import encode_clip, h264

    scenes = [np.asarray(picture(1000 * seed + n, (400, 180))) for n in range(seconds // 2)]
    frames = (scene[:, 5 * step : 5 * step + 240] for scene in scenes for step in range(30))
    return encode_clip(map(np.ascontiguousarray, frames), 15, h264(crf))
