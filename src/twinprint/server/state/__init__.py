"""What the server keeps beside the catalogue: tokens, logins, jobs, verdicts and uploads."""

from twinprint.server.state.base import Record, State
from twinprint.server.state.folder import FolderState
from twinprint.server.state.leases import Leases
from twinprint.store import Store

__all__ = ["Leases", "Record", "State", "open_state"]


def open_state(store: Store) -> State:
    """The state that every server of this store shares. It is created if need be."""
    if store.is_local:
        return FolderState(store.folder / "server")
    from twinprint.server.state.postgres import PostgresState
    from twinprint.store.postgres import PostgresStore

    assert isinstance(store, PostgresStore)
    return PostgresState(store)
