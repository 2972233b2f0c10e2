"""Decoded media as the rest of the package sees it: upright, opaque, 8-bit sRGB, in seconds.

Sound is in one channel, at `SAMPLE_RATE`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeAlias

from twinprint.records import Kind

if TYPE_CHECKING:  # Only workers need NumPy, so a command that calls them does not wait for it.
    import numpy as np
    from numpy.typing import NDArray

Pixels: TypeAlias = Annotated["NDArray[np.uint8]", "(height, width, 3) for RGB, or (height, width)"]
Samples: TypeAlias = Annotated["NDArray[np.float32]", "one channel; full scale is 1"]
SAMPLE_RATE = 12_000
Size = tuple[int, int]
"""Width, then height."""
Progress = Callable[[float, float | None], None]
"""Told the work done so far and, where it is known, the total."""


def size_of(pixels: "NDArray[Any]") -> Size:
    return pixels.shape[1], pixels.shape[0]


def fit_area(size: Size, area: int) -> Size:
    """`size` reduced to about `area` pixels in the same shape, and never enlarged."""
    scale = min(1.0, (area / (size[0] * size[1])) ** 0.5)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


class Picture(ABC):
    """A page of a still, or a frame of a video. Pixels are converted only when asked for."""

    size: Size
    """As a viewer shows it, at full resolution."""
    profile: bytes | None = None
    """The ICC profile by which its colours are converted."""

    @abstractmethod
    def rgb(self, size: Size | None = None) -> Pixels:
        """The picture resampled to exactly `size`, averaging over areas when it shrinks."""

    @abstractmethod
    def grey(self, size: Size | None = None) -> Pixels:
        """As `rgb`, in full-range luma."""

    def other_ground(self) -> "Picture | None":
        """The picture flattened on the other of white and black, or None if it is opaque.

        A picture with transparency lies on white, unless it would all but vanish there.
        """
        return None

    def without_profile(self) -> "Picture":
        """The picture in its own colour space, as its encoder saw it."""
        return self


class Media(ABC):
    """An open still, video or sound file. It can be read more than once."""

    kind: ClassVar[Kind]
    size: Size
    """Of the first page or frame; (0, 0) for a sound file."""
    duration: float | None = None
    """From the header, if it says; exact once it has been read to the end. None for a still."""
    warnings: list[str]
    """Sentences for the user about what was read."""
    partial: bool
    """Whether reading has so far met a cut or damage, and gone on with what decodes."""

    def tracks(self) -> Iterator[Iterator[Samples]]:
        """Each sound track in blocks, from the player's time 0, with silence in its gaps.

        A track is valid until the next is taken.
        """
        return iter(())

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Still(Media):
    kind = "image"

    @abstractmethod
    def pages(self) -> Iterator[Picture]:
        """Every page; most stills have one. A page is valid until the next is taken."""


class Audio(Media):
    kind = "audio"


class Video(Media):
    kind = "video"
    frame_rate: float | None = None
    """Frames a second on average, if the header says."""

    @abstractmethod
    def frames(
        self, rate: float | None = None, *, rough: bool = False, start: float = 0.0
    ) -> Iterator[tuple[float, Picture]]:
        """Frames in order, each with the time at which a player first shows it.

        Without a `rate`, every frame once. With one, item `n` is the frame on screen at
        `start + n / rate`, so a frame that stays on screen is repeated as the same object.
        `rough` lets the decoder trade fine detail for speed and skip frames that no other
        depends on, if a neighbour within half a step can stand in. Frames stay valid.
        """
