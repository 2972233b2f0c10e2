"""ZIP files, and the documents that are ZIP files."""

import io
import zipfile
from collections.abc import Iterator
from typing import IO

from twinprint.containers import limits, office
from twinprint.containers.members import Part, Reading
from twinprint.containers.package import Package
from twinprint.media.files import Cursor

_DIRECTORY_ENTRY = b"PK\x01\x02"


class _Counting(io.BufferedReader):
    """`zipfile` reads the whole directory at once, so it can be refused before it is parsed."""

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if data.startswith(_DIRECTORY_ENTRY):
            limits.check_members(data.count(_DIRECTORY_ENTRY), limits.MAX_ZIP_MEMBERS)
        return data


def parts(file: IO[bytes], reading: Reading) -> Iterator[Part]:
    with zipfile.ZipFile(_Counting(Cursor(file))) as archive:
        package = Package(archive, reading.budget)
        if read := office.reader_of(package):
            yield from read(package)
            return
        for entry in archive.infolist():
            if not entry.is_dir():
                yield package.part(entry)
