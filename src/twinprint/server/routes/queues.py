"""What the routes of the two queues take."""

from typing import Annotated

from pydantic import Field
from starlette.responses import Response

from twinprint.records import Kind
from twinprint.server import schemas
from twinprint.server.listing import Filter, Outcome
from twinprint.server.queues import Queue
from twinprint.server.responses import Json
from twinprint.server.routes.common import paged
from twinprint.server.verdicts import Ruling, Status, Verdict

Score = Annotated[float, Field(ge=0, le=1)]
Time = Annotated[float, Field(allow_inf_nan=False)]


class Judgement(schemas.Shape):
    verdict: Verdict | None
    """Null withdraws it. "not-copy" is stored in the catalogue, and every search honours it."""
    seen: Time | None = None
    """The `judged.at` that you saw, or null for no verdict. If another stands now, it is a 409."""

    def ruling(self, name: str | None = None) -> Ruling:
        return Ruling(self.verdict, self.seen if "seen" in self.model_fields_set else ..., name)


class Narrowing(schemas.Shape):
    search: str = Field("", max_length=1000)
    """Text in the name of the upload, or in the name or label of an original."""
    kind: Kind | None = None
    collection: str | None = None
    min_score: Score = 0
    max_score: Score = 1
    outcome: Outcome | None = None

    def filter(self) -> Filter:
        return Filter(**self.model_dump(include=set(Narrowing.model_fields)))


class Choice(Narrowing):
    status: Status = "waiting"


class Paging(schemas.Shape, extra="ignore"):
    after: str = Field("", pattern=r"^([0-9]{0,19}|-?[0-9]{1,30}_[0-9a-f]+)$")
    """The previous page's `next`."""
    limit: int = Field(100, ge=1, le=1000)
    """The most items on a page."""


class Page(Choice, Paging, extra="ignore"):
    def of(self, queue: Queue, name: str) -> Response:
        found, total = queue.page(self.status, self.after, self.limit + 1, self.filter())
        return paged(name, found, self.limit, total)


class Judgements(Narrowing):
    ids: list[Annotated[str, Field(pattern="^[0-9a-f]+$")]] = Field(max_length=1000)
    verdict: Verdict | None
    seen: Time | None = None
    """Only pairs with no verdict are judged. To undo, send null with the answer's `at` here."""

    def give(self, queue: Queue) -> Response:
        ruling = Ruling(self.verdict, self.seen)
        return Json({"judged": queue.judge_many(self.ids, self.filter(), ruling), "at": ruling.at})


def ids_of(queue: Queue, choice: Choice) -> Response:
    return Json({"ids": [line.id for line in queue.lines(choice.status, choice.filter())]})
