"""The lines that Meta's tools print: `threatexchange`, and the PDQ hasher with `--details`."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress

from twinprint.exchange.hashlist.cells import Cells
from twinprint.exchange.hashlist.types import spelt

FREE_TEXT = "raw_text", "pdq_ocr"
"""These signals may run over several lines."""

_UNUSED = *FREE_TEXT, "url", "url_md5", "trend_query", "tlsh_text", "tmk", "photodna", "sha1"
_CATEGORIES = "POSITIVE_CLASS|NEGATIVE_CLASS|INVESTIGATION_SEED|DISPUTED"
_CATEGORY = re.compile(rf"['\"] (?:{_CATEGORIES})(?: |$)")
_OPINION = re.compile(
    r"""(?: (?P<collab>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"))?"""
    rf" (?P<category>{_CATEGORIES})(?: (?P<tags>.*))?$"
)
_TYPED = re.compile(r"""([\w-]+)(?:\s*[,;]\s*|\s+)(?=\[|"?(?:0x)?[0-9a-f]{32})""", re.IGNORECASE)
_SIGNAL = re.compile(r"(?:(?P<type>\w+) )?(?P<hash>[0-9a-fA-F]{32,}|\[[^]]*\])")


def split_type(line: str) -> tuple[str, str]:
    """The type that stands before a hash, if any, and the rest of the line."""
    found = _TYPED.match(line)
    return (found[1], line[found.end() :]) if found and spelt(found[1]) else ("", line)


def parse_line(line: str) -> Cells | None:
    """None if it is in none of their forms."""
    if line.startswith("hash="):
        fields, _, name = line.partition(",filename=")
        values = dict(field.partition("=")[::2] for field in fields.split(","))
        return Cells(values["hash"], values.get("quality", ""), name, type="pdq")
    first, space, _ = line.partition(" ")
    if not space:
        return None
    if first in _UNUSED:
        return Cells(type=first)
    if (signal := _SIGNAL.match(line)) and (opinion := _OPINION.match(line, signal.end())):
        collab, category, tags = opinion.groups("")
        with suppress(ValueError, SyntaxError):
            collab = ast.literal_eval(collab) if "\\" in collab else collab[1:-1]
        cells = Cells(signal["hash"], type=signal["type"] or "")
        return with_opinion(cells, collab, category, tags.split(","))
    if re.fullmatch("[a-z][a-z0-9_]*", first) and spelt(first) is None and _CATEGORY.search(line):
        return Cells(type=first)  # An extension's.
    return None


def with_opinion(cells: Cells, collab: str, category: str, tags: Iterable[str]) -> Cells:
    """A partner's "this is harmless" must not become an entry that accuses."""
    if category == "NEGATIVE_CLASS":
        cells.type = category
    # Their tags are a set, which is printed in another order each time.
    cells.label = ", ".join(filter(None, (collab, category, *sorted(tags))))
    return cells
