"""Attacks on a stream of frames, quick enough to run on every frame of every video."""

from fractions import Fraction

import av
import cv2
import numpy as np

from twinprint.media.base import Pixels, Size
from twinprint.media.clips import mpeg4

_STRIDE = 2_654_435_761
"""A prime, so that frames' noise starts at scattered places."""


class Noise:
    """White Gaussian noise for frames of one size. `sigma` is in levels of 255.

    Drawing fresh numbers would cost more than all else that is done to a frame, so each frame
    takes a different stretch of one pool.
    """

    def __init__(self, size: Size, sigma: float, rng: np.random.Generator):
        pool = rng.standard_normal(2 * size[0] * size[1] * 3, np.float32) * np.float32(sigma)
        self._pool = np.rint(pool).astype(np.int16)

    def __call__(self, pixels: Pixels, frame: int) -> Pixels:
        """The same `frame` number always gets the same noise."""
        start = frame * _STRIDE % pixels.size
        noise = self._pool[start : start + pixels.size].reshape(pixels.shape)
        return cv2.add(pixels, noise, dtype=cv2.CV_8U)


class Mpeg4RoundTrip:
    """Compresses each frame as MPEG-4 part 2 and decodes it at once, so no file builds up.

    Both sides of `size` must be even.
    """

    def __init__(self, size: Size, quantiser: int):
        self._encoder = av.CodecContext.create("mpeg4", "w")
        self._encoder.width, self._encoder.height = size
        self._encoder.pix_fmt = "yuv420p"
        self._encoder.time_base = Fraction(1, 25)  # A fixed quantiser makes the rate irrelevant.
        self._encoder.options = dict(mpeg4(quantiser).options)
        self._decoder = av.CodecContext.create("mpeg4", "r")
        self._encoder.thread_count = self._decoder.thread_count = 1

    def __call__(self, pixels: Pixels) -> Pixels:
        planes = cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420)
        # Without B-frames, one frame in is one packet and one frame out.
        (packet,) = self._encoder.encode(av.VideoFrame.from_ndarray(planes, "yuv420p"))
        (frame,) = self._decoder.decode(packet)
        return cv2.cvtColor(frame.to_ndarray(), cv2.COLOR_YUV2RGB_I420)
