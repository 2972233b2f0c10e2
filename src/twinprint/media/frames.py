"""A decoded video frame as a picture."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from twinprint.errors import MediaError
from twinprint.media import hdr
from twinprint.media.base import Picture, Pixels, Size
from twinprint.media.resize import as_grey, resize, turn_size, turn_upright

Scalers = Callable[[Size, str], VideoReformatter]

_FLAGS = Interpolation.AREA | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
# The matrices of ITU-T H.273 table 4 that FFmpeg's scaler converts. It refuses the others.
_KNOWN_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}
# The signs of a display matrix's a, b, c and d (ISO/IEC 14496-12), as an EXIF orientation.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
# Ours: a header that claims pixels more stretched than this is wrong.
_WIDEST_PIXEL = 8
_GLANCE = 64, 64


def new_scalers() -> Scalers:
    """Gives one scaler for each size and format, since setting one up costs more than using it."""
    return lru_cache(maxsize=16)(lambda size, layout: VideoReformatter())


def orientation_of(frame: av.VideoFrame) -> int:
    """The frame's rotation and mirror flags as an EXIF orientation, to the nearest quarter turn."""
    try:
        data = frame.side_data.get("DISPLAYMATRIX")
    except ValueError:  # A kind of side data that is newer than PyAV.
        return {-90: 6, 90: 8, 180: 3, -180: 3}.get(frame.rotation, 1)
    if data is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(data), np.int32)[:5].tolist()
    signs = np.sign((a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0))
    return _ORIENTATIONS.get(tuple(signs.tolist()), 1)


class FramePicture(Picture):
    """FFmpeg shrinks the frame's planes directly, so full-size RGB is never made on the way."""

    def __init__(
        self, frame: av.VideoFrame, pixel_shape: Fraction | None, orientation: int, scalers: Scalers
    ) -> None:
        self._frame = frame
        self._orientation = orientation
        self._scalers = scalers
        width = frame.width
        if pixel_shape and 1 / _WIDEST_PIXEL <= (stretch := float(pixel_shape)) <= _WIDEST_PIXEL:
            width = max(1, round(width * stretch))
        self.size = turn_size((width, frame.height), orientation)

    def rgb(self, size: Size | None = None) -> Pixels:
        size = size or self.size
        if self._is_hdr:
            # Planar, because the scaler's packed 16-bit RGB overflows in bright colours.
            return hdr.tone_map(self._scale(size, "gbrp16le"), self._frame.color_trc)
        return self._scale(size, "rgb24")

    def grey(self, size: Size | None = None) -> Pixels:
        return as_grey(self.rgb(size)) if self._is_hdr else self._scale(size or self.size, "gray")

    def flattened(self) -> Picture:
        """For a frame with an alpha channel. Most hide nothing, and need no full-size pixels."""
        if self._reformat(_GLANCE, "rgba")[..., 3].min() == 255:
            return self
        from PIL import Image

        from twinprint.media.bitmap import Bitmap

        return Bitmap(Image.fromarray(self._scale(self.size, "rgba")))

    @property
    def _is_hdr(self) -> bool:
        return self._frame.color_trc in hdr.TRANSFERS

    def _scale(self, size: Size, layout: str) -> NDArray[Any]:
        width, height = size = turn_size(size, self._orientation)
        if self._frame.interlaced_frame:
            # The scaler keeps the two fields apart, so each pair of rows is blended afterwards.
            rows = max(1, min(height, self._frame.height // 2))
            fields = self._reformat((width, 2 * rows), layout)
            pixels = resize(resize(fields, (width, rows)), size)
        else:
            pixels = self._reformat(size, layout)
        return turn_upright(pixels, self._orientation)

    def _reformat(self, size: Size, layout: str) -> NDArray[Any]:
        frame = self._frame
        if layout == "rgb24" and frame.format.name.startswith("yuv") and size[0] < frame.width:
            # Shrinking and converting in one step takes twice as long.
            frame = self._convert(frame, size, "yuv444p")
        return self._convert(frame, size, layout).to_ndarray().copy()

    def _convert(self, frame: av.VideoFrame, size: Size, layout: str) -> av.VideoFrame:
        matrix = None if frame.colorspace in _KNOWN_MATRICES else Colorspace.ITU709
        try:
            return self._scalers(size, layout).reformat(
                frame,
                *size,
                layout,
                src_colorspace=matrix,
                dst_colorspace=matrix,
                dst_color_range=ColorRange.JPEG,
                interpolation=_FLAGS,
                threads=1,
            )
        except av.FFmpegError as error:
            raise MediaError("The video's frames are in a layout that is not read.") from error
