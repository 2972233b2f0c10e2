"""A real server on loopback, in this process, with a client that checks each answer's shape."""

import threading
from contextlib import contextmanager

import httpx

from tests.processes import PATIENCE, wait_for
from twinprint import Catalogue
from twinprint.server import running
from twinprint.server.originals import id_of
from twinprint.server.services import Services
from twinprint.server.settings import Limits, Settings

TOKEN = "the-operators-own-token"


class Client(httpx.Client):
    def __init__(self, url, token=TOKEN):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(
            base_url=url, headers=headers, timeout=PATIENCE, trust_env=False, verify=False
        )

    def upload(self, path, content, filename="upload.jpg", **fields):
        return self.post(path, files={"file": (filename, content)}, data=fields)

    def register(self, name, content, **fields):
        return ok(self.upload("/v1/originals", content, name=name, **fields), 201)

    def find(self, content, filename="upload.jpg", **fields):
        return ok(self.upload("/v1/find", content, filename, **fields))

    def found(self, content, **fields):
        return [match["original"] for match in self.find(content, **fields)["matches"]]

    def finish(self, accepted):
        assert accepted.status_code == 202, accepted.text

        def ended():
            job = ok(self.get(accepted.headers["Location"]))
            return job["finished"] and job

        return wait_for(ended)


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refused(response, status):
    return ok(response, status)["error"]


def at(name):
    return f"/v1/originals/{id_of(name)}"


class Site(Client):
    def __init__(self, services, port):
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(self.url)
        self.services, self.catalogue = services, services.catalogue
        self.folder = self.catalogue.store.folder

    def token(self, rights, name="test"):
        return ok(self.post("/v1/tokens", json={"name": name, "rights": rights}), 201)

    def as_(self, rights):
        return Client(self.url, rights and self.token(rights)["token"])

    def kept_files(self):
        return sorted(path.name.split("-")[0] for path in self.folder.glob("server/files/*"))


@contextmanager
def serving(folder, pool, *, token=TOKEN, methods=(), recipients=(), look_back_days=None, **limits):
    settings = Settings(
        token=token,
        methods=methods,
        recipients=recipients,
        look_back_days=look_back_days,
        limits=Limits(**limits),
    )
    services = Services(Catalogue(folder, pool=pool, jobs=1), settings)
    server, listener = running.new_server(services), running.listen("127.0.0.1", 0)
    site = Site(services, listener.getsockname()[1])
    thread = threading.Thread(target=server.run, args=([listener],))
    services.start()
    thread.start()
    try:
        yield site
    finally:
        site.close()
        server.should_exit = True
        thread.join()
        services.close()
