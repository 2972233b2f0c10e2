"""The worker's part of `hash`: from a file to its entry in a list."""

from twinprint.errors import MediaError
from twinprint.media import open_media
from twinprint.methods import get_method
from twinprint.methods.pdq.hashes import MIN_QUALITY
from twinprint.methods.pdq.sampling import LISTED, hash_media
from twinprint.store.records import ListedHash
from twinprint.workers import report


def hash_file(path: str, method_name: str, label: str | None) -> tuple[ListedHash, list[str]]:
    """The file's entry, and warnings. A PDQ hash is given whatever its quality."""
    method = get_method(method_name)
    notes = []
    with open_media(path, progress=report) as media:
        if media.kind not in method.kinds:
            raise MediaError(f"The method {method.name} does not take {media.kind}s.")
        if method.name == "pdq":
            hashes = hash_media(media, LISTED)
            fingerprint = hashes.to_bytes()
            if not hashes.usable.any():
                notes.append(
                    f"It has too little detail to match: its quality is under {MIN_QUALITY}."
                )
        else:
            fingerprint = method.fingerprint(media)
        entry = ListedHash(path, media.kind, fingerprint, label, method.name, method.version)
        return entry, media.warnings + notes
