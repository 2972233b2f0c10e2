"""Work that the server hands to its workers, to keep it off its own threads."""

import io
from collections.abc import Sequence
from contextlib import suppress

from twinprint.catalogue import Result, searching, transfer
from twinprint.catalogue.distant import fetched
from twinprint.catalogue.handle import Handle
from twinprint.catalogue.indexes import open_index
from twinprint.catalogue.sources import Item, digest_of
from twinprint.errors import MediaError, UsageError
from twinprint.media import open_media
from twinprint.media.files import open_file
from twinprint.methods import DIGEST_SIZES, LIST_METHOD
from twinprint.records import Channel
from twinprint.server.originals import id_of
from twinprint.server.state import Record
from twinprint.server.tidying import tidying
from twinprint.store import Store, key_of
from twinprint.store.actors import acting_as
from twinprint.workers import alive, report


def warm_up(handle: Handle, method: str) -> None:
    """Load the index before the first query needs it."""
    open_index(handle, method).current()


def find(
    handle: Handle,
    item: Item,
    method: str | None,
    threshold: float | None,
    collections: Sequence[str],
    channel: Channel | None,
) -> Record:
    question = searching.question_for(handle.store, method, threshold, collections, channel)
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


def parsed_hashes(text: str, type_: str | None) -> Record:
    """In hex, by method. With no `type_`, 64 digits are both a PDQ hash and a SHA-256."""
    from twinprint.exchange.hashlist.json_forms import parse_one

    listed = parse_one(text, type_)
    hashes = {listed.method: (listed.fingerprint or b"").hex()}
    if not type_ and (listed.method, listed.kind) == (LIST_METHOD, "image"):
        hashes["sha256"] = text.strip()[-64:].lower()
    return hashes


def past_upload(handle: Handle, query: Item | Record, collections: list[str]) -> Record:
    """What looking back keeps of an upload or its hashes, with what that matches already."""
    hashes = _hashes_of(query) if isinstance(query, Item) else query
    upload = {"hashes": hashes, "collections": collections}
    [matches] = look_up(handle, [upload])
    return upload | {"seen": [match["original_id"] for match in matches]}


def _hashes_of(item: Item) -> Record:
    from twinprint.methods.pdq.sampling import LISTED, hash_media

    with fetched(item.source) as source:
        hashes = {method: digest_of(source, method) for method in DIGEST_SIZES}
        with suppress(MediaError), open_media(source, progress=report) as media:
            if (found := hash_media(media, LISTED)).usable.any():
                hashes[LIST_METHOD] = found.to_bytes().hex()
    return hashes


def look_up(handle: Handle, uploads: list[Record]) -> list[list[Record]]:
    """For each, the matches that no allow-list accounts for."""
    enabled = {each.name for each in handle.store.collections() if each.enabled}
    found = []
    for upload in uploads:
        alive()
        chosen, matches = sorted(enabled.intersection(upload["collections"])), []
        if chosen or not upload["collections"]:
            with suppress(UsageError):  # The catalogue has nothing that this hash could match.
                matches = find_hashes(handle, upload["hashes"], None, chosen)["matches"]
        found.append([match for match in matches if not match["allowed"]])
    return found


def state_of(store: Store) -> object:
    """It changes whenever what a hash matches may have."""
    revisions = [store.revision(method) for method in (LIST_METHOD, *DIGEST_SIZES)]
    return revisions, store.holdings(), store.last_event()


def import_list(handle: Handle, item: Item, options: Record, actor: str) -> Record:
    if item.error:
        raise item.error
    order = transfer.Import(**options)
    source = io.BytesIO(item.source) if isinstance(item.source, bytes) else item.source
    with acting_as(actor), open_file(source) as file:
        imported = transfer.import_list(handle.store, file, "The list", "video", order)
    if LIST_METHOD in imported.methods and not order.dry_run:
        with tidying():
            warm_up(handle, LIST_METHOD)
    names = imported.changes.named() if order.dry_run and imported.changes else None
    return imported.to_json() | {"names": names}


def find_hashes(
    handle: Handle, hashes: Record, threshold: float | None, collections: list[str]
) -> Record:
    data = {method: bytes.fromhex(digits) for method, digits in hashes.items()}
    digests = {method: data.pop(method) for method in DIGEST_SIZES if method in data}
    if digests and LIST_METHOD not in handle.store.holdings():
        data = {}
    method, fingerprint = next(iter((data or digests).items()))
    question = searching.fingerprint_question(handle.store, method, threshold, collections)
    result = searching.find_fingerprint(handle, question, fingerprint, digests)
    return answer_of(handle.store, result)
