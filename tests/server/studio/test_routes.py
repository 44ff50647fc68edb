"""The studio's server, without a browser."""

import re
import signal
import subprocess
import urllib.request

import pytest

from omnia import World
from omnia.formats.source.properties import PROPERTIES
from omnia.server.studio import grid
from omnia.server.studio.forms import FORMS, RULE_FORMS
from omnia.values import BUILT_IN_IDS
from tests.conftest import OMNIA, seeds
from tests.support.stories import MindTeller, ReasoningTeller
from tests.support.studio import Client


def cells_are_those_of_check(studio, world, **shown):
    """It gives the verdicts that it met."""
    overview, seen = studio.ask("overview", **shown), set()
    for start in range(0, len(overview["topics"]), grid.PAGE):
        claims = [topic["claim"] for topic in overview["topics"]][start : start + grid.PAGE]
        courses = studio.ask("courses", topics=list(range(start, start + len(claims))), **shown)["courses"]
        for tick in overview["ticks"]:
            rows = [[[v for since, v in course if since <= tick][-1] for course in row] for row in courses]
            for column, who in enumerate(overview["cast"], 1):
                items = world.check(holder=who["id"], tick=tick, claims=claims).items
                assert [row[column] for row in rows] == [item.verdict for item in items], (who, tick)
                # To say what she herself believes is to say the thing, so canon judges that instead.
                judged = [n for n, claim in enumerate(claims) if claim[:2] != [who["id"], "believes"]]
                assert [rows[n][0] == "holds" for n in judged] == [items[n].canon == "agrees" for n in judged], tick
                seen |= {item.verdict for item in items}
    return seen


@pytest.mark.sampled
@pytest.mark.parametrize("name", ["harrow-house", "drowned-lantern", "glass-key", "othello", "larch-pass"])
def test_every_cell_is_the_verdict_of_check(name):
    with World.open(name) as world:
        assert cells_are_those_of_check(Client(name), world) >= {"holds", "future", "unknown"}


@pytest.mark.parametrize("seed", seeds(range(12), quick=0))
def test_every_cell_of_a_random_story_is_the_verdict_of_check(seed, tmp_path):
    """With guises, documents, dates, amnesia and rules of mind."""
    teller = (ReasoningTeller if seed % 2 else MindTeller)(seed)
    with World.create(tmp_path / "w.omnia") as world:
        for write in teller.story(60):
            world.call(write)
    with World.open(tmp_path / "w.omnia") as world:
        studio = Client(tmp_path / "w.omnia", tmp_path / "games")
        assert len(cells_are_those_of_check(studio, world, game=studio.info["save"])) > 2


def test_the_rules_are_run_once_for_each_tick(monkeypatch):
    studio, runs, put = Client("harrow-house"), [], grid.put
    monkeypatch.setattr(grid, "put", lambda *args: runs.append(None) or put(*args))
    studio.ask("courses", topics=list(range(10)))
    assert len(runs) <= len(studio.ask("overview")["ticks"]) + 1


def test_a_slander_stays_in_its_rumour_once_it_is_corrected():
    paths = Client("harrow-house").ask("paths", claim=["aldous", "poisoned-by", "hob"], tick=7)["paths"]
    assert ("imre", "slander", "lie") in [
        (hop["holder"], hop["record"], hop["twist"]) for path in paths for hop in path
    ]


def test_findings_are_those_of_validate_on_the_unsaved_texts(mill):
    studio = Client(mill)
    studio.texts["world.ttl"] = studio.texts["world.ttl"].replace("o:allow :ben", "o:allow :benn")
    studio.texts["rules.dl"] += "problem(X) :- \n"
    found = studio.ask("findings")["findings"]
    assert World.validate(mill).findings == []
    for name, text in studio.texts.items():
        (mill / name).write_text(text, "utf-8")
    expected = [each.model_dump() for each in World.validate(mill).findings]
    assert found == [each | {"file": each["file"].removeprefix(f"{mill}/")} for each in expected]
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
    studio = Client(tmp_path / name)
    (finding,) = studio.ask("findings")["findings"]
    assert (finding["file"], finding["line"]) == (name, line)
    assert "omnia-studio-" not in str(finding)
    assert studio.ask("outline")["obstacle"]["file"] == name
    assert "Mend its errors" in studio.ask("overview", 400)["error"]["message"]


