"""Uploads that are documents or archives."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import IO, TypeVar

from twinprint.catalogue.sources import Item
from twinprint.errors import LimitError
from twinprint.media import Progress, files, signatures

T = TypeVar("T")

MOST_MEMBERS = 10_000
"""One answer lists them all."""


def is_container(file: IO[bytes], name: str) -> bool:
    file.seek(0)
    head = file.read(signatures.HEAD_LENGTH)
    file.seek(0)
    return signatures.container_format(head, name) is not None


def counted(members: Generator[T, None, None], progress: Progress) -> Iterator[T]:
    with closing(members):
        for count, member in enumerate(members, 1):
            if count > MOST_MEMBERS:
                raise LimitError(
                    f"The file has more members than the server's limit of {MOST_MEMBERS:,}; "
                    "use the command line."
                )
            progress(count, None)
            yield member


def content_of(member: Item) -> IO[bytes]:
    return files.open_file(member.source.content)
