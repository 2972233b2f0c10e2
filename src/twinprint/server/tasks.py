"""Work that the server hands to its workers, to keep it off its own threads."""

from twinprint.catalogue.handle import Handle
from twinprint.catalogue.sources import Item
from twinprint.records import Kind
from twinprint.workers import report


def warm_up(handle: Handle, method: str) -> None:
    """Load the index before the first query needs it."""
    handle.index(method).current()


def hash_fingerprint(text: str) -> bytes:
    from twinprint.exchange.hashlist import parse_hash

    return parse_hash(text)


def sealed_fingerprint(item: Item, recipients: tuple[bytes, ...]) -> tuple[Kind, bytes]:
    from twinprint.private import PublicKey, hash_sealed

    if item.error:
        raise item.error
    keys = [PublicKey.from_bytes(key) for key in recipients] or None
    sealed = hash_sealed(item.source, recipients=keys, progress=report)
    return sealed.kind, sealed.fingerprint
