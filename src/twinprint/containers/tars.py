"""TAR archives and compressed files, read once from front to back."""

import bz2
import gzip
import io
import lzma
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, Self

from twinprint.containers.limits import Budget
from twinprint.containers.members import Part, Reading
from twinprint.errors import MediaError
from twinprint.media import signatures
from twinprint.workers import alive

LINK = "It is a link or device, which is never followed."

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f": gzip.open,
    b"B": bz2.open,
    b"\xfd": lzma.open,
}
_LONGEST_HEADER = 1 << 20


class _Header(tarfile.TarInfo):
    """Left alone, `tarfile` takes a bad header for the end, and reads a name of any length."""

    @classmethod
    def frombuf(cls, buffer: Any, encoding: str, errors: str) -> Self:
        try:
            header = super().frombuf(buffer, encoding, errors)
        except tarfile.HeaderError as error:
            if any(buffer):
                raise tarfile.ReadError(str(error)) from error
            raise
        if header.type in b"LKxgX" and header.size > _LONGEST_HEADER:
            raise tarfile.ReadError("a header is too long")
        return header


def parts(file: IO[bytes], _: Reading) -> Iterator[Part]:
    with tarfile.TarFile(fileobj=file, tarinfo=_Header, encoding="utf-8") as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
            name = entry.name.removeprefix("./")
            if entry.isreg():
                content: Any = partial(archive.extractfile, entry)
                yield Part(name, content, name, entry.size)
            elif not entry.isdir():
                yield Part.unsearched(name, LINK)


def compressed_parts(file: IO[bytes], reading: Reading) -> Iterator[Part]:
    def expanded() -> IO[bytes]:
        file.seek(0)
        return io.BufferedReader(_Metered(opener(file), reading.budget))

    opener = _OPENERS[file.read(1)]
    name = PurePosixPath(reading.file_name).stem
    with expanded() as stream:
        form = signatures.container_format(stream.read(signatures.HEAD_LENGTH), name)
    if form != "TAR":
        yield Part(name or "content", expanded, name)
        return
    with expanded() as stream:
        yield from parts(stream, reading)
        while rest := stream.read(1 << 20):  # The checksum is at the very end.
            reading.budget.spend(len(rest))


class _Metered(io.RawIOBase):
    """Charges for the bytes that are passed over, since they too must be expanded."""

    def __init__(self, stream: IO[bytes], budget: Budget) -> None:
        self._stream, self._budget = stream, budget

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, offset: int, whence: int = 0) -> int:
        if whence or offset < self.tell():
            raise MediaError("The archive is damaged: its members overlap.")
        self._budget.spend(offset - self.tell())
        while self._stream.read(min(offset - self.tell(), 1 << 20)):
            alive()
        return self.tell()

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
