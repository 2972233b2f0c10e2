"""Reading pictures and videos, and operations on their pixels."""

from twinprint.media.base import Media, Picture, Pixels, Progress, Size, Still, Video, fit_area
from twinprint.media.opening import Source, open_media

__all__ = [
    "Media",
    "Picture",
    "Pixels",
    "Progress",
    "Size",
    "Source",
    "Still",
    "Video",
    "fit_area",
    "open_media",
]
