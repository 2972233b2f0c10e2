"""The limits on a document or archive. Each is ours, set above real use."""

from twinprint.errors import LimitError

MAX_DEPTH = 4
"""Containers within one another, counting the outermost."""
MAX_MEMBERS = 5_000_000
MAX_ZIP_MEMBERS = 500_000
"""A ZIP file's directory is held in memory."""
MAX_PDF_PAGES = 20_000
MAX_TEXT_BYTES = 256 << 20
"""Of an e-mail or web page, which is held in memory."""
MAX_MEMORY = 3 << 30
"""Of the process that reads containers."""
_ALLOWANCE, _EXPANSION = 512 << 20, 100
_LEAST_MEMBER = 4096
"""Bytes that any member counts as, or nested archives could hold millions in a few kilobytes."""


class Budget:
    """What one file may unpack to, with everything that is nested in it."""

    def __init__(self, file_size: int = 0) -> None:
        self._limit = _ALLOWANCE + _EXPANSION * file_size
        self._spent = self._members = 0

    def expect(self, size: int) -> None:
        if self._spent + size > self._limit:
            raise LimitError(
                f"The file unpacks to more than the limit of {_ALLOWANCE >> 20} MiB "
                f"plus {_EXPANSION} times its size."
            )

    def spend(self, size: int) -> None:
        self.expect(size)
        self._spent += size

    def count_member(self) -> None:
        self._members += 1
        check_members(self._members, MAX_MEMBERS)
        self.spend(_LEAST_MEMBER)


def check_members(count: int, limit: int) -> None:
    if count > limit:
        raise LimitError(f"The file has more members than the limit of {limit:,}.")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise LimitError(f"Documents and archives are nested deeper than the limit of {MAX_DEPTH}.")


def check_text(length: int) -> None:
    if length > MAX_TEXT_BYTES:
        raise LimitError(
            f"The message or page is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB."
        )
