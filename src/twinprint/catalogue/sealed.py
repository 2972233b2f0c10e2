"""A catalogue's part in private matching: publishing tables, and searching for sealed files."""

import time
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from twinprint.catalogue import searching
from twinprint.catalogue.distant import fetched
from twinprint.catalogue.handle import Handle
from twinprint.catalogue.results import Result
from twinprint.catalogue.scope import NOTHING_TO_LIST, Scope
from twinprint.catalogue.sources import Item
from twinprint.errors import CatalogueError, FormatError, UsageError
from twinprint.media import Progress
from twinprint.methods import LIST_METHOD
from twinprint.methods.pdq.hashes import Hashes, Row
from twinprint.methods.pdq.hashing import HASH_BYTES
from twinprint.private import PublicKey, Table, WrongTable, framing, hash_sealed
from twinprint.private.hidden.blinding import blind
from twinprint.private.hidden.message import Message
from twinprint.private.hidden.probes import keys_of
from twinprint.private.server import Opening, open_vouchers, require_open_method
from twinprint.private.streams import open_source
from twinprint.records import Match
from twinprint.store import Original, Publication, Store
from twinprint.store.base import damage_report
from twinprint.workers import report

_REPORT_EVERY = 1000
_OUTDATED = "Hashes have been added since the table was made, and it does not list them."


def publish(
    store: Store,
    collections: list[str],
    fingerprints: Iterable[tuple[Original, bytes]],
    jobs: int,
    progress: Progress | None,
) -> tuple[Publication, Table]:
    """`progress` is told the originals read, with no total, and then the keys done out of all."""
    serial = store.revision(LIST_METHOD).last_serial
    hashes, counts = bytearray(), Counter[bool]()
    for original, fingerprint in fingerprints:
        try:
            found = Hashes.from_bytes(fingerprint)
        except FormatError:
            raise CatalogueError(damage_report(original.name, LIST_METHOD)) from None
        hashes += (usable := found.bits[found.usable].tobytes())
        counts[bool(usable)] += 1
        if progress and counts.total() % _REPORT_EVERY == 0:
            progress(counts.total(), None)
    if not hashes:
        raise UsageError(NOTHING_TO_LIST)
    left_out = max(0, sum(map(store.count, collections)) - counts[True])
    keys = keys_of(np.frombuffer(hashes, np.uint8).reshape(-1, HASH_BYTES))
    table, secret = blind(keys, jobs=jobs, progress=progress)
    made = Publication(table.identifier, time.time(), collections, counts[True], left_out, serial)
    store.publish(made, secret, table.data)
    return made, table


def find(
    handle: Handle,
    item: Item,
    recipients: Collection[PublicKey] | None,
    method: str,
    threshold: float | None,
    collections: list[str],
) -> Result:
    """The worker's part."""
    require_open_method(method)
    if item.error:
        raise item.error
    with fetched(item.source) as source, open_source(source) as file:
        if framing.version_of(file) == framing.HIDDEN:
            return _find_hidden(handle, Message(file), recipients, threshold, collections)
        sealed = hash_sealed(file, recipients=recipients, progress=report)
    question = searching.fingerprint_question(handle.store, method, threshold, collections)
    found = searching.find_fingerprint(handle, question, sealed.fingerprint)
    return replace(found, kind=sealed.kind)


def _find_hidden(
    handle: Handle,
    message: Message,
    recipients: Collection[PublicKey] | None,
    threshold: float | None,
    asked: list[str],
) -> Result:
    """Nothing in the result tells a voucher that opened in vain from one that stayed shut."""
    store, identifier = handle.store, message.header.table
    message.frame.verify_checksum()
    table = next((each for each in store.publications() if each.identifier == identifier), None)
    if not table or not (secret := store.secret_of(identifier)):
        raise WrongTable(
            f"The file was sealed with the table {identifier}, which this catalogue never "
            "published or has retired; it must be sealed again with a current one."
        )
    searched, notes = _covered(store, table, asked)
    question = searching.fingerprint_question(store, LIST_METHOD, threshold, searched)

    def search(openings: list[Opening]) -> Result:
        if not openings:
            return Result("<sealed>")
        # Each frame is a page, so that an allow-list accounts for that frame alone.
        rows = (Row(each.hash, 100, each.picture) for each in openings)
        return searching.find_fingerprint(handle, question, Hashes.of("image", rows).to_bytes())

    openings = open_vouchers(message, secret, recipients)
    result = search(openings)
    upright = [each for each in openings if not each.mirrored]
    unmirrored = (result if upright == openings else search(upright)).matches
    scores = {(each.collection, each.original, each.score) for each in unmirrored}

    def described(match: Match) -> Match:
        mirrored = (match.collection, match.original, match.score) not in scores
        page = match.pages[1] if match.pages else 1
        # When a sealed frame falls is hidden, so there is no segment to give.
        segments = match.segments if message.header.kind == "image" else ()
        pages = (1, page) if page > 1 else None
        return replace(match, mirrored=mirrored, pages=pages, segments=segments)

    matches, warnings = tuple(map(described, result.matches)), (*result.warnings, *notes)
    return replace(result, kind=message.header.kind, matches=matches, warnings=warnings)


def _covered(store: Store, table: Publication, asked: list[str]) -> tuple[list[str], list[str]]:
    """The collections to search with this table, and warnings of what it cannot find."""
    scope = Scope.of(store, asked).searched
    wanted = [name for name, each in scope.items() if not each.allow]
    unlisted = [name for name in wanted if name not in table.collections]
    if unlisted == wanted:  # "No match" would pass for a search.
        raise WrongTable("The file's table lists none of the collections that are to be searched.")
    missed = (name for name in unlisted if store.originals(limit=1, collection=name))
    notes = [f"The table does not list the collection {name}." for name in missed]
    notes += [_OUTDATED] * (store.revision(LIST_METHOD).last_serial > table.serial)
    listed = [name for name in asked or wanted if name not in unlisted]
    return (listed if unlisted else asked), notes
