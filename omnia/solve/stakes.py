"""What the story can read, worked back from its endings. A move that changes none of it need not be tried."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import cast

from omnia.datalog.syntax import Const, Rule, Term, Var
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import SpeltClaim
from omnia.knowledge.core import patterns, rulebook
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.declarations import Scene
from omnia.knowledge.requests.writes import Commit, Fact, Holding, Transmit, of_scene
from omnia.knowledge.scenes import goals, plot, topics
from omnia.knowledge.scenes.topics import ANY, Condition, Topic
from omnia.story.turn import script
from omnia.values import NAMESPACE, Name, Value, name_of

# The heads by which a world has a say in her deeds, and whether more answers to each help her.
_OF_DEEDS = {"permitted": True, "discoverable": True, "forbidden": False}
# The relations on which her reasoning most bears.
_REASONED = ("believes", "o:holds", "o:refutes", "o:concludes", "o:doubts", "o:trusts")


class Stakes:
    """Unless it is `in_full`, it leaves out what is unlikely to matter: conditions on anything at all."""

    def __init__(
        self, session: Session, player: Name, targets: Collection[str], cues: Sequence[script.Cue], *, in_full: bool
    ) -> None:
        self._session, self.player, self.in_full = session, player, in_full
        self._rules = topics.rules_by_head(session)
        # Each with whether more answers to it help her, hinder her, or may do either.
        self.topics: dict[Topic, set[bool | None]] = {}
        # The topics that are asked about by each relation.
        self.asked: dict[str, set[Topic]] = {}
        # The things that a deed may need, and those that may open a guard, with its holder. `ANY` stands for all.
        self._tools: set[Value | None] = set()
        self.evidence: set[tuple[Value | None, Value | None]] = set()
        self.has_routines = "routine" in self._rules
        # The story reads something that no state keeps, so no search can be called exhaustive.
        self.is_partial = False
        self._conditions: list[Condition] = []
        self._taken: set[object] = set()
        self._waiting: list[tuple[Topic, bool | None]] = []
        declared = plot.of(session)
        self._effects = {id_: list(_effects(each)) for id_, each in declared.scenes.items()}
        self.scenes: dict[str, set[bool | None]] = {}
        for id_, ending in declared.endings.items():
            self._add(self._goal(ending.when), id_ in targets)
        for head, helps in _OF_DEEDS.items():
            self._add_head(head, helps, player)
        self._add_head("routine", None)
        self._spread()
        # A Fact may move someone, shut a door or put someone to sleep.
        for id_ in (each for each, scene in declared.scenes.items() if each not in self.scenes and _sets_facts(scene)):
            self._add_scene(id_, True)
        self._spread()
        self._time(cues)

    @property
    def of_minds(self) -> list[Topic]:
        return [each for each in self.topics if each.mind != O.Narrator and each.predicate != O.record]

    def helps(self, topic: Topic) -> set[bool | None]:
        """Empty if nothing reads it."""
        return {
            helps for each, its in self.topics.items() if each.meets(topic) and _is_alike(each, topic) for helps in its
        }

    def is_a_tool(self, thing: Value | None) -> bool:
        return thing is not None and bool(self._tools & {ANY, thing})

    def is_evidence(self, thing: Value | None, holders: Collection[Value] | None = None) -> bool:
        """Whether the sight of it may open a guard of one of those, or of anyone."""
        return any(
            each in (ANY, thing) and (holders is None or who is ANY or who in holders) for who, each in self.evidence
        )

    def asks(self, relations: Collection[str], topic: Topic) -> bool:
        """Whether a condition on one of those relations reads it, under either spelling."""
        spellings = [topic, *(each for each in self._same(topic) if each.predicate != O.is_really)]
        return any(each.meets(it) for name in relations for each in self.asked.get(name, ()) for it in spellings)

    def _goal(self, text: str) -> Rule:
        return goals.parsed(text, self._session.store.namespace)

    def _add_head(self, head: str, helps: bool | None, *args: Value | None) -> None:
        for rule in self._rules.get(head, ()):
            self._add(rule, helps, *args)

    def _add(
        self,
        rule: Rule,
        helps: bool | None,
        *args: Value | None,
        named: Mapping[Term | None, Value | None] | None = None,
    ) -> None:
        """As it is asked with those first arguments, and with those values `named` for its variables."""
        bound = topics.bindings(rule, [None if each is None else Const(each) for each in args])
        more: dict[Term, Term] = {
            var: Const(value) for var, value in (named or {}).items() if isinstance(var, Var) and value is not ANY
        }
        if bound is None or (key := (id(rule), helps, args, *more.items())) in self._taken:
            return
        self._taken.add(key)
        for condition in topics.conditions(self._rules, rule, helps, {**bound, **more}):
            self._conditions.append(condition)
            if condition.relation == "handles":
                self._add_tool(rule, condition)
            elif condition.relation == "triple":
                self.is_partial |= not _is_declared(condition)
            else:
                found = [each for each in topics.topics_of(condition) if self.in_full or not _is_vague(each)]
                self._waiting += ((each, condition.helps) for each in found)
                self.asked.setdefault(condition.relation, set()).update(found)

    def _add_tool(self, rule: Rule, condition: Condition) -> None:
        guard, thing = (
            each.value if isinstance(each, Const) else ANY
            for each in (next(iter(rule.head.args), None), condition.args[1])
        )
        if rule.head.relation != "released":
            self._tools.add(thing)
            return
        holders = self._session.store.objects(guard, O.holder) if isinstance(guard, Name) else [ANY]
        self.evidence.update((holder, thing) for holder in holders)

    def _add_scene(self, id_: str, helps: bool | None) -> None:
        helps = None if self.in_full else helps
        if helps not in self.scenes.setdefault(id_, set()):
            self.scenes[id_].add(helps)
            scene = plot.of(self._session).scenes[id_]
            self._add(self._goal(scene.when), helps)
            self._waiting += ((Topic(ANY, O.record, name_of(each)), helps) for each in scene.after)
            for request in (each for each in scene.requests if each.get("concluded")):
                topic = _topic(name_of(request["from"]), of_scene([request], 0)[0])
                self._waiting.append((topic, helps))
                self.asked.setdefault("o:concludes", set()).add(topic)

    def _spread(self) -> None:
        while self._waiting:
            topic, helps = self._waiting.pop()
            self.is_partial |= topic.predicate == O.record and topic.subject is ANY
            key = topic, helps, self.asks(_REASONED, topic)
            if (_is_vague(topic) and not self.in_full) or key in self._taken:
                continue
            self._taken.add(key)
            self.topics.setdefault(topic, set()).add(helps)
            self._waiting += ((each, helps) for each in self._same(topic))
            for id_, effects in self._effects.items():
                if any(topic.meets(each) and _is_alike(topic, each) for each in effects):
                    self._add_scene(id_, helps)
            if topic.mind != O.Narrator and topic.predicate != O.record:
                self._behind(topic, helps)

    def _same(self, topic: Topic) -> Iterator[Topic]:
        """The other ways to say it."""
        session = self._session
        if (converse := session.catalog.converses().get(cast(Name, topic.predicate))) is not None:
            yield Topic(topic.mind, converse, topic.object, topic.subject)
        if session.guises and topic.mind != O.Narrator and topic.predicate != O.record:
            yield Topic(topic.mind, O.is_really)
            for guise in session.terms.values([code for (code,) in session.guises]).values():
                yield from (topic._replace(subject=guise), topic._replace(object=guise)) if self.in_full else ()

    def _behind(self, topic: Topic, helps: bool | None) -> None:
        """What she holds rests on her reasoning, on what she is granted, and on what others will tell her."""
        is_reasoned = self.in_full or self.asks(_REASONED, topic)
        for head in rulebook.public("drawn") if is_reasoned else ():
            for rule in self._rules.get(head, ()):
                claim = patterns.within(rule.body, "").get(cast(Var, rule.head.args[-1]))
                drawn = next(topics.topics_of(Condition("o:holds", rule.head.args, claim, None, rule)))
                if drawn._replace(object=ANY).meets(topic):
                    # A conclusion may also overturn what she holds.
                    is_plain = head == "o:concludes" and not self.in_full and claim is not None and claim.affirms
                    named = (
                        {}
                        if claim is None or self.in_full
                        else {claim.subject: topic.subject, claim.object: topic.object}
                    )
                    self._add(rule, helps if is_plain else None, topic.mind, named=named)
        self._add_head("released", True, ANY, ANY if self._session.guises and self.in_full else self.player)
        if self.in_full:
            self._add_head("entitled", None, topic.mind)
            self._add_head("discreet", None)
            self._waiting.append((topic._replace(mind=ANY), None))

    def _time(self, cues: Sequence[script.Cue]) -> None:
        """`turns_at` has the ticks at which time changes anything, and `awaited` those that are worth waiting for."""
        scenes = [plot.of(self._session).scenes[id_] for id_ in self.scenes]
        clocked = [each for each in self._conditions if each.relation == "now"]
        dates = [each.claim.at for each in self._conditions if each.claim and each.claim.at]
        now = self._session.store.version.last_tick
        # What she saw at a tick of play is no part of a state.
        self.is_partial |= any(isinstance(each, Var) or cast(int, each.value) >= now for each in dates)
        fixed = {*map(script.tick_of, cues), *(each.since for each in scenes)}
        fixed |= {each.value + 1 for each in dates if isinstance(each, Const) and isinstance(each.value, int)}
        hoped, feared = (
            topics.turns_at(each for each in clocked if (each.helps is False) == it) for it in (False, True)
        )
        ends = {each.until + 1 for each in scenes if each.until is not None}
        self.awaited = None if hoped is None else sorted(fixed | hoped | (ends if self._may_hinder() else set()))
        self.turns_at = None if hoped is None or feared is None else sorted(fixed | hoped | feared | ends)

    def _may_hinder(self) -> bool:
        """She may have to wait for a scene's last tick to pass."""
        return any(helps != {True} for helps in self.scenes.values())


