"""Random chains of AugLy's edits. `augly_set.py` runs this in an environment of AugLy's own.

Standard input is JSON: `backgrounds`, a list of photos; `harsh`; and `orders`, each with a
`source`, a `target`, a `count` of edits and a `seed`.
Standard output is the names of each order's edits.

The kinds of edit are those of DISC21 (Douze and others, "The 2021 Image Similarity Dataset and
Challenge"). The ranges are ours: strong, with the picture still plain to a person. They were fixed
before any method was run on them. To soften one is to change the benchmark.
"""

import json
import random
import sys
from functools import partial
from pathlib import Path

import augly.image as augly
from augly import utils
from PIL import Image, ImageFilter

EMOJI = sorted(map(str, Path(utils.EMOJI_DIR).glob("*/*.png")))
FONTS = sorted(
    str(path) for path in Path(utils.FONTS_DIR).glob("*.ttf") if path.with_suffix(".pkl").exists()
)
SCREENS = sorted(map(str, Path(utils.SCREENSHOT_TEMPLATES_DIR).glob("*.png")))
FILTERS = ["DETAIL", "EDGE_ENHANCE", "EDGE_ENHANCE_MORE", "SMOOTH_MORE"]
EDGE_FILTERS = ["CONTOUR", "EMBOSS"]
"""After noise these leave nothing that a person could recognise, so they never follow it."""
NOISES = {"random_noise", "shuffle_pixels"}
CAPTIONS = ["LOL", "so true", "me on Monday", "wait for it", "nobody:\nme:", "when you\nsee it"]


def colour(rng):
    return tuple(rng.randrange(256) for _ in range(3))


def either_way(rng, low, high):
    """A factor between `low` and `high`, or its inverse."""
    return rng.uniform(low, high) ** rng.choice([-1, 1])


def crop(rng, least=0.45):
    width, height = rng.uniform(least, 0.9), rng.uniform(least, 0.9)
    x, y = rng.uniform(0, 1 - width), rng.uniform(0, 1 - height)
    return {"x1": x, "y1": y, "x2": x + width, "y2": y + height}


def somewhere(rng, size):
    return {"x_pos": rng.uniform(0, 1 - size), "y_pos": rng.uniform(0, 1 - size)}


def choices(image, other, noisy, rng):
    """AugLy's functions by name, each with arguments drawn for this picture. `other` is a photo
    to lay over or under it."""
    between, side = rng.uniform, min(image.size)
    emoji, inset, pasted = between(0.15, 0.5), between(0.2, 0.5), between(0.4, 0.8)
    filters = FILTERS if noisy else FILTERS + EDGE_FILTERS
    return {
        "crop": crop(rng),
        "rotate": {"degrees": rng.choice([between(-45, 45), between(-180, 180), 90, 270])},
        "perspective_transform": {"sigma": side * between(0.04, 0.12), "seed": rng.getrandbits(31)},
        "skew": {"skew_factor": rng.choice([-1, 1]) * between(0.15, 0.5), "axis": rng.randrange(2)},
        "hflip": {},
        "vflip": {},
        "pad": {"w_factor": between(0, 0.35), "h_factor": between(0, 0.35), "color": colour(rng)},
        "pad_square": {"color": colour(rng)},
        "change_aspect_ratio": {"ratio": image.width / image.height * either_way(rng, 1.2, 2)},
        "scale": {"factor": between(0.3, 0.8)},
        "blur": {"radius": side * between(0.003, 0.012)},
        "pixelization": {"ratio": between(0.15, 0.5)},
        "random_noise": {"var": between(0.005, 0.05), "seed": rng.getrandbits(31)},
        "shuffle_pixels": {"factor": between(0.05, 0.3), "seed": rng.getrandbits(31)},
        "sharpen": {"factor": between(3, 12)},
        "encoding_quality": {"quality": rng.randint(5, 40)},
        "apply_pil_filter": {"filter_type": getattr(ImageFilter, rng.choice(filters))},
        "color_jitter": {
            "brightness_factor": either_way(rng, 1, 1.8),
            "contrast_factor": either_way(rng, 1, 2),
            "saturation_factor": either_way(rng, 1, 3),
        },
        "brightness": {"factor": either_way(rng, 1.3, 2.2)},
        "saturation": {"factor": between(2, 5)},
        "grayscale": {},
        "convert_color": {"mode": "P", "palette": Image.ADAPTIVE, "colors": rng.randint(4, 16)},
        "opacity": {"level": between(0.4, 0.85)},
        "overlay_text": {
            "text": [
                [rng.randrange(1000) for _ in range(rng.randint(5, 14))]
                for _ in range(rng.randint(1, 3))
            ],
            "font_file": rng.choice(FONTS),
            "font_size": between(0.08, 0.25),
            "opacity": between(0.6, 1),
            "color": colour(rng),
            **somewhere(rng, 0.45),
        },
        "overlay_emoji": {
            "emoji_path": rng.choice(EMOJI),
            "opacity": between(0.6, 1),
            "emoji_size": emoji,
            **somewhere(rng, emoji),
        },
        "overlay_stripes": {
            "line_width": between(0.05, 0.4),
            "line_color": colour(rng),
            "line_angle": between(-90, 90),
            "line_density": between(0.1, 0.8),
            "line_type": rng.choice(["solid", "dashed", "dotted"]),
            "line_opacity": between(0.3, 1),
        },
        "meme_format": {
            "text": rng.choice(CAPTIONS),
            "text_color": colour(rng),
            "caption_height": max(30, round(image.height * between(0.15, 0.5))),
            "meme_bg_color": colour(rng),
        },
        "overlay_onto_screenshot": {
            "template_filepath": rng.choice(SCREENS),
            "crop_src_to_fit": rng.random() < 0.5,
        },
        "overlay_onto_background_image": {
            "background_image": other,
            "opacity": between(0.8, 1),
            "overlay_size": pasted,
            **somewhere(rng, pasted),
        },
        "overlay_image": {
            "overlay": other,
            "opacity": between(0.5, 1),
            "overlay_size": inset,
            **somewhere(rng, inset),
        },
    }


