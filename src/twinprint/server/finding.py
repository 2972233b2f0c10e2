"""The three kinds of query: media, a hash and a sealed file."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import IO, Any

from twinprint.catalogue import Catalogue, Result
from twinprint.catalogue.sources import Item, item_of, named_item, outcome
from twinprint.catalogue.unpacking import chosen
from twinprint.errors import TwinprintError
from twinprint.media import Progress
from twinprint.methods import LIST_METHOD
from twinprint.records import Channel
from twinprint.server import members, tasks
from twinprint.server.look_back import LookBack
from twinprint.server.review import Review
from twinprint.server.state import Record
from twinprint.server.tidying import tidying
from twinprint.server.webhooks import Webhooks
from twinprint.store.actors import actor


class Finder:
    def __init__(
        self,
        catalogue: Catalogue,
        review: Review,
        webhooks: Webhooks,
        look_back: LookBack,
        recipients: tuple[bytes, ...],
    ) -> None:
        self._catalogue, self._review, self._recipients = catalogue, review, recipients
        self._webhooks, self._look_back = webhooks, look_back

    @property
    def only_answers(self) -> bool:
        """Whether a query leads to nothing else, so that `begin` and `answer` are all it takes."""
        return not (self._webhooks.are_set or self._look_back.is_on)

    def media(
        self, file: IO[bytes], progress: Progress, *, name: str, review: bool, **question: Any
    ) -> Record:
        remember = partial(self._look_back.keep, question.get("collections", []), progress)
        if members.is_container(file, name):
            if self._look_back.is_on:
                inside = self._catalogue.unpacker.members(named_item(name, file))
                for member in members.counted(inside, progress):
                    remember(f"{name}#{member.member}", member)
            return self._told(self._container(file, progress, name, review, question))
        item = item_of(file)  # A large one's copy on disk lasts as long as this.
        remember(name, item)
        answer = self.answer(name, self.begin(item, progress, **question).result)
        if review and _needs_attention(answer):
            answer["review"] = self._review.flag(answer, file)
        return self._told(answer)

    def _container(
        self, file: IO[bytes], progress: Progress, name: str, review: bool, question: Record
    ) -> Record:
        """Each member that matches is flagged as an upload of its own, since it is judged alone."""
        catalogue = self._catalogue
        found = catalogue.find_each(
            [(name, file)], progress=lambda *_: progress(0, None), **question
        )
        results = list(members.counted(found, progress))
        answer = tasks.answer_of(catalogue.store, Result.of_container(results))
        matched = {
            each["member"]: each for each in answer["members"] if review and _needs_attention(each)
        }
        for member in chosen(catalogue.unpacker.members(named_item(name, file)), matched):
            with members.content_of(member) as content:
                flag = self._review.flag(matched[member.member], content)
            matched[member.member]["review"] = flag
            if member.member == answer["member"]:
                answer["review"] = flag
        return answer

    def begin(
        self,
        item: Item,
        progress: Progress,
        *,
        method: str | None,
        threshold: float | None,
        channel: Channel | None = None,
        collections: Sequence[str] = (),
    ) -> Future[Record]:
        """Leave the whole of a query to a worker. This waits for nothing."""
        pool, question = self._catalogue.pool, (method, threshold, collections, channel)
        return pool.submit(tasks.find, self._catalogue.handle, item, *question, progress=progress)

    def answer(self, name: str, search: Callable[[], Record]) -> Record:
        """What `search` gives, or the file's error in the same shape."""
        found = outcome(search)
        if isinstance(found, TwinprintError):
            return tasks.answer_of(self._catalogue.store, Result(name, error=found))
        return found | {"query": name}

    def hash(
        self, text: str, type_: str | None, threshold: float | None, collections: list[str]
    ) -> Record:
        pool, handle = self._catalogue.pool, self._catalogue.handle
        hashes = pool.call(tasks.parsed_hashes, text, type_)
        self._look_back.keep(collections, None, "hash", hashes)
        answer = pool.call(tasks.find_hashes, handle, hashes, threshold, collections)
        kind = ("video" if "[" in text else "image") if LIST_METHOD in hashes else None
        return self._told(answer | {"query": "hash", "kind": kind})

    def sealed(self, file: IO[bytes], progress: Progress, *, name: str, **question: Any) -> Record:
        def search() -> Record:
            from twinprint.private import PublicKey

            keys = [PublicKey.from_bytes(key) for key in self._recipients] or None
            found = self._catalogue.find_sealed(
                file, recipients=keys, progress=progress, **question
            )
            return tasks.answer_of(self._catalogue.store, found)

        return self._told(self.answer(name, search))

    def _told(self, answer: Record) -> Record:
        if _needs_attention(answer):
            with tidying():  # On a full disk, the sender still gets the answer.
                self._webhooks.tell("match", answer | {"sender": actor()})
        return answer


def _needs_attention(answer: Record) -> bool:
    return any(not match["allowed"] for match in answer["matches"])
