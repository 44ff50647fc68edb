"""Other programs' lorebooks, cards in pictures and zips, and a card's copy of a lorebook."""

import io
import json
import struct
import zipfile
import zlib

import pytest

from tests.formats.test_importing import book, card, encoded, imported, notes, refused, views

TIDE, CAVE = "The tide covers the causeway at dusk.", "Jory hid the body in the cave, under the third rock."
OFF = "Nobody reads this."
BOOKS = {
    "novel": {
        "lorebookVersion": 5,
        "categories": [{"id": "c1", "name": "Cut", "enabled": False}],
        "entries": [
            {"displayName": "Tide", "keys": ["tide & moon", "sea"], "text": TIDE, "forceActivation": True},
            {"keys": ["x"], "text": OFF, "enabled": False},
            {"keys": ["y"], "text": OFF, "enabled": True, "category": "c1"},
        ],
    },
    "agnai": {
        "kind": "memory",
        "name": "Coast",
        "description": "Of the coast.",
        "entries": [
            {"name": "Tide", "entry": TIDE, "keywords": ["tide", "sea"], "enabled": True},
            {"entry": OFF, "keywords": ["x"], "enabled": False},
        ],
    },
    "risu": {
        "type": "risu",
        "ver": 1,
        "data": [
            {"key": "tide, sea", "secondkey": "moon", "comment": "Tide", "content": TIDE, "mode": "normal"},
            {"key": "x", "content": f"@@dont_activate\n{OFF}"},
            {"key": "\uf000folder:1", "content": "", "mode": "folder"},
        ],
    },
}


def picture(kind, body, name=b"chara"):
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + each + data + struct.pack(">I", zlib.crc32(each + data))
        for each, data in [(b"IHDR", bytes(13)), (kind, name + b"\0" + body), (b"IEND", b"")]
    )


def charx(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("program", BOOKS)
def test_a_lorebook_keeps_its_text_and_keys_and_not_what_is_disabled(omnia, tmp_path, program):
    reply = imported(omnia, {"ann.json": card("Ann"), "lore.lorebook": BOOKS[program]})
    source = (tmp_path / "world.ttl").read_text("utf-8")
    assert TIDE in views("ann")[0].values()
    assert 'o:keyword "tide", "sea"' in source and OFF not in source
    assert f"{'data' if program == 'risu' else 'entries'}[1]: disabled" in notes(reply)
    assert {"novel": "keys (after &)", "agnai": "description", "risu": "data[*].secondkey"}[program] in notes(reply)


WREN = json.dumps(card("Wrén"), ensure_ascii=False).encode()
PACKED = {
    "zTXt": picture(b"zTXt", b"\0" + zlib.compress(encoded(card("Wrén")))),
    "iTXt": picture(b"iTXt", b"\0\0en\0card\0" + encoded(card("Wrén")), b"ccv3"),
    "deflated iTXt": picture(b"iTXt", b"\1\0\0\0" + zlib.compress(WREN)),
    "CHARX": charx({"card.json": WREN, "../outside.txt": "x", "assets/icon/images/a.png": "x"}),
    "CHARX after a JPEG": b"\xff\xd8\xff\xe0 \xff\xd9" + charx({"card.json": WREN}),
}


@pytest.mark.parametrize("kind", PACKED)
def test_a_card_is_found_in_what_holds_it(omnia, tmp_path, kind):
    assert imported(omnia, {"in/card": PACKED[kind]})["characters"] == [{"id": "wrén", "name": "Wrén"}]
    assert not list(tmp_path.rglob("outside.txt"))


def test_a_lorebook_is_found_in_a_picture(omnia):
    imported(omnia, {"ann.json": card("Ann"), "lore.png": picture(b"tEXt", encoded(BOOKS["novel"]), b"naidata")})
    assert TIDE in views("ann")[0].values()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: charx({"card.json": b" " * 2**25 + WREN}), "more than 32 MB"),
        (lambda: picture(b"zTXt", b"\0" + zlib.compress(b"A" * (2**25 + 4))), "more than 32 MB"),
        (lambda: charx({"Wren/card.json": WREN}), "has Wren/card.json"),
        (lambda: charx({"a.txt": "x"}), "has none"),
        (lambda: charx({"card.json": WREN}, zipfile.ZIP_BZIP2), "Deflate"),
        (lambda: charx({"card.json": WREN})[:-30], "cut short"),
        (lambda: charx({"card.json": "{"}), "card (card.json):1: this is not JSON"),
        (lambda: picture(b"zTXt", b"\0" + zlib.compress(WREN)[:-9]), "damaged"),
        (lambda: picture(b"iTXt", b""), "damaged"),
        (lambda: {"entries": []}, "no entry has text"),
        (lambda: {"entries": [{"keys": ["a"], "body": "Text."}]}, "not in body"),
        (lambda: book({"content": "Text.", "disable": True}), "is disabled"),
    ],
)
def test_what_holds_nothing_readable_is_refused(omnia, make, words):
    assert words in refused(omnia, {"card": make()})


