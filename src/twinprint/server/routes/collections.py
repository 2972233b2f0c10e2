import io
import json
from typing import Annotated, Literal

from fastapi import APIRouter, Path
from pydantic import Field
from starlette.responses import Response

from twinprint.catalogue.transfer import Import
from twinprint.server import schemas
from twinprint.server.refusals import NotFound
from twinprint.server.responses import Json
from twinprint.server.routes.common import AS_JOB, MULTIPART, Context, Here, Order, done
from twinprint.server.routes.originals import Text
from twinprint.server.state import Record
from twinprint.store import Collection
from twinprint.store.records import Allow

router = APIRouter(tags=["Collections"])

Name = Annotated[str, Path(max_length=100)]
HashType = Literal["pdq", "vpdq", "sha256", "md5"]


class Settings(schemas.Shape):
    """What is left out stays as it is."""

    enabled: bool = True
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    """The lowest score reported for its originals. Null: each method's own."""
    allow: Allow | None = None
    """Make it an allow-list, which marks or silences matches."""


class Hash(schemas.Shape):
    hash: str | list[str]
    """Hex digits, or a vPDQ list of "hex,quality,seconds"."""
    type: HashType | None = None
    name: Text | None = None
    label: Text | None = None
    quality: int | None = None


class Hashes(schemas.Shape):
    hashes: Annotated[list[Hash], Field(min_length=1)]


class HashList(Order):
    sync: bool = False
    """Also retract what the list lacks."""
    dry_run: bool = False
    force: bool = False
    """Sync even if the list looks cut off."""
    type: HashType | None = None
    """Of the hashes whose type the list does not state."""
    label: Text | None = None
    """For the entries that come without one."""


@router.get("/v1/collections", response_model=schemas.Collections)
def list_collections(here: Here) -> Response:
    """Those that the token may use."""
    held = (
        each for each in here.services.catalogue.collections() if here.caller.may_use(each.name)
    )
    return Json({"collections": [_described(here, each) for each in held]})


@router.get("/v1/collections/{collection}", response_model=schemas.Collection)
def get_collection(here: Here, collection: Name) -> Response:
    """One collection."""
    return Json(_described(here, _require(here, collection)))


@router.put("/v1/collections/{collection}", response_model=schemas.Collection)
def set_collection(here: Here, collection: Name, settings: Settings) -> Response:
    """Create a collection, or change how it is searched."""
    given = settings.model_dump(exclude_unset=True)
    return Json(_described(here, here.services.catalogue.configure(collection, **given)))


@router.delete("/v1/collections/{collection}", status_code=204)
def remove_collection(here: Here, collection: Name) -> Response:
    """Forget a collection and all its originals."""
    here.services.originals.remove_collection(_require(here, collection).name)
    return done()


@router.post("/v1/collections/{collection}/hashes", response_model=schemas.Imported)
async def add_hashes(here: Here, collection: Name, body: Hashes) -> Response:
    """Add all of these hashes or none. The collection is created if need be."""
    file = io.BytesIO(json.dumps(body.model_dump()["hashes"], indent=0).encode())
    order = {"action": "import", "options": vars(Import(collection=collection))}
    return Json(await here.work(here.services.perform, order, file, here.deadline("send fewer")))


@router.post(
    "/v1/collections/{collection}/import", response_model=schemas.Imported, responses=AS_JOB
)
async def import_list(
    here: Here, collection: Name, form: Annotated[HashList, MULTIPART]
) -> Response:
    """Import or sync a hash list, as `twinprint import` does."""
    order = Import(collection=collection, **form.model_dump(exclude={"file", "job"}))
    return await here.carry_out("import", form, **vars(order))


def _require(here: Context, name: str) -> Collection:
    for each in here.services.catalogue.collections():
        if each.name == name:
            return each
    raise NotFound("The catalogue has no such collection.")


def _described(here: Context, collection: Collection) -> Record:
    return vars(collection) | {"originals": here.services.catalogue.store.count(collection.name)}
