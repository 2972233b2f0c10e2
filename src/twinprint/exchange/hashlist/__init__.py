"""Hash lists: PDQ, vPDQ, SHA-256 and MD5 as text, CSV or JSON. docs/hashes.md gives the forms."""

from twinprint.exchange.hashlist.json_forms import parse_hash
from twinprint.exchange.hashlist.reading import read_hash_list
from twinprint.exchange.hashlist.writing import header_lines, list_lines
from twinprint.store.records import ListedHash

__all__ = ["ListedHash", "header_lines", "list_lines", "parse_hash", "read_hash_list"]
