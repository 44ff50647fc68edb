"""What she can try. rules/story/moves.dl says which moves there are, and here they get her words."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, cast

from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim, digest
from omnia.knowledge.core import claim_rows, wording
from omnia.knowledge.core.calendar import DAY, HOUR, calendar_of
from omnia.knowledge.core.catalog import ENTITY
from omnia.knowledge.core.session import Session
from omnia.knowledge.core.wording import Passage
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.declarations import VERBS
from omnia.story import clock, rules
from omnia.story.results import Move
from omnia.story.rules import Values
from omnia.story.view import acquaintance
from omnia.story.view.presence import Presence, open_guards
from omnia.story.view.surroundings import Surroundings
from omnia.values import Name

_LONG_WAITS = {HOUR: "wait an hour", DAY: "wait a day"}


class Offer(NamedTuple):
    """A move, before it has words."""

    verb: str
    thing: Name | None = None
    through: Name | None = None
    to: Name | None = None
    whom: Name | None = None
    about: Name | None = None
    claim: Claim | None = None
    seconds: int | None = None
    # That of a lock, or of a world's own verb.
    predicate: Name | None = None
    # Her own word for its verb, which witnesses then read.
    typed_as: str | None = None

    @property
    def entities(self) -> set[Name]:
        named = self.thing, self.through, self.to, self.whom, self.about, *(self.claim or ())
        return {each for each in named if isinstance(each, Name)} - {self.claim and self.claim.predicate}


Listed = tuple[Move, Offer]


class Offers:
    """Hers, now. Like a reader, it must not outlast a write.

    If she is `guarded`, she keeps to her guards: `before` those figures, or else before all who are listening.
    """

    def __init__(self, session: Session, agent: Name, *, guarded: bool, before: Collection[Name] = ()) -> None:
        self.session, self.agent, self.tick = session, agent, clock.now(session).tick
        self._is_guarded, self._before = guarded, before

    @cached_property
    def reader(self) -> Reader:
        reader = Reader(self.session, self.agent.id, self.tick)
        if not self._is_guarded:
            return reader
        return Reader(
            self.session, self.agent.id, self.tick, [each.id for each in self._before or Surroundings(reader).listeners]
        )

    @cached_property
    def here(self) -> Surroundings:
        return Surroundings(self.reader)

    def presence(self, offer: Offer) -> Presence:
        known = {*self.here.near, *offer.entities}
        return Presence(self.agent, self.here.face, known, open_guards(self.reader), self._is_guarded)

    def listed(self, verbs: Collection[str] | None = None) -> list[Listed]:
        """In an order that owes nothing to ids, except among those that read alike."""
        offers = [each for each in self.deeds if verbs is None or each.verb in verbs]
        if verbs is None or "ask" in verbs:
            offers += (Offer("ask", whom=whom, about=each) for whom in self.here.listeners for each in self.topics)
        if verbs is None or "tell" in verbs:
            offers += (Offer("tell", whom=whom, claim=each) for whom in self.here.listeners for each in self.claims)
        ways = Counter(self.reader.render([[each.to] for each in offers if each.to]))
        texts = self.reader.render([self._words(each, ways) for each in offers])
        worded = sorted(
            zip((" ".join(text.split()) for text in texts), offers, strict=True),
            key=lambda pair: (
                (*VERBS, pair[1].verb).index(pair[1].verb),
                pair[1].seconds or 0,
                pair[0].casefold(),
                repr(pair[1]),
            ),
        )
        seen, listed = Counter[str](), []
        for text, offer in worded:
            seen[text] += 1
            listed.append((self._move(offer, text if seen[text] == 1 else f"{text} ({seen[text]})"), offer))
        return listed

    def _move(self, offer: Offer, text: str) -> Move:
        fields = {field: value.id for field, value in offer._asdict().items() if isinstance(value, Name)}
        fields.pop("predicate", None)
        claim = offer.claim and self.session.catalog.spelt(offer.claim)
        own = {"verb": offer.verb, "text": text, "handle": digest(text)[:12], "holder": self.agent.id}
        return Move.model_validate({**own, **fields, "claim": claim, "seconds": offer.seconds})

    def _words(self, offer: Offer, ways: Counter[str]) -> Passage:
        match offer:
            case Offer(verb="go", to=Name() as to):
                is_one_of_two = ways[self.reader.render([[to]])[0]] > 1
                return ["go to ", to, " by ", offer.through] if offer.through and is_one_of_two else ["go to ", to]
            case Offer(verb="wait"):
                return [_LONG_WAITS.get(offer.seconds or 0, "wait")]
            case Offer(verb="give" | "show", thing=Name() as thing, whom=Name() as whom):
                return [f"{offer.verb} ", thing, " to ", whom]
            case Offer(whom=Name() as whom, about=Name() as about):
                return ["ask ", whom, " about ", "yourself" if about == self.agent else about]
            case Offer(whom=Name() as whom, claim=Claim() as claim):
                *start, end = wording.embedded(wording.sentence(self.session, claim))
                return ["tell ", whom, " that ", *start, end.removesuffix(".") if isinstance(end, str) else end]
            case Offer(predicate=Name() as predicate) if offer.verb not in VERBS:
                return own_verb(self.session, predicate, offer.thing)
        return [f"{offer.verb} ", cast(Name, offer.thing)]

    def _solve(self, *wanted: str, **given: Iterable[Values]) -> list[list[Values]]:
        session, reader = self.session, self.reader
        rows = {name: claim_rows.coded(session, each) for name, each in given.items()}
        found = session.solve_in(
            rules.program(), self.tick, wanted, {"viewer": [(reader.code,)], **rows, **reader.screen}
        )
        return [rules.decoded(session, each) for each in found]

    @cached_property
    def deeds(self) -> list[Offer]:
        """All but `ask` and `tell`."""
        here, wanted = self.here, ("can_go", "can_emerge", "can_try", "can_turn", "can_do", "can_do_to")
        seen = [(each,) for each in (*here.present, *here.things, *here.carried)]
        ways, outs, tries, turns, plain, aimed = cast(
            list[list[tuple[Name, ...]]], self._solve(*wanted, before_her=seen)
        )
        offers = [Offer("go", through=portal, to=end) for portal, end in ways] + [Offer("go", to=to) for (to,) in outs]
        offers += (Offer(str(verb), thing) for verb, thing in tries)
        # Of several locks on one thing, she tries one at a time.
        offers += {
            row[:2]: Offer(str(row[0]), row[1], predicate=row[2]) for row in sorted(turns, reverse=True)
        }.values()
        offers += (Offer(predicate.id, predicate=predicate) for (predicate,) in plain)
        offers += (Offer(predicate.id, thing, predicate=predicate) for predicate, thing in aimed)
        carried = [thing for verb, thing in tries if str(verb) == "drop"]
        offers += (
            Offer(verb, thing, whom=whom) for verb in ("give", "show") for thing in carried for whom in here.present
        )
        tick = calendar_of(self.session).tick_seconds
        offers += (Offer("wait", seconds=each) for each in (None, *(each for each in _LONG_WAITS if each > tick)))
        return sorted(offers, key=repr)

    @cached_property
    def held(self) -> list[Claim]:
        (rows,) = self._solve("tellable")
        return sorted(filter(None, (self.session.claim_terms.claim(node) for (node,) in rows)), key=repr)

    @cached_property
    def claims(self) -> list[Claim]:
        """Those that she can tell."""
        return [claim for claim, _ in sayable(self.reader, self.held)] if self._is_guarded else self.held

    @cached_property
    def covers(self) -> list[tuple[Name, Claim]]:
        """What her closed guards have her say, if she is asked about an entity."""
        (rows,) = self._solve("cover_for")
        found = ((entity, self.session.claim_terms.claim(node)) for entity, node in rows)
        return sorted(((entity, claim) for entity, claim in found if claim and isinstance(entity, Name)), key=repr)

    @cached_property
    def topics(self) -> list[Name]:
        """What she can ask about."""
        session, reader = self.session, self.reader
        texts = [*(text for (text,) in self._goals), *session.store.objects(Name(session.store.namespace), O.premise)]
        goals = ([text] if isinstance(text, Name) else wording.scan(str(text)) for text in texts)
        found = acquaintance.known_of(reader) | acquaintance.named_in(goals)
        entries = session.catalog.entries(found | set(self.here.near))
        return sorted(
            name for name, each in entries.items() if each.sort in ENTITY and each.sort != "portal" and name != O.world
        )

    @property
    def _goals(self) -> list[Values]:
        return rules.world_says(self.session, self.tick, "goal", self.agent)


def own_verb(session: Session, predicate: Name, thing: Name | None) -> Passage:
    before, _, after = str(session.catalog.entry(predicate).values[O.verb]).partition("{o}")
    return [before, *filter(None, [thing]), after]


def sayable(reader: Reader, claims: list[Claim]) -> Iterator[tuple[Claim, bool]]:
    """Those that the check of a spoken line would let stand, each with whether it is a lie."""
    if not claims:
        return
    given = claim_rows.rows_of(reader.session, [(reader.name, claim) for claim in claims])
    rows = rules.solve_as(reader, ("cut", "untold", "untruthful"), {**given, "viewer": [(reader.code,)]})
    cut, untold, lies = ({item for (item,) in each} for each in rows)
    yield from ((claim, n in lies) for n, claim in enumerate(claims) if n not in cut and n not in untold)


def premise(reader: Reader) -> str | None:
    texts = reader.session.store.objects(Name(reader.session.store.namespace), O.premise)
    return wording.reflowed(reader.render([wording.scan(str(texts[0]))])[0]) if texts else None
