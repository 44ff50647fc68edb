"""The clients and the proxy's config, against real hosts."""

import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import pytest

from tests.docs.test_examples import BLOCK, ROOT
from tests.support.hosts import TOKEN, client, following, hosted, running, seats
from tests.support.manor import source

HERE = Path(__file__).parent
SAID = "Ann says: “Olé \\ 😀.”"


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def from_the_docs(page, name):
    return next(code for file, _, code, _ in BLOCK.findall((ROOT / "docs" / page).read_text("utf-8")) if file == name)


def run(*command, typed=""):
    done = subprocess.run(command, input=typed, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built(omnia, language, name, text):
    """The command that runs a program."""
    Path(name).write_text(text, "utf-8")
    omnia("client", language, "-o", "omnia.mjs" if language == "js" else "Omnia.cs")
    if language == "js":
        return "node", name
    run("mcs", "-langversion:7", "-warnaserror", "-r:System.Net.Http", name, "Omnia.cs")
    return "env", "LANG=C.UTF-8", "mono", name.replace(".cs", ".exe")


def in_each(js, csharp):
    each = pytest.param("js", js, marks=needs("node")), pytest.param("csharp", csharp, marks=needs("mcs", "mono"))
    return pytest.mark.parametrize(("language", "name"), each)


@in_each("every_call.mjs", "EveryCall.cs")
@pytest.mark.sampled
def test_every_call(omnia, tmp_path, language, name):
    command = built(omnia, language, name, (HERE / name).read_text("utf-8"))
    with hosted(source(tmp_path), tmp_path / "saves") as http:
        printed = run(*command, str(http.base_url.join("/")), TOKEN).splitlines()
    expected = "a coin", "Ann takes a coin.", SAID, "401 unauthorized", "400 invalid", "a coin", "a c", "0"
    assert printed == list(expected)


@in_each("game.mjs", "Game.cs")
@pytest.mark.thorough
def test_the_game_in_the_guide(omnia, tmp_path, language, name):
    command = built(omnia, language, name, from_the_docs("guides/shipping.md", name))
    with hosted("larch-pass", tmp_path / "saves") as http:
        printed = run(*command, str(http.base_url.join("/")), TOKEN, typed="1\naccuse Sister Oda\n")
    assert ("1. go to the hall" in printed, printed.splitlines()[-1]) == (True, "No case to answer")


@needs("tsc")
@pytest.mark.thorough
def test_the_types_hold(omnia):
    omnia("client", "js", "-o", "omnia.mjs")
    Path("use.mts").write_text(
        'import { Seat } from "./omnia.mjs";\nconst { view } = await new Seat("", "a", "").view();\n'
        "const names: string[] = view.present;\n// @ts-expect-error\nview.secrets;\n"
    )
    assert run("tsc", "--strict", "--allowJs", "--noEmit", "--target", "es2022", "--module", "node16", "use.mts") == ""


@contextmanager
def proxy(folder, urls):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    servers = "".join(f"server {url.removeprefix('http://')} max_fails=0;" for url in urls)
    config = from_the_docs("reference/host.md", "omnia.conf").replace("server 127.0.0.1:8002 max_fails=0;", "")
    config = config.replace("server 127.0.0.1:8001 max_fails=0;", servers).replace("127.0.0.1:8000", address)
    paths = "".join(f"{each}_temp_path {folder}/t;" for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    own = f"access_log off; {paths} add_header X-Host $upstream_addr always;"
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{{own}\n{config}}}"
    )
    with (
        subprocess.Popen(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"]) as nginx,
        client(f"http://{address}") as http,
    ):
        try:
            while nginx.poll() is None:
                try:
                    http.get("/saves")
                    break
                except httpx2.TransportError:
                    time.sleep(0.05)
            yield http
        finally:
            nginx.kill()


@needs("nginx")
@pytest.mark.thorough
def test_hosts_behind_nginx(tmp_path):
    file, ids = source(tmp_path), [f"game-{n}" for n in range(24)]
    with ExitStack() as stack:
        hosts = [stack.enter_context(running(file, tmp_path / str(n))) for n in range(2)]
        with proxy(tmp_path, [url for _, url in hosts]) as http:
            tokens = {id_: seats(http, id_, "ann")[0] for id_ in ids}
            with following(http, ids[0], tokens[ids[0]]) as events:
                for id_ in ids:
                    assert http.post(f"/saves/{id_}/move", json={"text": "take a coin"}, headers=tokens[id_]).is_success
                assert next(events)["news"][0] == "Ann takes a coin."
            hosts[0][0].send_signal(signal.SIGTERM)
            hosts[0][0].wait(30)
            statuses = [http.put(f"/saves/{id_}", json={"players": ["ann"]}).status_code for id_ in ids]
            assert set(statuses) == {200, 502}
        hosts[1][0].send_signal(signal.SIGTERM)
        hosts[1][0].wait(30)
    assert sorted(each.stem for each in tmp_path.glob("*/*.omnia")) == sorted(ids)
    with ExitStack() as stack:
        urls = [stack.enter_context(running(file, tmp_path / str(n)))[1] for n in range(3)]
        with proxy(tmp_path, urls) as http:
            for id_ in ids:
                home = urls.index(
                    "http://" + http.get(f"/saves/{id_}", headers={"Authorization": ""}).headers["X-Host"]
                )
                for each in list(tmp_path.glob(f"*/{id_}.*")):
                    each.rename(tmp_path / str(home) / each.name)
            views = [http.post(f"/saves/{id_}/view", headers=tokens[id_]).json()["view"] for id_ in ids]
    assert [each["carried"] for each in views] == [["a coin"]] * len(ids)
