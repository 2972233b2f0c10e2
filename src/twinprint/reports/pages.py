"""One HTML file that holds its pictures, runs no script and loads nothing."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import jinja2

from twinprint.errors import TwinprintError
from twinprint.output_file import NewFile
from twinprint.workers import Pool

MOST_PICTURES = 3000
"""About 100 MB, which a browser still opens. Later files are listed without."""
_HEAD = re.compile(
    r"<!doctype html>\n<html lang=\"en\">\n<head>\n(<meta [^>]*>\n)*"
    r"<meta [^>]*default-src 'none'[^>]*>\n<title>[^<]* · twinprint</title>\n"
)


@dataclass(frozen=True)
class Card:
    """One file."""

    name: str
    badge: str
    tone: Literal["keep", "spare", "note"]
    lines: Sequence[str]
    picture: tuple[Any, ...] | None = None
    """A function from `previews`, then its arguments."""


@dataclass(frozen=True)
class Section:
    heading: str
    aside: str
    cards: Sequence[Card]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    figures: Sequence[tuple[str, str]]
    """Each a number, and what it counts."""
    sections: Sequence[Section]
    lists: dict[str, Sequence[str]]
    """Lines that are folded away, by heading."""


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("twinprint.reports"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)


def write_page(page: Page, out: NewFile, pool: Pool, advance: Callable[[], None]) -> None:
    """Streamed, and readable by its owner alone. `advance` is called for each picture."""
    wanted = [card.picture for section in page.sections for card in section.cards if card.picture]
    work: Iterator[tuple[None, Any]] = ((None, pool.submit(*c)) for c in wanted[:MOST_PICTURES])
    with closing(pool.in_order(work)) as pictures, out.writing() as file:

        def next_picture() -> tuple[str | None, str | None]:
            """Its base64, or else why there is none."""
            for _, future in pictures:
                advance()
                try:
                    return base64.b64encode(future.result()).decode(), None
                except TwinprintError as error:
                    return None, str(error)
            return None, f"Only the first {MOST_PICTURES:,} pictures are shown."

        for text in template("page.html").generate(page=page, next_picture=next_picture):
            file.write(text.encode(errors="backslashreplace"))


def is_page(path: Path) -> bool:
    """Whether the file begins as only our templates begin one."""
    with path.open("rb") as file:
        return bool(_HEAD.match(file.read(1024).decode(errors="replace")))
