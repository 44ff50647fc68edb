"""`omnia serve`: the ops over HTTP, the gate before them, and the command."""

import http.client
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from unittest import mock

import pytest
import uvicorn
from starlette.testclient import TestClient

from omnia import OmniaError, World
from omnia.cli import main
from omnia.dispatch import OPS
from omnia.llm import Models
from omnia.server.api import application
from omnia.server.build_service import offer
from omnia.values import MOST_BYTES
from tests.conftest import OMNIA, holding, known_to_una
from tests.docs.test_examples import BLOCK, ROOT
from tests.support.contract import CASES, request_of, steps_of

LOCAL = "http://127.0.0.1:8765"
BEARER = {"Authorization": "Bearer sesame"}
NOW = {"goal": "now(T)"}


def app_of(world, model=None, holder=None, player=None, **access):
    return application(offer(world, Models(model), holder=holder, player=player), **access)


def client_of(world, model=None, **settings):
    return TestClient(app_of(world, model, **settings), base_url=LOCAL)


@contextmanager
def served(*arguments):
    """The application that `omnia serve` would run."""
    with main.commands["serve"].make_context("serve", list(map(str, arguments))) as context:
        with mock.patch("omnia.server.asgi_runner.run") as run:
            context.command.callback(**context.params)
        yield run.call_args.args[0]


def examples(page, language):
    """Each block of that language in a guide, with the text that follows it."""
    blocks = BLOCK.findall((ROOT / "docs/guides" / page).read_text("utf-8"))
    return [(code, printed) for _, written_in, code, printed in blocks if written_in == language]


@contextmanager
def listening(app):
    """The port of a real server, in a thread."""
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_config=None, ws="none"))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        while not server.started:
            assert thread.is_alive()
            time.sleep(0.005)
        yield server.servers[0].sockets[0].getsockname()[1]
    finally:
        server.should_exit = True
        thread.join()


def connected(port):
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30))


def post(connection, op, fields, headers=None):
    connection.request("POST", f"/v1/{op}", json.dumps(fields), headers or {})
    response = connection.getresponse()
    return response.status, json.loads(response.read())


@pytest.mark.parametrize("name", ["bad-input", "history"])
def test_a_reply_is_the_one_that_call_gives(name, tmp_path):
    (path,) = (path for path in CASES if path.stem == name)
    steps = steps_of(path)
    source = None if "op" in steps[0] else path.parent / steps.pop(0)["world"]
    direct, served = (World.open(source) if source else World.create(tmp_path / f"{n}.omnia") for n in range(2))
    statuses = {None: 200, "invalid": 400, "not-found": 404, "conflict": 409, "too-large": 413}
    with direct, served, client_of(served) as client:
        for request in (request_of(step) for step in steps if step.get("op") in OPS):
            expected = direct.call(request)
            response = client.post(f"/v1/{request.pop('op')}", content=json.dumps(request))
            assert response.json() == expected
            assert response.status_code == statuses[expected.get("error", {}).get("code")]


def test_every_op_has_a_route_and_is_described(world):
    client = client_of(world)
    described = client.get("/openapi.json").json()
    schemas = described["components"]["schemas"]
    for op, (model, _) in OPS.items():
        assert "there is no field 'x'" in client.post(f"/v1/{op}", json={"x": 1}).json()["error"]["message"]
        operation = described["paths"][f"/v1/{op}"]["post"]
        request = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
        assert schemas[request]["properties"].keys() == {f.alias or name for name, f in model.model_fields.items()}
        reply = operation["responses"]["200"]["content"]["application/json"]["schema"]["allOf"][1]["$ref"]
        assert schemas[reply.split("/")[-1]]["properties"]
    for kind, name in re.findall(r'"#/components/(\w+)/([^"]+)"', json.dumps(described)):
        assert name in described["components"][kind]
    assert schemas["Check"]["properties"]["claims"]["items"] == {"$ref": "#/components/schemas/Claim"}
    assert {"type": "null"} in schemas["Search"]["properties"]["limit"]["anyOf"]


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/v1/query", b'\xef\xbb\xbf{"goal": "now(T)", "op": "query", "tick": 3.0, "as_of": null}\r\n', 200, '"T":3'),
        ("/v1/canon", b"", 200, '"ok":true'),
        ("/v1/query", b'{"op": "undo", "version": 0}', 400, "op is another"),
        ("/v1/query", b"{goal}", 400, "not JSON"),
        ("/v1/query", b'{"goal": "\xff"}', 400, "not JSON"),
        ("/v1/query", b'{"goal": "now(T)", "tick": NaN}', 400, "not JSON"),
        ("/v1/query", b"[]", 400, "JSON object"),
        pytest.param("/v1/query", b"[" * 5000, 413, "nested too deeply", id="deep"),
        ("/v1/context?holder=una", b'{"tick": 0}', 400, "in the body"),
        ("/v1/who-holds", b"{}", 404, "Did you mean who_holds?"),
        ("/", b"{}", 404, "/openapi.json"),
        ("/v1/models", b"{}", 405, "takes GET"),
    ],
)
def test_bodies_and_paths(world, path, body, status, words):
    response = client_of(world).post(path, content=body)
    assert (response.status_code, response.json()["ok"]) == (status, status == 200)
    assert words in response.text


