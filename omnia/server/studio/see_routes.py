"""The routes of See. Each is about the page's texts or, if it names a `game`, about that."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated, Any
from xml.etree import ElementTree

from pydantic import Field

from omnia.author.narration import Narration
from omnia.errors import OmniaError
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.prompt import context
from omnia.knowledge.prompt.layout import Occasion
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.reasoning import kept
from omnia.knowledge.requests.base import ClaimField, Id, Json, Natural, Text
from omnia.knowledge.requests.reads import Context
from omnia.memory import affect
from omnia.server.studio.build_routes import Texts
from omnia.server.studio.disk import Disk
from omnia.server.studio.games import Games
from omnia.server.studio.grid import PAGE, cast_of
from omnia.server.studio.preview import Builder, Seen, laid_out
from omnia.solve import solve as search
from omnia.world import session_of

_READS = ("why", "holdings", "query", "sparql", "perceivers")


class About(Texts):
    game: Text | None = None


class At(About):
    tick: Natural


class Courses(About):
    topics: Annotated[list[Natural], Field(max_length=PAGE)]


class Paths(At):
    claim: ClaimField
    holder: Text | None = None


class Read(About):
    request: dict[Text, Json]


class Prompting(About):
    request: Context
    # What the listeners have shown her.
    shown: list[Id] = Field(default_factory=list)


class Mapping(At):
    event: Id | None = None


class Solving(About):
    player: Id
    ending: Id | None = None
    without: list[Id] = Field(default_factory=list)


class See:
    """Each public method is a route."""

    def __init__(self, disk: Disk, builder: Builder, games: Games) -> None:
        self._disk, self._builder, self._games = disk, builder, games

    def _seen(self, body: About) -> AbstractContextManager[Seen]:
        return self._builder.built(body.texts) if body.game is None else self._games.seen(body.game)

    def overview(self, body: About) -> object:
        with self._seen(body) as seen:
            return seen.grid.overview

    def courses(self, body: Courses) -> object:
        with self._seen(body) as seen:
            if any(n >= len(seen.grid.overview.topics) for n in body.topics):
                raise OmniaError("not-found", "the world has no such claim. Reload the page.")
            return {"courses": seen.grid.courses(body.topics)}

    def paths(self, body: Paths) -> object:
        """How each holder, or one, came by what her verdict on a claim rests on; and all who have had it before."""
        with self._seen(body) as seen:
            world, tick, claim = seen.world, body.tick, body.claim.to_json()
            paths = []
            for each in world.who_holds(claim=claim, tick=tick).holders:
                if body.holder in (None, each.agent):
                    paths += (
                        world.trace(holder=each.agent, claim=each.claim, tick=tick).paths
                        or world.trace(holder=each.agent, record=each.record, tick=tick).paths
                    )
                if body.holder is None and each.claim != claim:
                    paths += world.trace(holder=each.agent, claim=claim, tick=tick).paths
            return {"paths": paths}

    def thoughts(self, body: At) -> object:
        """Each one's conclusions, doubts and trust."""
        with self._seen(body) as seen, session_of(seen.world).reading():
            session, minds = session_of(seen.world), list[dict[str, Any]]()
            cast, narration = cast_of(session), Narration(session, body.tick)
            codes = session.terms.codes(cast)
            found = kept.of(session, list(codes.values()), body.tick) if session.reasons else {}
            for agent in cast if found else ():
                hers = found[codes[agent]]
                speakers = session.catalog.entries([*hers.trusts, *(speaker for speaker, _ in hers.doubts)])
                called = {name: each.label if each.sort in ENTITY else "a voice" for name, each in speakers.items()}
                thoughts = [
                    *(("concludes", claim, None) for claim in hers.conclusions),
                    *(("doubts", claim, speaker) for speaker, claim in hers.doubts),
                    *(("trusts", None, speaker) for speaker in hers.trusts),
                ]
                items = [
                    {
                        "kind": kind,
                        "claim": claim and narration.spelt(claim),
                        "text": claim and narration.sentence(claim),
                    }
                    | {"speaker": speaker and speaker.id, "called": speaker and called[speaker]}
                    for kind, claim, speaker in thoughts
                ]
                minds += [{"holder": agent.id, "items": items}] * bool(items)
            return {"minds": minds}

    def prompt(self, body: Prompting) -> object:
        """As `context`, but for what she is shown."""
        with self._seen(body) as seen, session_of(seen.world).reading():
            session, request = session_of(seen.world), body.request
            shown = [session.catalog.require(each, "what is shown", ENTITY).name for each in body.shown]
            reader = Reader(session, request.holder, request.tick, request.listeners, shown)
            mood = "" if reader.is_narrator else affect.mood(reader, request.text or "", {}).text
            return context.for_occasion(reader, request, Occasion(notes=[mood]))

    def map(self, body: Mapping) -> object:
        """As a tree, since the page parses no markup."""
        with self._seen(body) as seen:
            return _tree(ElementTree.fromstring(seen.world.map(tick=body.tick, event=body.event).svg))

    def read(self, body: Read) -> object:
        if body.request.get("op") not in _READS:
            raise OmniaError("invalid", f"the studio only reads its world. Give one of {', '.join(_READS)}.")
        with self._seen(body) as seen:
            world = seen.world
        # A query may be slow, and the next request need not wait for it.
        return world.call(body.request)

    def solve(self, body: Solving) -> object:
        with self._start_of(body) as path:
            return search(path, player=body.player, ending=body.ending, without=body.without)

    @contextmanager
    def _start_of(self, body: About) -> Iterator[str]:
        with laid_out(self._disk, body.texts) if body.game is None else self._games.host.downloaded(body.game) as path:
            yield str(path)


def _tree(element: ElementTree.Element) -> dict[str, Any]:
    children = [_tree(each) for each in element]
    return {"tag": element.tag.rpartition("}")[2], "attributes": element.attrib, "children": children or element.text}
