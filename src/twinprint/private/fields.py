"""Big numbers in fields of one width, most significant byte first."""

from collections.abc import Iterable


def join_numbers(numbers: Iterable[int], width: int) -> bytes:
    return b"".join(number.to_bytes(width) for number in numbers)


def split_numbers(data: bytes, width: int) -> tuple[int, ...]:
    return tuple(int.from_bytes(data[at : at + width]) for at in range(0, len(data), width))
