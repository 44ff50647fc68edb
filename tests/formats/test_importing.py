"""Cards and lorebooks become who holds what, and bad files are refused with their place."""

import base64
import json
import struct
import zlib
from pathlib import Path

import pytest
import rdflib

from omnia import World
from tests.support.paths import SHARED

OUTSIDE = SHARED / "outside"


def card(name, *entries, **fields):
    data = {"name": name, "description": f"Secretly, {name} hums.", "character_book": {"entries": entries}, **fields}
    return {"spec": "chara_card_v2", "spec_version": "2.0", "data": data}


def book(*entries):
    return {"entries": {str(n): {"uid": n, **entry} for n, entry in enumerate(entries)}}


def png(**texts):
    chunks = [(b"tEXt", name.encode() + b"\0" + text) for name, text in texts.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in [(b"IHDR", bytes(13)), *chunks, (b"IEND", b"")]
    )


def encoded(data):
    return base64.b64encode(json.dumps(data).encode())


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def imported(omnia, files):
    """The reply to importing these files as world.ttl."""
    save(files)
    result = omnia("import", *files, "-o", "world.ttl", "--force", "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def views(*holders, tick=None):
    """What each reads, by record."""
    with World.open("world.ttl") as world:
        tick = world.last_tick() if tick is None else tick
        return [{item.id: item.text for item in world.context(holder=each, tick=tick).items} for each in holders]


def notes(reply, kind="left_out"):
    return "\n".join(f"{note['file']}: {note['place']}: {note['reason']}" for note in reply[kind])


def refused(omnia, files):
    save(files)
    result = omnia("import", *files, "-o", "world.ttl")
    assert result.exit_code == 2, result.output
    assert not Path("world.ttl").exists()
    return result.output


def test_a_card_and_its_lore_are_its_characters_alone(omnia):
    lore = {"id": "a b", "keys": ["well"], "content": "{{Char}} owes <USER> a rope.", "insertion_order": 3}
    files = {
        "ivy.json": card("Ivy", lore, first_mes="Mind the step.", creator_notes="Spoilers."),
        "oz.json": {"name": "Oz", "personality": "<BOT> sulks."},
        "vale.json": book({"key": ["rain"], "content": "It rains."}, {"content": "Cut.", "disable": True}),
    }
    reply = imported(omnia, files)
    assert views("ivy", "oz", "user") == [
        {
            "ivy-description": "Ivy: Secretly, Ivy hums.",
            "ivy-greeting": "Ivy may open the story so: Mind the step.",
            "ivy-lore-a-b": "Ivy owes User a rope.",
            "vale-0": "It rains.",
        },
        {"oz-personality": "Oz's personality: Oz sulks.", "vale-0": "It rains."},
        {"vale-0": "It rains."},
    ]
    assert [(note["file"], note["place"]) for note in reply["left_out"]] == [
        ("ivy.json", "data.creator_notes"),
        ("ivy.json", "data.character_book.entries[*].insertion_order"),
        ("vale.json", "entries[1]"),
    ]
    turtle = Path("world.ttl").read_text("utf-8")
    assert "Cut." not in turtle
    imported(omnia, dict(reversed(files.items())))
    assert Path("world.ttl").read_text("utf-8") == turtle


FILTERS = [
    ({"names": [], "tags": [], "isExclude": True}, "ivy oz pia", ""),
    ({"names": ["ivy.v2"]}, "ivy", ""),
    ({"names": "oz"}, "oz", ""),
    ({"names": ["ivy.v2"], "isExclude": True}, "oz pia", ""),
    ({"names": ["oz"], "is_exclude": "true"}, "ivy pia", ""),
    ({"names": ["Ivy"]}, "", '"Ivy" is the file name of no card, so it lets nobody in'),
    ({"names": ["old_Ivy"], "isExclude": True}, "oz pia", "so it shuts out :ivy"),
    ({"names": ["rex"], "isExclude": True}, "ivy oz pia", "so it shuts out nobody"),
    ({"names": ["oz"], "tags": ["17"]}, "", "tags are kept outside"),
    ({"tags": [17], "isExclude": True}, "", "tags are kept outside"),
    ({"names": ["oz"], "exclude": True}, "", "exclude is a filter that cannot be read"),
]


def test_filters_say_who_holds_an_entry_and_fail_closed(omnia):
    entries = [{"content": f"Lore {n}.", "characterFilter": each} for n, (each, _, _) in enumerate(FILTERS)]
    entries += [
        {"content": "Respelt.", "extensions": {"character_filter": {"names": ["oz"]}}},
        {"content": "Misspelt.", "charFilter": {"names": ["oz"]}},
    ]
    files = {"ivy.v2.json": card("Ivy"), "oz.json": card("Oz"), "pia.json": card("Pia"), "b.json": book(*entries)}
    reply = imported(omnia, files)
    held = dict(zip(("ivy", "oz", "pia"), views("ivy", "oz", "pia"), strict=True))
    for n, (_, holders, said) in enumerate([*FILTERS, (None, "oz", ""), (None, "", "charFilter")]):
        assert [who for who, view in held.items() if f"b-{n}" in view] == holders.split(), n
        reasons = " ".join(it["reason"] for it in reply["left_out"] if it["place"].startswith(f"entries[{n}]"))
        assert said in reasons if said else not reasons


def test_namesakes_stay_two_and_a_filter_that_cannot_tell_them_apart_admits_neither(omnia):
    lore = book(*({"content": f"For {name}.", "characterFilter": {"names": [name]}} for name in ("twin", "ivy")))
    cards = {"a/ivy.json": card("Ivy"), "b/ivy.json": card("Ivy"), "twin.json": card("Ivy")}
    assert "several cards" in notes(imported(omnia, {**cards, "b.json": lore}))
    assert [set(view) for view in views("ivy", "ivy-2", "ivy-3")] == [
        {"ivy-description"},
        {"ivy-2-description"},
        {"ivy-3-description", "b-0"},
    ]


def test_a_linked_lorebook_is_the_cards_own_and_char_is_whoever_reads(omnia):
    files = {
        "ivy.json": card("Ivy", extensions={"world": "Diary"}),
        "oz.json": card("Oz"),
        "diary.json": book({"content": "Mine."}, {"content": "His?", "characterFilter": {"names": ["oz"]}}),
        "town.json": book({"content": "{{char}} pays rent."}),
    }
    assert ":ivy alone" in notes(imported(omnia, files), "changed")
    assert [sorted(view.values()) for view in views("ivy", "oz")] == [
        ["Ivy pays rent.", "Ivy: Secretly, Ivy hums.", "Mine."],
        ["Oz pays rent.", "Oz: Secretly, Oz hums."],
    ]


@pytest.mark.parametrize(
    ("name", "renamed", "talk"), [("Ivy Thorn", "Fern", "Is Fern in?"), ("青禾", "小满", "小满在吗")]
)
def test_lore_is_found_by_its_keyword_after_a_renaming(omnia, name, renamed, talk):
    filler = [{"key": [f"k{n}"], "content": f"Filler number {n} of many."} for n in range(40)]
    entry = {"key": [name.split()[0]], "content": "A debt is unpaid.", "characterFilter": {"names": ["oz"]}}
    imported(omnia, {"her.json": card(name), "oz.json": card("Oz"), "b.json": book(entry, *filler)})
    source = Path("world.ttl")
    source.write_text(source.read_text("utf-8").replace(f'label "{name}"', f'label "{renamed}"'), "utf-8")
    with World.open(source) as world:

        def finds(holder, text):
            return "A debt" in world.context(holder=holder, tick=0, text=text, budget=40).text

        her = name.lower().replace(" ", "-")
        assert finds("oz", talk) and finds("oz", name)
        assert not finds("oz", "Fernando and ivyberries") and not finds(her, talk)
        world.commit(tick=0, records=[{"kind": "holding", "holder": "oz", "claim": [her, "is-called", "Moss"]}])
        assert finds("oz", "Moss?")


def test_any_text_and_any_name_come_through_as_standard_turtle(omnia):
    texts = ['"a" """b""" \\u0041 \\', 'x\r\n@prefix : <urn:x:> .\ny"', "{:oz} {{:oz}} {", "\x00\x1b\u2028\t😀."]
    names = ["World", "not", "is-called", "user", "กิ่ง", "Ⅻ ª ①", "🙂", 'a\n"b" # .', "-."]
    entries = [{"content": text, "comment": text} for text in (*texts, "{{{char}}} {{user}}")]
    reply = imported(omnia, {"oz.json": card("Oz", *entries), **{f"{n}.json": card(it) for n, it in enumerate(names)}})
    ids = [each["id"] for each in reply["characters"]]
    assert ids[:5] == ["world-2", "not-2", "is-called-2", "user", "กิ่ง"]
    *others, oz = views(*ids)
    assert [list(view.values()) for view in others] == [[f"{name}: Secretly, {name} hums."] for name in names]
    assert [oz[f"oz-lore-{n}"] for n in range(5)] == [*(text.replace("\r", "") for text in texts), "{ Oz} User"]
    assert rdflib.Graph().parse("world.ttl")


def test_what_is_not_meant_for_a_model_is_left_out_and_listed(omnia):
    entries = [
        {"keys": ["/wel+/i", "a|b", "well", "?!"], "use_regex": True, "content": "@@depth 4\nDeep. {{roll:6}}"},
        {"content": "Calm.{{// {{char}} did it}}{{//}}Twice.{{///}}"},
        {"content": "@@dont_activate\nNever."},
        {"content": "Off.", "enabled": False},
        {"content": None},
    ]
    reply = imported(omnia, {"oz.json": {**card("Oz", *entries, description=""), "spec": "chara_card_v3"}})
    assert views("oz") == [{"oz-lore-0": "Deep. {{roll:6}}", "oz-lore-1": "Calm."}]
    assert 'o:keyword "well" ;' in Path("world.ttl").read_text("utf-8")
    for said in ("/wel+/i", "a|b", "?!", "@@decorators", "comment", "[2]: disabled", "[3]: disabled", "[4]: empty"):
        assert said in notes(reply)
    assert "{{roll}}" in notes(reply, "changed")


def test_a_card_reads_the_same_however_it_is_saved(omnia):
    data = card("Zoë", {"keys": ["a", "b"], "content": "Lore."}, description="One\nTwo")
    untidy = card("Zoe\u0308 ", {"Key": "a, b", "content": "Lore.", "enabled": None}, description="One\r\nTwo")
    text, written = json.dumps(data, indent=1, ensure_ascii=False), set()
    for content in (
        *(data, data["data"], untidy, text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16")),
        *(png(chara=encoded(data)), png(ccv3=encoded(data).rstrip(b"="), chara=encoded(card("Old")))),
    ):
        assert imported(omnia, {"zoe.card": content})["left_out"] == []
        written.add(Path("world.ttl").read_text("utf-8"))
    assert len(written) == 1
    assert views("zoë") == [{"zoë-description": "Zoë: One\nTwo", "zoë-lore-0": "Lore."}]


BAD = {
    "x: this PNG is cut short": png(chara=encoded(card("Oz")))[:-20],
    "x: this picture has no card": png(Software=b"paint"),
    "x: its ccv3 chunk is not base64": png(chara=encoded(card("Oz")), ccv3=b"!!"),
    "x (chara chunk):1: this is not JSON": png(chara=base64.b64encode(b"{oops")),
    "x:2: this is not JSON": b'{"name":\n}',
    "x:1: this is empty": b"",
    "x: this is neither a PNG nor JSON": b"\xff\xd8\xff\xe0JFIF",
    "x: this JSON is nested too deep": b"[" * 100_000,
    "x: a number has thousands of digits": b"1" * 9000,
    'x: one object has "0" twice': b'{"entries": {"0": {}, "0": {}}}',
    "x: this is no scenario": [card("Oz")],
    "x: data.name is missing": card(" "),
    "x: data.description should be text": card("Oz", description="\ud83d"),
    "x: entries.0.characterFilter should be an object": book({"content": "A.", "characterFilter": "oz"}),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_is_refused(omnia, message):
    assert refused(omnia, {"good.json": card("Ivy"), "x": BAD[message]}).startswith(message)


def test_nothing_is_overwritten_unasked(omnia):
    save({"oz.json": card("Oz"), "world.ttl": b"mine"})
    assert "--force" in omnia("import", "oz.json", "-o", "world.ttl").output
    assert "ends in .ttl" in omnia("import", "oz.json", "-o", "oz.json", "--force").output
    assert "there is no file" in omnia("import", "no.json", "-o", "world.ttl", "--force").output
    assert Path("world.ttl").read_text() == "mine"


@pytest.mark.skipif(not OUTSIDE.is_dir(), reason="the files that others wrote are not beside the project")
def test_files_that_others_wrote(omnia):
    files = [*OUTSIDE.glob("tavern/*.json"), *OUTSIDE.glob("tavern/*.png"), *OUTSIDE.glob("omnia-ts/*.json")]
    reply = json.loads(omnia("import", *files, "-o", "world.ttl", "--json").stdout)
    ids = [each["id"] for each in reply["characters"]]
    assert len(ids) == 8
    for character, view in zip(reply["characters"], views(*ids), strict=True):
        own = {id_ for id_ in view if id_.endswith("-description") or "-lore-" in id_}
        assert all(id_.startswith((f"{character['id']}-description", f"{character['id']}-lore")) for id_ in own)
        read = " ".join(view.values())
        assert [name for name in ("Bob", "Bill") if name in read] in ([], [character["name"]])
    assert omnia("validate", "world.ttl").exit_code == 0