def test_a_file_that_cannot_be_used_is_503(world, monkeypatch):
    monkeypatch.setattr(world, "call", lambda request: OmniaError("storage", "the disk is full.").to_reply())
    assert client_of(world).post("/v1/query", json=NOW).status_code == 503


def test_a_fault_is_json_too(world, monkeypatch):
    monkeypatch.setattr(world, "call", lambda request: {}["corvin"])
    response = TestClient(app_of(world), base_url=LOCAL, raise_server_exceptions=False).post("/v1/query", json=NOW)
    assert (response.status_code, response.json()["error"]["code"], "corvin" in response.text) == (500, "fault", False)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        *(({"Host": host}, 200) for host in ("localhost", "LOCALHOST:1", "[::1]:8765", "game.test:80")),
        *(({"Host": host}, 403) for host in ("", "other.test", "localhost.other.test", "a@localhost", "192.0.2.1")),
        *(({"Origin": origin}, 200) for origin in (LOCAL, "https://game.test")),
        *(({"Origin": origin}, 403) for origin in ("null", "", "http://127.0.0.1:1", "https://game.test.other.test")),
        *(({"Authorization": given}, 401) for given in ("", "sesame", "Bearer sesam", "Basic sesame", b"Bearer \xe9")),
        ({"Authorization": "bearer sesame"}, 200),
    ],
)
def test_the_gate(world, headers, status):
    client = client_of(world, token="sesame", hosts=["game.test"], origins=["https://game.test/"])
    response = client.post("/v1/commit", json={"tick": 0, "records": [holding("new")]}, headers=BEARER | headers)
    assert response.status_code == status
    assert ("new" in known_to_una(world)) == (status == 200)


def test_the_address_that_was_reached_is_no_foreign_host(world):
    client = TestClient(app_of(world), base_url="http://192.0.2.7:8765")
    assert client.get("/v1/models").status_code == 200
    assert client.get("/v1/models", headers={"Host": "192.0.2.8:8765"}).status_code == 403


def test_every_route_needs_the_token(world):
    client = client_of(world, token="sesame")
    described = client.get("/openapi.json", headers=BEARER).json()
    assert described["security"] == [{"token": []}]
    for path, methods in {**described["paths"], "/openapi.json": ["get"], "/nowhere": ["get"]}.items():
        for method in methods:
            assert client.request(method, path).status_code == 401


