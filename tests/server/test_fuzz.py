"""Odd values in every field of every route get an answer or a refusal, never a server error."""

import json
import random
from urllib.parse import quote

from tests import samples
from tests.fuzzing import ODD_TEXT, ODD_VALUES, SCALE
from tests.server.site import at

HASH = "5a" * 32
VIEWS = {
    "picture": {"side": 99, "page": 1, "time": 0},
    "frames": {"start": 0, "end": 1, "count": 2},
}
ORDER = {"threshold": 0.5, "job": "false"}
QUERIES = {
    "/v1/originals": {"search": "a", "after": "YQ", "limit": 5, "collection": "a", "since": 0},
    "/v1/audit": {"after": 0, "limit": 5},
    "/v1/look-back": {"after": 0, "limit": 5},
    "/v1/review": {"status": "waiting", "after": 0, "limit": 5},
    "/v1/groups": {"status": "waiting", "after": 0, "limit": 5},
    "/login": {"token": "x"},
    **{f"{at('a')}/{view}": fields for view, fields in VIEWS.items()},
}
FORMS = {
    "/v1/find": {"method": "pdq", "review": "true"} | ORDER,
    "/v1/find/sealed": {"method": "keyframe-lcs"} | ORDER,
    "/v1/originals": {
        "name": "b",
        "label": "c",
        "method": "pdq",
        "replace": "true",
        "collection": "c",
    },
    "/v1/collections/c/import": {"sync": "true", "type": "pdq", "label": "c"},
    **{f"/v1/preview/{view}": fields for view, fields in VIEWS.items()},
}
BODIES = {
    ("POST", "/v1/find/hash"): {"hash": [f"{HASH},100,0"], "threshold": 0.5},
    ("POST", "/v1/tokens"): {"name": "a", "rights": "read", "collections": ["c"]},
    ("PUT", "/v1/collections/c"): {"enabled": True, "threshold": 0.5, "allow": None},
    ("POST", "/v1/collections/c/hashes"): {"hashes": [{"hash": HASH}]},
    ("POST", "/v1/tables"): {"collections": ["c"]},
    ("PATCH", at("a")): {"label": "a"},
    ("PUT", "/v1/review/a/matches/a"): {"verdict": "copy"},
}
PATHS = (
    "/v1/originals/{}",
    "/v1/jobs/{}",
    "/v1/tables/{}",
    "/v1/collections/{}",
    "/v1/review/{}/file",
    at("a") + "/not-copies/{}",
)


def test_no_request_is_a_server_error(site):
    rng, picture, answers = random.Random(1), samples.jpeg(1), []
    site.register("a", picture, method="pdq")

    def odd(fields, values):
        return fields | {rng.choice(list(fields)): rng.choice(values)}

    def raw(value):
        return str(value).encode(errors="surrogateescape")

    for _ in range(6 * SCALE):
        for path, fields in QUERIES.items():
            query = "&".join(f"{k}={quote(raw(v))}" for k, v in odd(fields, ODD_TEXT).items())
            answers.append(site.get(f"{path}?{query}"))
        for path, fields in FORMS.items():
            form = {key: raw(value) for key, value in odd(fields, ODD_TEXT).items()}
            answers.append(site.upload(path, picture, **form))
        for (method, path), fields in BODIES.items():
            body, kind = json.dumps(odd(fields, ODD_VALUES)), {"Content-Type": "application/json"}
            answers.append(site.request(method, path, content=body, headers=kind))
        answers += [site.get(path.format(quote(raw(rng.choice(ODD_TEXT))))) for path in PATHS]
    assert [str(each.url)[:200] for each in answers if each.status_code >= 500] == []
    assert {200, 404, 422} <= {each.status_code for each in answers}
    assert not site.catalogue.check()
