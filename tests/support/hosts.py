"""A host, in this process or as a command, and its server-sent events."""

import json
import re
import subprocess
from contextlib import closing, contextmanager

import httpx2

from omnia.llm import Models
from omnia.server.host.app import application
from omnia.server.host.folder import Folder
from omnia.server.host.hosting import Host
from tests.conftest import OMNIA
from tests.server.test_http import listening

TOKEN = "sesame"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def client(url):
    return httpx2.Client(base_url=f"{url}/v1", headers=bearer(TOKEN), trust_env=False, timeout=60)


@contextmanager
def hosted(source, folder, model=None, token=TOKEN, **limits):
    """A client with the host's token."""
    limits = {"seat_requests": 1000, "seat_calls": 1000, "max_open": 2, **limits}
    with (
        closing(Host(str(source), Folder(folder).make(), token, Models(model), **limits)) as host,
        listening(application(host, token=token)) as port,
        client(f"http://127.0.0.1:{port}") as http,
    ):
        try:
            yield http
        finally:
            host.stop()


@contextmanager
def running(source, folder, *options):
    """The process of `omnia host`, and its URL."""
    command = [*OMNIA, "host", source, "--saves", folder, "--token", TOKEN, "--port", "0", *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def seats(http, id_, *players):
    """The headers of each."""
    tokens = http.put(f"/saves/{id_}", json={"players": players}).json()["seats"]
    return [bearer(tokens[each]) for each in players]


@contextmanager
def following(http, id_, seat, bookmark=None):
    """Each event as a dict of its fields, with its data's."""

    def events(lines):
        fields = {}
        for line in lines:
            if line and not line.startswith(":"):
                name, _, value = line.partition(": ")
                fields |= json.loads(value) if name == "data" else {name: value}
            elif fields:
                yield fields
                fields = {}

    headers = seat | ({"Last-Event-ID": bookmark} if bookmark else {})
    with http.stream("GET", f"/saves/{id_}/events", headers=headers) as response:
        assert response.status_code == 200
        yield events(response.iter_lines())
