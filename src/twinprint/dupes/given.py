"""Pictures that are given with names in place of paths. Each must be read several times."""

import io
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twinprint.catalogue.sources import Item, named_item, outcome
from twinprint.dupes.records import Problem
from twinprint.errors import MediaError, TwinprintError
from twinprint.media import Still, files, open_media
from twinprint.workers import Pool


@dataclass(frozen=True)
class Given:
    name: str
    path: Path
    """Of its copy in a temporary folder."""


def spooled(
    pairs: Iterable[Any], folder: Path, pool: Pool, problems: list[Problem]
) -> Iterator[Given]:
    """Only a few are in memory at once. Workers encode those that are pixels."""

    def begin(item: Item) -> Any:
        is_file = isinstance(item.source, bytes | str)
        return item.error or (item.source if is_file else pool.submit(_encoded, item.source))

    items = (named_item(*pair) for pair in pairs)
    with closing(pool.in_order((item, begin(item)) for item in items)) as answers:
        for number, (item, future) in enumerate(answers):
            # The paths sort as the pictures were given, so the first of equals is the best.
            path = folder / f"{number:012}"
            try:
                _write(outcome(future.result), path)
            except MediaError as error:
                problems.append(Problem(item.name, str(error)))
            else:
                yield Given(item.name, path)


def _write(content: bytes | str | TwinprintError, path: Path) -> None:
    if isinstance(content, TwinprintError):
        raise MediaError(str(content))
    with files.open_file(content) as file:
        try:
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        except OSError as error:
            raise files.no_temporary_room(error) from error


def _encoded(source: Any) -> bytes:
    from PIL import Image

    with open_media(source) as still:
        assert isinstance(still, Still)
        pixels = next(still.pages()).rgb()
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
