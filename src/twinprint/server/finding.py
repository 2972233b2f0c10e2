"""The three kinds of query: media, a hash and a sealed file."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import IO, Any

from twinprint.catalogue import Catalogue, Result
from twinprint.catalogue.sources import Item, item_of, named_item, outcome
from twinprint.catalogue.unpacking import chosen
from twinprint.errors import TwinprintError
from twinprint.media import Progress
from twinprint.records import Channel
from twinprint.server import members, tasks
from twinprint.server.review import Review
from twinprint.server.state import Record


class Finder:
    def __init__(self, catalogue: Catalogue, review: Review, recipients: tuple[bytes, ...]) -> None:
        self._catalogue, self._review, self._recipients = catalogue, review, recipients

    def media(
        self, file: IO[bytes], progress: Progress, *, name: str, review: bool, **question: Any
    ) -> Record:
        if members.is_container(file, name):
            return self._container(file, progress, name, review, question)
        item = item_of(file)  # A large one's copy on disk lasts as long as this.
        answer = self.answer(name, self.begin(item, progress, **question).result)
        if review and answer["matches"]:
            answer["review"] = self._review.flag(answer, file)
        return answer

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
        matched = {each["member"]: each for each in answer["members"] if review and each["matches"]}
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
    ) -> Future[Record]:
        """Leave the whole of a query to a worker. This waits for nothing."""
        return self._catalogue.pool.submit(
            tasks.find, self._catalogue.handle, item, method, threshold, channel, progress=progress
        )

    def answer(self, name: str, search: Callable[[], Record]) -> Record:
        """What `search` gives, or the file's error in the same shape."""
        found = outcome(search)
        if isinstance(found, TwinprintError):
            return tasks.answer_of(self._catalogue.store, Result(name, error=found))
        return found | {"query": name}

    def hash(self, text: str, threshold: float | None) -> Record:
        fingerprint = self._catalogue.pool.call(tasks.hash_fingerprint, text)
        result = self._catalogue.find_fingerprint(fingerprint, method="pdq", threshold=threshold)
        result = replace(result, query="hash", kind="video" if "[" in text else "image")
        return tasks.answer_of(self._catalogue.store, result)

    def sealed(self, file: IO[bytes], progress: Progress, *, name: str, **question: Any) -> Record:
        def search() -> Record:
            kind, fingerprint = self._catalogue.pool.call(
                tasks.sealed_fingerprint, item_of(file), self._recipients, progress=progress
            )
            found = self._catalogue.find_fingerprint(fingerprint, **question)
            return tasks.answer_of(self._catalogue.store, replace(found, kind=kind))

        return self.answer(name, search)
