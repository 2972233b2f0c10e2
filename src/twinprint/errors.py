"""Every failure that twinprint expects. Each message is one sentence that names the cause."""


class TwinprintError(Exception):
    """The base of the family: catch this to handle any expected failure."""


class UsageError(TwinprintError):
    """The request itself is wrong: an unknown method, a threshold out of range."""


class MediaError(TwinprintError):
    """A picture, video or sound file cannot be read."""


class NotMediaError(MediaError):
    """The content is no picture or video in a known format."""


class ContainerError(NotMediaError):
    """One picture or video was wanted, and the file is a document or archive."""


class OnlySound(NotMediaError):
    """A picture or video was wanted, and the container holds sound alone."""


class OtherChannel(MediaError):
    """Only pictures were wanted and the file is sound, or the other way round."""


class LimitError(MediaError):
    """The input is past a stated limit on size or time."""


class TooLittleDetail(TwinprintError):
    """The media is sound but blank, so only a file with equal bytes can match it."""


class FormatError(TwinprintError):
    """A hash list, export, key, sealed file or table is malformed."""


class CatalogueError(TwinprintError):
    """The catalogue is missing, damaged, too new, or cannot be written."""
