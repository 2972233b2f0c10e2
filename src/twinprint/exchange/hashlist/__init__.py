"""Hash lists: PDQ and vPDQ hashes as text, CSV or JSON. docs/hashes.md gives the forms."""

from twinprint.exchange.hashlist.entries import ListedHash
from twinprint.exchange.hashlist.json_forms import parse_hash
from twinprint.exchange.hashlist.reading import read_hash_list
from twinprint.exchange.hashlist.writing import header_lines, list_lines

__all__ = ["ListedHash", "header_lines", "list_lines", "parse_hash", "read_hash_list"]
