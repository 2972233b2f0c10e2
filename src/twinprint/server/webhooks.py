"""Telling other systems of matches and verdicts. Each address has a stored queue of its own."""

import json
import logging
import secrets
import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from twinprint.server import signed_posts
from twinprint.server.refusals import NotFound
from twinprint.server.state import Leases, Record, State
from twinprint.server.state.layout import MESSAGES
from twinprint.server.tidying import surviving
from twinprint.store import Store

Topic = Literal["match", "verdict", "look-back"]

_LONGEST_WAIT, _TRIED_FOR, _FAILURE_KEPT = 3600, 3 * 86400, 7 * 86400
_IN_TURN = 20
"""So many of the oldest messages are tried, so that one which is always refused holds up none."""

_log = logging.getLogger("twinprint.server")


class Webhooks:
    def __init__(self, store: Store, state: State, leases: Leases) -> None:
        self._store, self._state, self._leases = store, state, leases
        self._senders: dict[str, threading.Thread] = {}
        self._stopping = False
        self.are_set = any(state.each("webhooks"))
        """As of the last `dispatch`, or change on this server."""

    def add(self, url: str, topics: Sequence[Topic]) -> Record:
        signed_posts.require_address(url)
        hook: Record = {"id": secrets.token_hex(16), "url": url, "events": sorted(set(topics))}
        hook |= {"secret": signed_posts.new_secret(), "created": self._state.now(), "error": None}
        self._state.put("webhooks", hook["id"], hook | {"after": self._store.last_event()})
        self.are_set = True
        return hook | {"waiting": 0, "failed": 0}

    def described(self) -> list[Record]:
        return [
            {field: hook[field] for field in ("id", "url", "events", "created", "error")}
            | {status: self._state.count(_queue(hook), status) for status in ("waiting", "failed")}
            for hook in self._hooks()
        ]

    def remove(self, id_: str) -> None:
        """It stays as a tombstone until a sweep has emptied its queue."""
        if not any(hook["id"] == id_ for hook in self._hooks()):
            raise NotFound("There is no such webhook.")
        self._state.amend("webhooks", id_, status="removed", url="", secret="")

    def tell(self, topic: Topic, data: Record, id_: str | None = None) -> None:
        """Queue a message for each address that wants it."""
        for hook in self._hooks():
            self._queue_for(hook, topic, data, id_ or secrets.token_hex(16))

    def dispatch(self) -> None:
        """Start a thread for each address that has work, so that a slow one delays no other."""
        hooks = self._hooks()
        self.are_set = bool(hooks)
        self._senders = {id_: each for id_, each in self._senders.items() if each.is_alive()}
        for hook in hooks:
            is_behind = "verdict" in hook["events"] and hook["after"] != self._store.last_event()
            if hook["id"] not in self._senders and (is_behind or self._due(hook)):
                sender = threading.Thread(target=self._serve, args=(hook["id"],), daemon=True)
                self._senders[hook["id"]] = sender
                sender.start()

    def stop(self) -> None:
        """Call it after the last `dispatch`."""
        self._stopping = True
        for sender in self._senders.values():
            sender.join()

    def sweep(self) -> None:
        for hook in self._state.each("webhooks"):
            is_removed = hook.get("status") == "removed"
            for message in self._state.each(_queue(hook)):
                age = self._state.now() - message["created"]
                if is_removed or age > _TRIED_FOR + _FAILURE_KEPT:
                    self._state.delete(_queue(hook), message["id"])
            if is_removed:
                self._state.delete("webhooks", hook["id"])

    def _hooks(self) -> list[Record]:
        return [hook for hook in self._state.each("webhooks") if not hook.get("status")]

    def _queue_for(self, hook: Record, topic: Topic, data: Record, id_: str) -> None:
        if topic in hook["events"]:
            now = self._state.now()
            time = datetime.fromtimestamp(now, UTC).isoformat(timespec="seconds")
            body = json.dumps({"type": topic, "timestamp": time, "data": data})
            message = {"id": id_, "status": "waiting", "body": body, "created": now}
            self._state.put(_queue(hook), id_, message | {"due": now, "attempts": 0})

    def _due(self, hook: Record) -> Record | None:
        oldest = self._state.page(_queue(hook), status="waiting", limit=_IN_TURN)
        now = self._state.now()
        return next((message for _, message in oldest if message["due"] <= now), None)

    def _serve(self, id_: str) -> None:
        """Until an attempt fails. Of several servers, the one with the lease does it."""
        with surviving("Webhooks cannot be sent"):
            if not self._leases.take(lease := f"webhook-{id_}"):
                return
            try:
                while not self._stopping and self._step(self._state.get("webhooks", id_)):
                    pass
            finally:
                self._leases.release(lease)

    def _step(self, hook: Record | None) -> bool:
        if not hook or hook.get("status"):
            return False
        events = self._store.events(after=hook["after"], limit=100)
        for _, event in events:
            if event.action == "verdict":
                about = {"actor": event.actor, "collection": event.collection}
                self._queue_for(hook, "verdict", event.details | about, event.id)
        if events:
            self._state.amend("webhooks", hook["id"], after=events[-1][0])
        message = self._due(hook)
        return self._send(hook, message) if message else bool(events)

    def _send(self, hook: Record, message: Record) -> bool:
        id_, now = message["id"], self._state.now()
        error = signed_posts.post(hook["url"], hook["secret"], id_, message["body"].encode(), now)
        if error != hook["error"]:
            self._state.amend("webhooks", hook["id"], error=error)
        if not error:
            self._state.delete(_queue(hook), id_)
        elif now - message["created"] > _TRIED_FOR:
            _log.error("A message to the webhook %s was given up. %s", hook["id"], error)
            self._state.amend(_queue(hook), id_, status="failed")
        else:
            attempts = message["attempts"] + 1
            due = now + min(2 ** (attempts - 1), _LONGEST_WAIT)
            self._state.amend(_queue(hook), id_, attempts=attempts, due=due)
        return not error


def _queue(hook: Record) -> str:
    return MESSAGES + hook["id"]
