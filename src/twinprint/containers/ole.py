"""Microsoft's compound files are not read. A locked DOCX, PPTX or XLSX is one, and says so."""

from collections.abc import Iterator
from typing import IO

from twinprint.containers.members import Part, Reading
from twinprint.containers.package import LOCKED
from twinprint.errors import MediaError, NotMediaError
from twinprint.workers import alive

_LOCKED_STREAM = "EncryptedPackage".encode("utf-16-le")
_CHUNK = 1 << 20
"""A whole number of sectors, so that no stream's name is divided."""


def parts(file: IO[bytes], _: Reading) -> Iterator[Part]:
    while chunk := file.read(_CHUNK):
        alive()
        if _LOCKED_STREAM in chunk:
            raise MediaError(LOCKED)
    raise NotMediaError(
        "The file is in an old Office or Outlook format, which is not read; "
        "save it as DOCX, PPTX, XLSX or EML."
    )
