"""Work that the server hands to its workers, to keep it off its own threads."""

from twinprint.catalogue import Result, searching
from twinprint.catalogue.handle import Handle
from twinprint.catalogue.indexes import open_index
from twinprint.catalogue.sources import Item
from twinprint.records import Channel, Kind
from twinprint.server.originals import id_of
from twinprint.server.state import Record
from twinprint.store import Store, key_of
from twinprint.workers import report


def warm_up(handle: Handle, method: str) -> None:
    """Load the index before the first query needs it."""
    open_index(handle, method).current()


def find(
    handle: Handle, item: Item, method: str | None, threshold: float | None, channel: Channel | None
) -> Record:
    question = searching.question_for(handle.store, method, threshold, channel=channel)
    return answer_of(handle.store, searching.find(handle, question, item))


def answer_of(store: Store, result: Result) -> Record:
    """What `find --json` prints, with what a client needs to go on from there."""
    answer = result.to_json()
    for match in answer["matches"]:
        original = store.original(key := key_of(match["collection"], match["original"]))
        match["original_id"] = id_of(key)
        match["original_digest"] = original and original.digest
    facts = {"size": result.size, "duration": result.duration, "digest": result.digest}
    members = [answer_of(store, member) for member in result.members]
    return answer | facts | {"review": None, "members": members}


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