def _is_vague(topic: Topic) -> bool:
    return topic.predicate is ANY or (topic.predicate == O.located_in and topic[2:] == (ANY, ANY))


def _is_alike(one: Topic, other: Topic) -> bool:
    """A topic with any predicate is about claims, and not about records."""
    return (one.predicate == O.record) == (other.predicate == O.record) or other == Topic()


def _is_declared(condition: Condition) -> bool:
    """Whether a `triple` asks only about what no move writes."""
    subject, property_, _ = (each.value if isinstance(each, Const) else None for each in condition.args)
    return isinstance(property_, Name) and (not property_.text.startswith(NAMESPACE) or subject is not None)


def _sets_facts(scene: Scene) -> bool:
    return any(
        isinstance(each, Commit)
        and (any(isinstance(r, Fact) for r in each.records) or (each.event and (each.event.sets or each.event.does)))
        for each in of_scene(scene.requests, 0)
    )


def _effects(scene: Scene) -> Iterator[Topic]:
    yield Topic(ANY, O.record, name_of(scene.id))
    for request in of_scene(scene.requests, 0):
        if isinstance(request, Transmit):
            yield _topic(name_of(request.to), request)
            yield from [Topic(ANY, O.record, name_of(request.id))] if request.id else ()
        elif isinstance(request, Commit):
            event = request.event
            claims = [*event.sets, *event.does, *event.shows, *event.says, *event.lies] if event else []
            claims += (each.claim for each in request.records if isinstance(each, Fact | Holding) and each.claim)
            yield from (_of_claim(ANY, each) for each in claims)
            yield from (
                Topic(ANY, O.record, name_of(each.id)) for each in (event, *request.records) if each and each.id
            )
        else:
            yield Topic()


def _topic(mind: Name, request: object) -> Topic:
    claim = request.claim or request.concluded if isinstance(request, Transmit) else None
    return Topic(mind) if claim is None else _of_claim(mind, claim)


def _of_claim(mind: Name | None, claim: SpeltClaim) -> Topic:
    """With any object, since one value may put another out."""
    return Topic(mind, name_of(claim.predicate), name_of(claim.subject))
