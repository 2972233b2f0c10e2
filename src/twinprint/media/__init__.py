"""Reading pictures and videos, and operations on their pixels."""

from twinprint.media.base import Media, Picture, Pixels, Progress, Size, Still, Video, fit_area

__all__ = ["Media", "Picture", "Pixels", "Progress", "Size", "Still", "Video", "fit_area"]
