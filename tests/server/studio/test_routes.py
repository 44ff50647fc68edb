"""The studio's server, without a browser."""

import re
import shutil
import signal
import subprocess
import urllib.request

import pytest
from starlette.testclient import TestClient

from omnia import World, bundled
from omnia.formats.source.properties import PROPERTIES
from omnia.server.studio import grid
from omnia.server.studio.app import studio_app
from omnia.server.studio.forms import FORMS
from omnia.values import BUILT_IN_IDS
from tests.conftest import OMNIA


class Studio:
    def __init__(self, source, **models):
        self.client = TestClient(studio_app(str(source), models), base_url="http://127.0.0.1")
        self.files = self.post("files")["files"]
        self.texts = {file["name"]: file["text"] for file in self.files}

    def post(self, route, status=200, **fields):
        response = self.client.post(f"/api/{route}", json=fields)
        assert response.status_code == status, response.text
        return response.json()

    def ask(self, route, status=200, **fields):
        return self.post(route, status, texts=self.texts, **fields)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(bundled.STARTER, tmp_path / "mill")


@pytest.mark.parametrize("name", ["harrow-house", "drowned-lantern"])
def test_every_cell_is_the_verdict_of_check(name, monkeypatch):
    studio, runs, put = Studio(name), [], grid.put
    monkeypatch.setattr(grid, "put", lambda *args: runs.append(None) or put(*args))
    overview = studio.ask("overview")
    claims = [topic["claim"] for topic in overview["topics"]][: grid.PAGE]
    courses = studio.ask("courses", topics=list(range(len(claims))))["courses"]
    assert len(runs) <= len(overview["ticks"]) + 1
    seen = set()
    with World.open(name) as world:
        for tick in overview["ticks"]:
            rows = [[[v for since, v in course if since <= tick][-1] for course in row] for row in courses]
            for column, who in enumerate(overview["cast"], 1):
                items = world.check(holder=who["id"], tick=tick, claims=claims).items
                assert [row[column] for row in rows] == [item.verdict for item in items]
                assert [row[0] == "holds" for row in rows] == [item.canon == "agrees" for item in items]
                seen |= {item.verdict for item in items}
    assert seen >= {"holds", "withheld", "future", "unknown"}


def test_findings_are_those_of_validate_on_the_unsaved_texts(folder):
    studio = Studio(folder)
    studio.texts["world.ttl"] = studio.texts["world.ttl"].replace("o:allow :ben", "o:allow :benn")
    studio.texts["rules.dl"] += "problem(X) :- \n"
    found = studio.ask("findings")["findings"]
    assert World.validate(folder).findings == []
    for name, text in studio.texts.items():
        (folder / name).write_text(text, "utf-8")
    expected = [each.model_dump() for each in World.validate(folder).findings]
    assert found == [each | {"file": each["file"].removeprefix(f"{folder}/")} for each in expected]
    assert {(each["file"], each["code"]) for each in found} >= {
        ("rules.dl", "bad-rule"),
        ("world.ttl", "undeclared-name"),
    }


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("w.ttl", "", 1),
        ("w.ttl", '@prefix : <urn:x:> .\n\n:a :b "open', 3),
        ("w.ttl", "\n" + "(" * 5000, 2),
        ("w.jsonld", "{\n\n]", 3),
        ("w.json", "{\n\n]", 3),
    ],
)
def test_a_source_that_does_not_parse_opens_with_its_line(tmp_path, name, text, line):
    (tmp_path / name).write_text(text)
    studio = Studio(tmp_path / name)
    (finding,) = studio.ask("findings")["findings"]
    assert (finding["file"], finding["line"]) == (name, line)
    assert "omnia-studio-" not in str(finding)
    assert studio.ask("outline")["obstacle"]["file"] == name
    assert "Mend its errors" in studio.ask("overview", 400)["error"]["message"]


def test_a_rumour_is_traced_through_what_each_holder_has_instead():
    paths = Studio("harrow-house").ask("paths", claim=["aldous", "poisoned-by", "corvin"], tick=5, holder="imre")
    assert [[(hop["record"], hop["twist"]) for hop in path] for path in paths["paths"]] == [[("slander", "lie")]]


def test_only_the_sources_own_files_are_read_or_written(folder):
    for path in (folder.parent / "other.ttl", folder / "notes.txt", folder / ".hidden.ttl"):
        path.write_text("private")
    studio = Studio(folder)
    assert sorted(studio.texts) == ["rules.dl", "world.ttl"]
    for name in ("../other.ttl", str(folder.parent / "other.ttl"), "notes.txt", ".hidden.ttl", "new.ttl", ""):
        studio.post("save", 404, files=[{"name": name, "text": "x"}])
        studio.post("findings", 404, texts={name: "x"})
    for path in ("/world.ttl", "/app.py", "/..%2fapp.py"):
        assert studio.client.get(path).status_code == 404
    assert (folder.parent / "other.ttl").read_text() == "private"
    assert not (folder / "new.ttl").exists()


def test_a_bundled_scenario_is_never_written_to():
    studio = Studio("drowned-lantern")
    (file,) = studio.files
    # The same text, so that a failure here harms nothing.
    refusal = studio.post("save", 409, files=[{key: file[key] for key in ("name", "text", "stamp")}])
    assert "bundled" in refusal["error"]["message"]


def test_other_sites_and_bad_requests_are_refused(folder):
    studio = Studio(folder)
    for headers in ({"Origin": "http://example.org"}, {"Host": "example.org"}):
        assert studio.client.post("/api/files", json={}, headers=headers).status_code == 403
    assert studio.client.post("/api/files", content=b"{").status_code == 400
    studio.post("findings", 400, texts=[])
    studio.ask("read", 400, request={"op": "commit", "tick": 9})
    studio.ask("courses", 404, topics=[999])
    policy = studio.client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|http|\*", policy)


def test_every_field_is_a_property_of_its_kind():
    for kind, form in FORMS.items():
        assert {field.name for field in form.fields} <= {*PROPERTIES[kind], *BUILT_IN_IDS}


def test_the_command_refuses_what_is_no_source(omnia, saved):
    for source, problem in ((saved, "omnia export"), ("harow-house", "Did you mean harrow-house")):
        result = omnia("studio", source)
        assert (result.exit_code, problem in result.output) == (2, True)


def test_the_command_serves_on_loopback_until_it_is_stopped(folder):
    with subprocess.Popen([*OMNIA, "studio", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
                assert b"Omnia Studio" in response.read()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_a_form_keeps_what_it_has_no_field_for(folder):
    studio = Studio(folder)
    unknown = ':ada o:baseline "fear 1" .\n[] a o:Feeling ; o:holder :ada ; o:about :debt ; o:feels "joy 2" .\n'
    studio.texts["world.ttl"] += unknown
    studio.texts |= studio.ask("add", kind="guise", id="monk")["texts"]
    studio.texts |= studio.ask("change", id="ada", values={"voice": ["Dry."], "appears-as": ["monk"]})["texts"]
    assert unknown in studio.texts["world.ttl"]
    assert 'o:voice "Dry." ; o:appears-as :monk' in studio.texts["world.ttl"]
    (ada,) = (thing for thing in studio.ask("outline")["things"] if thing["id"] == "ada")
    assert ada["values"]["appears-as"] == ["monk"]
