"""What a player is told after a turn: what has reached her, and what she has made of it."""

from collections.abc import Iterator
from typing import cast

from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge.core import wording
from omnia.knowledge.prompt.layout import lead_in
from omnia.knowledge.prompt.reasons import Reasons, word_of
from omnia.knowledge.read.reader import Reader
from omnia.story.view import viewpoint
from omnia.values import Name


def since(reader: Reader, order: int, most: int = viewpoint.MOST_IN_A_MOMENT) -> list[str]:
    """After that order, as she reads it. She needs no word of her own coming in."""
    return [text for _, text in in_order(reader, order, most)]


def in_order(reader: Reader, order: int, most: int) -> list[tuple[int, str]]:
    found = viewpoint.since(reader, order, most)
    fields = reader.session.store.describe(found, TYPE, O.type, O.actor, O.order)
    # What she has done may come both as the event and as its claim, in the same words.
    seen = {reading.text for record, reading in found.items() if fields[record][TYPE] == O.Event}
    news = [
        (cast(int, fields[record][O.order]), f"{lead_in(reading.parts)}{reading.text}")
        for record, reading in found.items()
        if (fields[record].get(O.type), fields[record].get(O.actor)) != ("arrival", reader.name)
        and (fields[record][TYPE] == O.Event or reading.text not in seen)
    ]
    for thought in sorted([*_conclusions(reader, order), *_doubts(reader, order)]):
        news.insert(next((n for n, each in enumerate(news) if each[0] > thought[0]), len(news)), thought)
    return news[-most:]


def _conclusions(reader: Reader, order: int) -> Iterator[tuple[int, str]]:
    standing = reader.thoughts.conclusions.values() if reader.thoughts else ()
    orders = {each.record: each.order for each in standing if each.order > order}
    if not (fresh := reader.admit(sorted(orders, key=orders.__getitem__)[-viewpoint.MOST_IN_A_MOMENT :])):
        return
    reasons = Reasons(reader, fresh)
    # One that her own eyes or reasoning overrule is nothing that she has come to believe.
    overruled = {record for record, _ in reader.solve("outdated", asked=reader.asking(fresh))[0]}
    for record in (each for each in fresh if each not in overruled and not reasons.is_doubted(each)):
        passage = ["You conclude that ", *wording.embedded(reasons.sentence(record)), *reasons.of_conclusion(record)]
        yield orders[record], reader.render([passage])[0]


def _doubts(reader: Reader, order: int) -> Iterator[tuple[int, str]]:
    """Of each speaker whom she did not already doubt."""
    if not (doubts := reader.thoughts.doubts if reader.thoughts else {}):
        return
    orders = reader.session.store.describe(list(doubts.values()), O.order)
    for (code,) in reader.solve("doubted_speaker", viewer=[(reader.code,)])[0]:
        speaker = cast(Name, reader.session.terms.value(code))
        first = min(cast(int, orders[node][O.order]) for (whom, _), node in doubts.items() if whom == speaker)
        if first > order:
            yield first, reader.render([["You begin to doubt ", *word_of(reader, speaker), "."]])[0]
