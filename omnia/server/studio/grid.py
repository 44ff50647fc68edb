"""Every mind's verdict on a page of claims at every tick, so that the slider needs no request."""

from typing import Any, cast

from omnia.author.narration import Narration
from omnia.author.pictures.map_data import world_label
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import wording
from omnia.knowledge.core.claim_rows import Question, put, words
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.replies import Reply
from omnia.knowledge.scenes import plot
from omnia.story import saves
from omnia.values import Name

PAGE = 25
# A longer story's slider stops only at the ticks at which something is written.
_MOST_EVEN_TICKS = 200
_STEPS = (O.Event, O.Telling, O.Transition, O.Holding, O.Fact, O.Reasoning, O.Advance)


class Labelled(Reply):
    id: str
    label: str


class Happening(Reply):
    id: str
    tick: int
    text: str
    has_place: bool
    is_spoken: bool


class Topic(Reply):
    claim: list[Any]
    text: str
    is_secret: bool


class Overview(Reply):
    title: str
    ticks: list[int]
    cast: list[Labelled]
    # Events and tellings, in the order written.
    story: list[Happening]
    topics: list[Topic]
    things: list[Labelled]
    endings: list[Labelled]
    # Those whom the story expects to reach an ending.
    players: list[str]


# Each verdict with the tick from which it stands. The first is at tick 0.
Course = list[tuple[int, str]]


def cast_of(session: Session) -> dict[Name, Labelled]:
    """In the order of their true names."""
    agents = session.catalog.entries(session.store.subjects(TYPE, O.Agent))
    ordered = sorted(agents, key=lambda agent: (agents[agent].label.casefold(), agent))
    return {agent: Labelled(id=agent.id, label=agents[agent].label) for agent in ordered}


class Grid:
    def __init__(self, session: Session) -> None:
        self._session = session
        with session.reading() as version:
            cast_ = cast_of(session)
            self._minds = [O.Narrator, *cast_]
            steps = {class_: session.terms.codes(session.store.subjects(TYPE, class_)).values() for class_ in _STEPS}
            fields = session.store.describe([code for each in steps.values() for code in each], O.tick, O.order, O.at)
            self._claims, topics = self._topics(sorted(fields, key=lambda code: _moment(fields[code])))
            told = sorted((*steps[O.Event], *steps[O.Telling]), key=lambda code: _moment(fields[code]))
            readings, _ = Reader(session, None, version.last_tick).read(told)
            spoken = set(session.solve(0, "spoken")[0])
            things = session.catalog.entries(session.store.subjects(TYPE, O.Thing))
            ticks = {0, version.last_tick, *(_moment(each)[0] for each in fields.values())}
            self.overview = Overview(
                title=world_label(session),
                ticks=sorted(ticks if max(ticks) > _MOST_EVEN_TICKS else range(max(ticks) + 1)),
                cast=list(cast_.values()),
                story=[
                    Happening(
                        id=cast(Name, session.terms.value(code)).id,
                        tick=_moment(fields[code])[0],
                        text=readings[code].text,
                        has_place=O.at in fields[code],
                        is_spoken=(code,) in spoken,
                    )
                    for code in told
                    if code in readings and (O.at in fields[code] or readings[code].text != wording.NOTHING_TO_TELL)
                ],
                topics=topics,
                things=[Labelled(id=name.id, label=things[name].label) for name in sorted(things)],
                endings=[Labelled(id=id_, label=each.label or id_) for id_, each in plot.of(session).endings.items()],
                players=[each.id for each in saves.parts(session)[0]],
            )

    def _topics(self, records: list[int]) -> tuple[list[Claim], list[Topic]]:
        """Every claim that a record states, with the secrets first and each part in the story's order."""
        session, place = self._session, {record: n for n, record in enumerate(records)}
        stated = sorted(session.store.about(records, (O.claim, O.shows, O.says)), key=lambda row: place[row[0]])
        code = session.terms.codes(node for _, _, node in stated)
        (rows,) = session.solve(0, "secret_claim")
        # What a subject knows of herself, such as her name, is a secret of the second rank.
        own = session.terms.code(O.Own)
        rank = {row[0]: 1 for row in rows} | {row[0]: 0 for row in rows if row[1] != own}
        nodes = sorted(dict.fromkeys(code[node] for _, _, node in stated), key=lambda node: rank.get(node, 2))
        narration, loaded = Narration(session, session.store.version.last_tick), claims.load(session.store, nodes)
        topics = [
            Topic(claim=narration.spelt(claim), text=narration.sentence(claim), is_secret=node in rank)
            for node, claim in loaded.items()
        ]
        return list(loaded.values()), topics

    def courses(self, topics: list[int]) -> list[list[Course]]:
        """For each topic, canon's course and then each character's.

        The rules say at which ticks an answer can turn, and are run once for each of those.
        """
        session = self._session
        questions: list[Question] = [_question(mind, self._claims[n]) for n in topics for mind in self._minds]
        found: list[Course] = [[] for _ in questions]
        with session.reading():
            turning: dict[int, list[int]] = {}
            for item, tick in put(session, 0, questions, "turns_at")[0]:
                turning.setdefault(tick, []).append(item)
            turning[0] = list(range(len(questions)))
            for tick, items in sorted(turning.items()):
                verdicts = words(session, put(session, tick, [questions[item] for item in items], "verdict")[0])
                for n, item in enumerate(items):
                    if not found[item] or found[item][-1][1] != verdicts[n]:
                        found[item].append((tick, verdicts[n]))
        return [found[start : start + len(self._minds)] for start in range(0, len(found), len(self._minds))]


def _question(mind: Name, claim: Claim) -> Question:
    """Whether it is true that he believes a thing is a question to him."""
    if mind == O.Narrator and claim.believers:
        return claim.believers[0], claim._replace(believers=claim.believers[1:])
    return mind, claim


def _moment(fields: dict[Name, Any]) -> tuple[int, int]:
    return fields[O.tick], fields[O.order]
