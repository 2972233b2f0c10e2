"""Telling formats apart by their first bytes. A file's name is never consulted."""

import re

HEAD_LENGTH = 512

_BRANDS = rb"....ftyp(?:mif1|msf1)....(?:....){0,8}?"
# In order: the first that fits names the format.
_STILLS = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "GIF": rb"GIF8[79]a",
    "WebP": rb"RIFF....WEBP",
    "RAW": rb"II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]\x08\0|MMOR\0|IIU\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": rb"(?:....ftyp|" + _BRANDS + rb")avi[fs]",
    "HEIF": rb"....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1)",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "JPEG 2000": rb"\0\0\0\x0cjP  \r\n\x87\n....ftypjp|\xff\x4f\xff\x51",
    "PSD": rb"8BPS\0\x01",
    "ICO": rb"\0\0\x01\0[\x01-\x40]\0...[\0\xff][\0\x01]\0",
    "Netpbm": rb"P[1-6]\s+(?:#[^\n]*\n\s*)*\d+\s+\d+\s",
}
_VIDEO = rb"....(?:ftyp|moov|mdat)|\x1a\x45\xdf\xa3|RIFF....AVI |FLV\x01|\x30\x26\xb2\x75"
_TEXT_START = rb"(?i)(?:\xef\xbb\xbf)?\s*"
_OTHERS = {
    "an SVG drawing, which is not read; export it as PNG": _TEXT_START + rb"(?:<[?!].*)?<svg",
    "a web page, not a picture or video": _TEXT_START + rb"<(?:!doctype|html|head|body|\?xml)",
    "a playlist, and the files that it names are never opened": _TEXT_START
    + rb"(?:#EXTM3U|ffconcat|file\s+['/]|\[playlist\])",
    "a PDF or PostScript document, which is not read; export its pictures": rb"%PDF|%!PS",
    "a JPEG XL picture, which is not read; convert it to PNG": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "sound only, with no video": rb"ID3|fLaC|RIFF....WAVE|FORM....AIF|\xff[\xfb\xf3\xf1]",
}


def _first_fit(patterns: dict[str, bytes], head: bytes) -> str | None:
    return next((name for name, sign in patterns.items() if re.match(sign, head, re.DOTALL)), None)


def still_format(head: bytes) -> str | None:
    """The name of the picture format that starts with `head`, if it is one that is read."""
    return _first_fit(_STILLS, head)


def is_video_container(head: bytes) -> bool:
    """Whether `head` leaves no doubt. Streams such as MPEG-TS have no signature."""
    return re.match(_VIDEO, head, re.DOTALL) is not None


def describe_other(head: bytes) -> str:
    """A sentence that says what a file is, given that it is not media."""
    if not head:
        return "The file is empty."
    return f"The file is {_first_fit(_OTHERS, head) or 'no picture or video in a known format'}."
