"""Finding listed digests, which match exact bytes."""

from collections.abc import Iterator

from twinprint.methods import LIST_METHOD
from twinprint.records import Finding, Match
from twinprint.store import Fingerprint, Original, Store

_EQUAL = Finding(
    score=1.0, raw=0.0, relation="same", decided_by="comparison", evidence={"equal_bytes": 1.0}
)


def listed_as(store: Store, method: str, digest: str) -> Iterator[Match]:
    """The entries that hold this SHA-256 or MD5, or a SHA-256 that was taken for a PDQ hash."""
    from twinprint.methods.pdq.hashes import VERSION, still_fingerprint

    data = bytes.fromhex(digest)
    forms = [Fingerprint(method, 1, data)]
    if method == "sha256":
        forms.append(Fingerprint(LIST_METHOD, VERSION, still_fingerprint(data)))
    for form in forms:
        yield from (equal_to(each, method) for each in store.with_fingerprint(form.id or 0))


def equal_to(original: Original, method: str) -> Match:
    return Match(
        **vars(_EQUAL), method=method, original=original.name, label=original.label,
        collection=original.collection,
    )  # fmt: skip