def test_a_rumour_is_traced_through_what_each_holder_has_instead():
    paths = Client("harrow-house").ask("paths", claim=["aldous", "poisoned-by", "corvin"], tick=5, holder="imre")
    assert [[(hop["record"], hop["twist"]) for hop in path] for path in paths["paths"]] == [[("slander", "lie")]]


def test_only_the_sources_own_files_are_read_or_written(mill):
    for path in (mill.parent / "other.ttl", mill / "notes.txt", mill / ".hidden.ttl"):
        path.write_text("private")
    studio = Client(mill)
    assert sorted(studio.texts) == ["rules.dl", "world.ttl"]
    for name in ("../other.ttl", str(mill.parent / "other.ttl"), "notes.txt", ".hidden.ttl", "new.ttl", ""):
        studio.post("save", 404, files=[{"name": name, "text": "x"}])
        studio.post("findings", 404, texts={name: "x"})
    for path in ("/world.ttl", "/app.py", "/..%2fapp.py"):
        assert studio.http.get(path).status_code == 404
    assert (mill.parent / "other.ttl").read_text() == "private"
    assert not (mill / "new.ttl").exists()


def test_a_bundled_scenario_is_never_written_to():
    studio = Client("drowned-lantern")
    (file,) = studio.files
    # The same text, so that a failure here harms nothing.
    refusal = studio.post("save", 409, files=[{key: file[key] for key in ("name", "text", "stamp")}])
    assert "bundled" in refusal["error"]["message"]


def test_other_sites_and_bad_requests_are_refused(mill):
    studio = Client(mill)
    for headers in ({"Origin": "http://example.org"}, {"Host": "example.org"}):
        assert studio.http.post("/api/files", json={}, headers=headers).status_code == 403
    assert studio.http.post("/api/files", content=b"{").status_code == 400
    assert studio.http.post("/api/files", json={}, headers={"Omnia-Source": "another"}).status_code == 403
    studio.post("findings", 400, texts=[])
    studio.ask("read", 400, request={"op": "commit", "tick": 9})
    studio.ask("courses", 404, topics=[999])
    policy = studio.http.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|http|\*", policy)


def test_every_field_is_a_property_of_its_kind():
    for kind in FORMS.keys() - RULE_FORMS.keys():
        assert {field.name for field in FORMS[kind].fields} <= {*PROPERTIES[kind], *BUILT_IN_IDS, "domain", "range"}


def test_the_command_refuses_what_is_no_source(omnia, tmp_path):
    (tmp_path / "junk.omnia").write_text("junk")
    for source, problem in (("junk.omnia", "junk.omnia"), ("harow-house", "Did you mean harrow-house")):
        result = omnia("studio", source, "--saves", "games")
        assert (result.exit_code, problem in result.output) == (2, True)


def test_the_command_serves_on_loopback_until_it_is_stopped(mill):
    with subprocess.Popen([*OMNIA, "studio", mill, "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
                assert b"Omnia Studio" in response.read()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_a_form_keeps_what_it_has_no_field_for(mill):
    studio = Client(mill)
    unknown = ':ada o:baseline "fear 1" .\n[] a o:Feeling ; o:holder :ada ; o:about :debt ; o:feels "joy 2" .\n'
    studio.texts["world.ttl"] += unknown
    studio.texts |= studio.ask("add", kind="guise", id="monk")["texts"]
    studio.texts |= studio.ask("change", id="ada", values={"voice": ["Dry."], "appears-as": ["monk"]})["texts"]
    assert unknown in studio.texts["world.ttl"]
    assert 'o:voice "Dry." ; o:appears-as :monk' in studio.texts["world.ttl"]
    (ada,) = (thing for thing in studio.ask("outline")["things"] if thing["id"] == "ada")
    assert ada["values"]["appears-as"] == ["monk"]
