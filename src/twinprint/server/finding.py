"""The three kinds of query: media, a hash and a sealed file."""

from dataclasses import replace
from typing import IO, Any

from twinprint.catalogue import Catalogue, Result
from twinprint.catalogue.sources import item_of, outcome
from twinprint.media import Progress
from twinprint.server import tasks
from twinprint.server.originals import id_of
from twinprint.server.review import Review
from twinprint.server.state import Record


class Finder:
    """Each answer is what `find --json` prints, with what a client needs to go on from there."""

    def __init__(self, catalogue: Catalogue, review: Review, recipients: tuple[bytes, ...]) -> None:
        self._catalogue, self._review, self._recipients = catalogue, review, recipients

    def media(
        self, file: IO[bytes], progress: Progress, *, name: str, review: bool, **question: Any
    ) -> Record:
        result = self._catalogue.find_result(
            file, progress=lambda _, *figures: progress(*figures), **question
        )
        answer = self._answer(replace(result, query=name))
        if review and answer["matches"]:
            answer["review"] = self._review.flag(answer, file)
        return answer

    def hash(self, text: str, threshold: float | None) -> Record:
        fingerprint = self._catalogue.pool.call(tasks.hash_fingerprint, text)
        result = self._catalogue.find_fingerprint(fingerprint, method="pdq", threshold=threshold)
        return self._answer(replace(result, query="hash", kind="video" if "[" in text else "image"))

    def sealed(self, file: IO[bytes], progress: Progress, *, name: str, **question: Any) -> Record:
        def search() -> Result:
            kind, fingerprint = self._catalogue.pool.call(
                tasks.sealed_fingerprint, item_of(file), self._recipients, progress=progress
            )
            found = self._catalogue.find_fingerprint(fingerprint, **question)
            return replace(found, query=name, kind=kind)

        result = outcome(search)
        return self._answer(result if isinstance(result, Result) else Result(name, error=result))

    def _answer(self, result: Result) -> Record:
        answer = result.to_json()
        for match in answer["matches"]:
            original = self._catalogue.store.original(match["original"])
            match["original_id"] = id_of(match["original"])
            match["original_digest"] = original and original.digest
            match["label"] = original and original.label
        facts = {"size": result.size, "duration": result.duration, "digest": result.digest}
        return answer | facts | {"review": None}