def harsher(image, rng):
    """Arguments that take the place of those of `choices` in the harsh set."""
    between, side = rng.uniform, min(image.size)
    emoji, inset, pasted = between(0.3, 0.7), between(0.35, 0.65), between(0.3, 0.6)
    return {
        "crop": crop(rng, 0.3),
        "perspective_transform": {"sigma": side * between(0.08, 0.18)},
        "change_aspect_ratio": {"ratio": image.width / image.height * either_way(rng, 1.4, 2.6)},
        "scale": {"factor": between(0.2, 0.5)},
        "blur": {"radius": side * between(0.007, 0.022)},
        "pixelization": {"ratio": between(0.08, 0.3)},
        "random_noise": {"var": between(0.02, 0.12)},
        "shuffle_pixels": {"factor": between(0.2, 0.55)},
        "sharpen": {"factor": between(8, 25)},
        "encoding_quality": {"quality": rng.randint(2, 15)},
        "color_jitter": {
            "brightness_factor": either_way(rng, 1.2, 2.5),
            "contrast_factor": either_way(rng, 1.2, 3),
        },
        "brightness": {"factor": either_way(rng, 1.8, 3.2)},
        "overlay_text": {"font_size": between(0.15, 0.4), "opacity": 1},
        "overlay_emoji": {"emoji_size": emoji, "opacity": 1, **somewhere(rng, emoji)},
        "overlay_stripes": {"line_width": between(0.15, 0.5), "line_opacity": between(0.6, 1)},
        "overlay_onto_background_image": {"overlay_size": pasted, **somewhere(rng, pasted)},
        "overlay_image": {"overlay_size": inset, **somewhere(rng, inset)},
    }


def make(backgrounds, harsh, source, target, count, seed):
    rng = random.Random(seed)
    image, names = Image.open(source).convert("RGB"), []
    for _ in range(count):
        other = Image.open(rng.choice(backgrounds)).convert("RGB")
        offered = choices(image, other, bool(NOISES.intersection(names)), rng)
        name = rng.choice([name for name in offered if name not in names])
        arguments = offered[name] | (harsher(image, rng).get(name, {}) if harsh else {})
        image = getattr(augly, name)(image, **arguments).convert("RGB")
        names.append(name)
    image.save(target, quality=90)
    return names


if __name__ == "__main__":
    work = json.load(sys.stdin)
    made = partial(make, work["backgrounds"], work["harsh"])
    json.dump([made(**order) for order in work["orders"]], sys.stdout)
