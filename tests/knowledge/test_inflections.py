"""Search finds a word under its particles, and a keyword fires on its inflections."""

import pytest

from omnia import World
from omnia.knowledge.read.reader import Reader
from omnia.memory.recall import recall

FIRES = {
    "dragon": ["Any dragons here?", "the dragon's lair", "the dragons’ lair"],
    "dragons": ["I saw a dragon."],
    "witch": ["Three witches."],
    "city": ["two cities"],
    "wolf": ["The wolves howl."],
    "knife": ["knives"],
    "watchman": ["the watchmen"],
    "poison": ["He was poisoned.", "the poisoning"],
    "stab": ["She stabbed him."],
    "smuggle": ["They are smuggling."],
    "Grey Tower": ["the Grey Towers"],
    "Turm": ["des Turmes", "Wo sind die Türme?", "in den Türmen"],
    "Drache": ["Erzähl mir vom Drachen"],
    "Tor": ["Wo sind die Tore?"],
    "Königin": ["die Königinnen"],
    "Grauer Turm": ["im Grauen Turm"],
    "дракон": ["о драконе", "с драконами", "нет драконов"],
    "башня": ["в башне", "за башней", "много башен"],
    "замок": ["у замка"],
    "Серая башня": ["о Серой башне"],
    "король": ["с королём", "короля"],
    "흑룡": ["흑룡이 어디 있어?", "흑룡에게서는", "흑룡들은", "흑룡입니다", "흑룡이었다"],
    "용": ["용을 봤어"],
    "마을": ["마을로 가자"],
    "검은 탑": ["검은 탑에서"],
    "Elara": ["Elara는 누구야?", "Elaraは誰?"],
    "黒竜": ["黒竜はどこ?"],
}
SILENT = {
    "art": ["a party", "an article", "Arthur"],
    "moth": ["my mother"],
    "war": ["warn him", "a ward"],
    "news": ["a new hat"],
    "Grey Tower": ["a grey old tower"],
    "кот": ["который час"],
    "용": ["용기가 있다", "사용을"],
    "사": ["사과"],
}


@pytest.fixture(scope="module")
def lore(tmp_path_factory):
    with World.create(tmp_path_factory.mktemp("lore") / "lore.omnia") as world:
        world.declare(entities=[{"id": "bo", "kind": "agent"}, {"id": "x", "kind": "agent", "stranger": "점원"}])
        fact = {"kind": "fact", "allow": ["world"]}
        keyed = [
            {**fact, "id": f"on {key}".replace(" ", "-"), "text": "§", "keywords": [key]} for key in FIRES | SILENT
        ]
        texts = ["흑룡은 북쪽 산에 산다.", "흑룡강은 길다.", "Elara가 왔다.", "{:x}에게 말했다.", "Two dragons."]
        named = {"kind": "holding", "holder": "bo", "id": "name", "claim": ["x", "is-called", "철수"], "text": "."}
        world.commit(tick=0, records=[{**each, "text": f"§{n}"} for n, each in enumerate(keyed)])
        world.commit(tick=0, records=[named, *({**fact, "text": text} for text in texts)])
        world.commit(tick=1, records=[{**fact, "text": f"Zz{n} " + "zzz " * 9} for n in range(60)])
        yield world


@pytest.mark.parametrize(
    ("key", "said", "fires"),
    [(key, said, table is FIRES) for table in (FIRES, SILENT) for key in table for said in table[key]],
)
def test_a_keyword_fires_on_its_forms_alone(lore, key, said, fires):
    items = lore.context(holder="bo", tick=1, text=said, budget=60).items
    assert (f"on {key}".replace(" ", "-") in [item.id for item in items]) == fires


@pytest.mark.parametrize(
    ("sought", "found"),
    [
        ("흑룡", ["흑룡은 북쪽 산에 산다."]),
        ("흑룡이 산", ["흑룡은 북쪽 산에 산다."]),
        ("흑", []),
        ("elara", ["Elara가 왔다."]),
        ("철수", ["철수에게 말했다."]),
        ("철수가", ["철수에게 말했다."]),
        ("점원", []),
        ("dragon", []),
    ],
)
def test_search_takes_a_word_whole_but_for_its_particles(lore, sought, found):
    assert [item.text for item in lore.search(holder="bo", tick=1, text=sought).items] == found


def test_she_recalls_a_word_under_another_particle(lore):
    with lore._session.reading():
        reader = Reader(lore._session, "bo", 1)
        assert [reader.reading(each).text for each in recall(reader, "흑룡을 봤어")] == ["흑룡은 북쪽 산에 산다."]
