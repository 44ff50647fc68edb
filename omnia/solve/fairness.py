"""For `validate`: the expectations that an ending can be reached, and cannot without some thing."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from omnia.author.validation.inspection import Flaw, Inspection
from omnia.errors import Location, OmniaError, brief
from omnia.formats.open_world import StrPath
from omnia.graph.vocabulary import TYPE, O, spelt
from omnia.knowledge.core.session import Session
from omnia.solve.replies import Solution
from omnia.solve.solving import solve as search
from omnia.values import Name

_FAILED, _UNSETTLED = "failed-expectation", "unsettled-expectation"


class _Expected(NamedTuple):
    where: Location
    player: Name
    ending: str | None
    needs: list[Name]

    @property
    def goal(self) -> str:
        ending = f":{self.ending}" if self.ending else "an ending that is not lost"
        return f"{spelt(self.player)} is expected to reach {ending}"

    def command(self, thing: Name | None = None) -> str:
        options = {"--play": self.player.id, "--ending": self.ending, "--without": thing and thing.id}
        return f"`omnia solve {' '.join(f'{flag} {value}' for flag, value in options.items() if value)}`"


def flaws(session: Session, path: StrPath, paths: dict[str, str]) -> Iterator[Flaw]:
    for each in _expected(session, paths):
        try:
            yield from _tried(each, path, session)
        except OmniaError as error:
            if error.code == "storage":
                raise
            yield Flaw(_FAILED, each.where, f"{each.goal}, but the game cannot be played.", error.message)


def _expected(session: Session, paths: dict[str, str]) -> list[_Expected]:
    store = session.store
    with session.reading():
        world, found = Inspection(session, paths, Location(store.label, 0)), []
        for node in store.subjects(TYPE, O.Expectation):
            endings, needs = (
                cast(list[str], store.objects(node, O.reaches)),
                cast(list[Name], store.objects(node, O.needs)),
            )
            player = cast(Name, store.objects(node, O.holder)[0])
            found.append(_Expected(world.where(node), player, next(iter(endings), None), sorted(needs)))
    return [each for each in found if each.ending or each.needs]


def _tried(each: _Expected, path: StrPath, session: Session) -> Iterator[Flaw]:
    def solved(*without: Name) -> Solution:
        things = [thing.id for thing in without]
        return search(path, player=each.player.id, ending=each.ending, without=things, engine=session.engine_name)

    if not (whole := solved()).found:
        problem = "there is no way" if whole.exhaustive else f"no way was found among {whole.states:,} states"
        yield Flaw(_FAILED, each.where, f"{each.goal}, but {problem}.", f"{each.command()} says what she lacked.")
        return
    for thing in each.needs:
        lacking, only = solved(thing), f"{each.goal} only with {spelt(thing)}"
        if lacking.found:
            way = brief("; ".join(move.text for move in lacking.moves), 400) or "no move at all"
            yield Flaw(
                _FAILED,
                each.where,
                f"{only}, but does without it: {way}.",
                "Close that way, or change the expectation.",
            )
        elif not lacking.exhaustive:
            problem = f"{only}. No way without it was found among {lacking.states:,} states, but there are more."
            yield Flaw(_UNSETTLED, each.where, problem, f"Search further with {each.command(thing)} and --max-states.")
