"""SVG, drawn by resvg, which runs no scripts. References to other files are taken out first."""

import io
import re
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import resvg_py
from PIL import Image, ImageFile, ImageFont
from PIL.PngImagePlugin import PngImageFile

from twinprint.media.base import Size, fit_area
from twinprint.media.limits import MAX_SVG_BYTES, check_bytes

_NAMESPACE = "http://www.w3.org/2000/svg"
_LARGEST = 16_000_000
"""Pixels that are drawn."""
_SIDE = 1024
"""Of a drawing that has a shape but no size."""
_LENGTH = re.compile(r"\s*(\d*\.?\d+(?:e[+-]?\d+)?)\s*(px|pt|pc|mm|cm|in|)\s*")
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}


class Reader(ImageFile.ImageFile):
    format = "SVG"

    def _open(self) -> None:
        assert self.fp
        check_bytes(self.fp.seek(0, io.SEEK_END), MAX_SVG_BYTES)
        self.fp.seek(0)
        drawing = ElementTree.fromstring(self.fp.read().lstrip())
        if _drop_references(drawing):
            self.warnings = ["The drawing shows other files, which are never opened."]
        width, height = _size(drawing)
        drawing.attrib |= {"width": str(width), "height": str(height)}
        image = PngImageFile(io.BytesIO(_drawn(drawing)))
        image.load()
        self.im, self._mode, self._size = image.im, image.mode, image.size

    def load(self) -> Any:
        return Image.Image.load(self)


def _drawn(drawing: ElementTree.Element) -> bytes:
    """resvg leaves out text if it finds no font, so Pillow's own stands in for a missing one."""
    text = ElementTree.tostring(drawing, "unicode")
    if drawing.find(f".//{{{_NAMESPACE}}}text") is None:
        return resvg_py.svg_to_bytes(text, dpi=96, skip_system_fonts=True)
    font: Any = ImageFont.load_default(16)
    with tempfile.TemporaryDirectory(prefix="twinprint-") as folder:
        (path := Path(folder, "font.ttf")).write_bytes(font.font_bytes)
        return resvg_py.svg_to_bytes(
            text, dpi=96, font_files=[str(path)], serif_family=font.getname()[0]
        )


def _drop_references(drawing: ElementTree.Element) -> bool:
    """Whether any of them was to be shown."""
    shown = False
    for element in drawing.iter():
        element.tag = element.tag if "{" in element.tag else f"{{{_NAMESPACE}}}{element.tag}"
        for name in [name for name in element.attrib if name.endswith("href")]:
            target = element.attrib[name].strip()
            is_image = element.tag.endswith("}image")
            if not (re.match(r"(?i)data:[^#]*?,", target) or (target[:1] == "#" and not is_image)):
                del element.attrib[name]
                shown |= not element.tag.endswith(("}a", "}script"))
    return shown


def _size(drawing: ElementTree.Element) -> Size:
    """As CSS gives it. The drawing gains a view box, so that it scales."""
    lengths = (_LENGTH.fullmatch(drawing.get(side, "")) for side in ("width", "height"))
    width, height = (float(found[1]) * _PIXELS[found[2]] if found else 0 for found in lengths)
    box = drawing.attrib.setdefault("viewBox", f"0 0 {width or _SIDE} {height or _SIDE}")
    *_, across, down = map(float, box.replace(",", " ").split())
    scale = width / across or height / down or _SIDE / max(across, down)
    return fit_area(
        (max(1, round(across * scale)), max(1, round(height or down * scale))), _LARGEST
    )
