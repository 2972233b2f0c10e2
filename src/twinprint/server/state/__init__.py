"""What the server keeps beside the catalogue: tokens, logins, jobs, verdicts and uploads."""

from contextlib import closing

from twinprint.errors import CatalogueError
from twinprint.server.state.audit import faults_of
from twinprint.server.state.base import DamagedRecord, Record, State
from twinprint.server.state.folder import FILE_NAME, FolderState
from twinprint.server.state.leases import Leases
from twinprint.store import Store

__all__ = ["DamagedRecord", "Leases", "Record", "State", "check_state", "open_state"]

_FOLDER = "server"


def open_state(store: Store) -> State:
    """The state that every server of this store shares. It is created if need be."""
    if store.is_local:
        return FolderState(store.folder / _FOLDER)
    from twinprint.server.state.postgres import PostgresState

    return PostgresState(store)


def check_state(store: Store) -> list[str]:
    """A sentence for each fault. It creates nothing, and needs none of the server's libraries."""
    try:
        if store.is_local:
            path = store.folder / _FOLDER / FILE_NAME
            if not (path.exists() and path.stat().st_size):
                was_used = any(path.parent.glob("files/*"))
                return [_damaged(f"{FILE_NAME} is missing or empty")] * was_used
        else:
            from twinprint.server.state.postgres import PostgresState

            if not PostgresState.exists(store):
                return []
        with closing(open_state(store)) as state:
            return [_damaged(fault) for fault in faults_of(state)]
    except CatalogueError as error:
        return [str(error)]


def _damaged(fault: str) -> str:
    return f"The server's state is damaged: {fault}."