def test_an_allowed_page_passes_its_preflight_and_may_read_a_refusal(world):
    client, page = client_of(world, token="sesame", origins=["https://game.test"]), {"Origin": "https://game.test"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization, content-type"}
    preflight, refused = client.options("/v1/query", headers=page | asking), client.post("/v1/query", headers=page)
    assert (preflight.status_code, refused.status_code) == (200, 401)
    assert {each.headers["Access-Control-Allow-Origin"] for each in (preflight, refused)} == {"https://game.test"}
    foreign = client.options("/v1/query", headers={"Origin": "https://other.test"} | asking)
    assert foreign.status_code == 403
    assert "Access-Control-Allow-Origin" not in foreign.headers


def test_a_body_past_the_limit_is_refused_before_it_has_come(world):
    with listening(app_of(world)) as port:
        with connected(port) as connection:
            connection.request("POST", "/v1/query", headers={"Content-Length": str(MOST_BYTES + 1)})
            assert connection.getresponse().status == 413
        with connected(port) as connection:
            connection.request("POST", "/v1/query", headers={"Transfer-Encoding": "chunked"})
            connection.send(b"%x\r\n" % (2 * MOST_BYTES) + b" " * (MOST_BYTES + 1))
            assert connection.getresponse().status == 413
        with connected(port) as connection:
            connection.request("POST", "/v1/query", iter([json.dumps(NOW).encode().ljust(MOST_BYTES)]))
            assert connection.getresponse().status == 200


def test_sixteen_clients_lose_nothing(world):
    def work(client):
        with connected(port) as connection:
            for n in range(5):
                id_ = f"c{client}x{n}"
                write = {"tick": 1, "attempt": id_, "records": [holding(id_, n, text=f"note {id_}")]}
                status, written = post(connection, "commit", write)
                assert (status, written["ids"]) == (200, [id_])
                assert post(connection, "commit", write) == (200, written)
                status, found = post(connection, "search", {"holder": "una", "tick": 1, "text": id_})
                assert (status, [item["id"] for item in found["items"]]) == (200, [id_])
                assert post(connection, "context", {"holder": "nobody", "tick": 1})[0] == 404
                yield written["version"]

    with listening(app_of(world)) as port, ThreadPoolExecutor(16) as pool:
        versions = [version for each in pool.map(lambda n: list(work(n)), range(16)) for version in each]
    assert sorted(versions) == list(range(3, 3 + 16 * 5))
    assert len(known_to_una(world)) == 1 + 16 * 5
    assert not world.doctor().stale


def test_the_example_in_the_help():
    with served(*shlex.split(main.commands["serve"].help.strip().splitlines()[-1])[2:]) as app:
        assert TestClient(app, base_url=LOCAL).post("/v1/view").json()["view"]["name"] == "Marta"


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("node")), reason="the guide needs curl and node")
def test_the_guide(omnia):
    (starting, _), *requests = examples("http.md", "sh")
    making, serving = (shlex.split(line)[1:] for line in starting.splitlines())
    assert omnia(*making).exit_code == 0
    commands = [(["sh", "-c", code], printed) for code, printed in requests if printed]
    commands += [(["node", "--input-type=module", "-e", code], printed) for code, printed in examples("http.md", "js")]
    assert len(commands) > 2
    with served(*serving[1:]) as app, listening(app) as port:
        for command, printed in commands:
            got = subprocess.check_output([each.replace("8765", str(port)) for each in command], text=True)
            assert re.fullmatch(re.escape(printed.strip()).replace(r"\.\.\.", ".*"), got.strip(), re.DOTALL), got


def test_the_command_keeps_its_writes_and_its_token(saved):
    command, environment = [*OMNIA, "serve", saved, "--port", "0"], {**os.environ, "OMNIA_TOKEN": "sesame"}
    with subprocess.Popen(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as server:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)", server.stdout.readline())[1])
            with connected(port) as connection:
                assert post(connection, "query?token=sesame", NOW)[0] == 401
                assert post(connection, "commit", {"tick": 1, "records": [holding("new")]}, BEARER)[0] == 200
        finally:
            server.send_signal(signal.SIGTERM)
        printed = "".join(server.communicate(timeout=30))
    assert server.returncode == 0
    assert "sesame" not in printed
    assert "Traceback" not in printed
    assert [path.name for path in saved.parent.iterdir()] == [saved.name]
    with World.open(saved) as world:
        assert known_to_una(world) == {"first", "new"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--allow-host", "game.test"], "needs a token"),
        (["--allow-origin", "*"], "needs a token"),
        (["--allow-origin", "null"], "needs a token"),
        (["--token", ""], "a token is"),
        (["--token", "open sesame"], "a token is"),
        (["--allow-origin", "localhost:5173"], "is no origin"),
        (["--allow-host", "http://game.test", "--token", "sesame"], "is no host name"),
        (["--holder", "uma"], "Did you mean una?"),
        (["--play", "uma"], "Did you mean una?"),
        (["--holder", "una", "--play", "vic"], "she is the player"),
        (["--budget", "5"], "100 or more"),
        (["--provider", "gemni"], "Did you mean gemini?"),
        ([], "is in use"),
    ],
)
def test_bad_options(omnia, saved, arguments, words, monkeypatch):
    monkeypatch.delenv("OMNIA_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = omnia("serve", saved, "--port", taken.getsockname()[1], *arguments)
    assert result.exit_code == 2
    assert words in result.output
    assert "sesame" not in result.output
