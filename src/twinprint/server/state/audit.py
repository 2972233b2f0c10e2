"""`check`'s look at the server's state."""

import hashlib
from collections.abc import Iterator

from twinprint.server.state.base import State
from twinprint.server.state.layout import FLAG, ORIGINAL


def faults_of(state: State) -> Iterator[str]:
    """Each a clause. A server may be at work meanwhile."""
    yield from state.faults()
    for key in (*state.file_keys(ORIGINAL), *state.file_keys(FLAG)):
        digest = hashlib.sha256()
        for part in state.read_file(key):
            digest.update(part)
        if not key.endswith(digest.hexdigest()) and state.has_file(key):
            yield f"the file {key} is not what was uploaded"
