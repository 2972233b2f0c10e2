"""Reading pictures, videos and sound, and operations on their pixels."""

from twinprint.media.base import (
    Audio,
    Media,
    Picture,
    Pixels,
    Progress,
    Size,
    Still,
    Video,
    fit_area,
)
from twinprint.media.opening import Source, open_any, open_media

__all__ = [
    "Audio",
    "Media",
    "Picture",
    "Pixels",
    "Progress",
    "Size",
    "Source",
    "Still",
    "Video",
    "fit_area",
    "open_any",
    "open_media",
]