def tilda(*entries):
    return card("Tilda", {"id": 0, "keys": ["tide"], "content": TIDE}, *entries, extensions={"world": "Coast"})


def coast(**cover):
    secret = {"key": ["cave"], "comment": "Grave", "content": CAVE}
    return book({"key": ["tide"], "content": TIDE}, secret | (cover or {"characterFilter": {"names": ["Jory"]}}))


@pytest.mark.parametrize("name", ["Coast.json", "A renamed file.json", "z.json"])
@pytest.mark.parametrize(
    "copy",
    [
        {"id": 1, "keys": ["cave"], "content": CAVE},
        {"id": 7, "content": CAVE.upper()},
        {"id": 7, "content": "Jory hid a body in the cave, under the second rock. It is still there."},
        {"id": 7, "keys": ["Cave"], "content": "A body lies below."},
        {"id": 7, "comment": "Grave", "content": "A body lies below."},
        {"id": 1, "content": "A body lies below."},
    ],
)
def test_a_copy_keeps_the_filter_of_its_original(omnia, name, copy):
    reply = imported(omnia, {"Tilda.json": tilda(copy), "Jory.json": card("Jory"), name: coast()})
    hers = " ".join(views("tilda")[0].values())
    assert TIDE in hers and "body" not in hers.lower()
    assert f"entries[1]: taken for a copy of what is filtered in {name}" in notes(reply, "changed")


@pytest.mark.parametrize(
    ("cover", "holds"),
    [
        ({"disable": True}, False),
        ({"characterFilter": {"tags": ["t1"]}}, False),
        ({"characterFilter": {"names": ["Tilda"], "isExclude": True}}, False),
        ({"characterFilter": {"names": ["Tilda"]}}, True),
    ],
)
def test_a_copy_keeps_any_cover_and_her_own_entries_stay_hers(omnia, cover, holds):
    own = {"id": 1, "keys": ["cave"], "content": "Tilda played there as a girl."}
    imported(omnia, {"Tilda.json": tilda({"id": 5, "content": CAVE}, own), "Coast.json": coast(**cover)})
    (hers,) = views("tilda")
    assert (CAVE in hers.values()) == holds and own["content"] in hers.values()


def test_every_reworded_copy_in_a_large_book_is_found(omnia):
    texts = [f"The SECRET of house {n} is kept by {n * 7919} in the cave below the cliff." for n in range(200)]
    copies = ({"id": 900 + n, "content": text.replace("kept", "held")} for n, text in enumerate(texts))
    filtered = book({"content": TIDE}, *({"content": text, "characterFilter": {"names": ["Jory"]}} for text in texts))
    imported(omnia, {"Tilda.json": tilda(*copies), "Coast.json": filtered})
    hers = " ".join(views("tilda")[0].values())
    assert TIDE in hers and "SECRET" not in hers


def test_the_author_is_told_of_a_copy_that_comes_alone(omnia):
    reply = imported(omnia, {"Tilda.json": tilda({"content": CAVE})})
    assert 'a copy of the lorebook "Coast", and a copy is saved without its filters' in notes(reply, "changed")
