"""What of the world a goal reads. It may list more than the goal does read, and never less."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from omnia.datalog.syntax import BRACKETS, Aggregate, Atom, Body, Compare, Const, Not, Rule, Term, Var, variables
from omnia.graph.vocabulary import O
from omnia.knowledge.core import own_rules, patterns, rulebook
from omnia.knowledge.core.patterns import Pattern
from omnia.knowledge.core.session import Session
from omnia.values import Truth, Value

ANY = None
Known = Mapping[Term, Term]
_MOST_CALLS = 1000


class Topic(NamedTuple):
    """A key in a mind, which for canon is the narrator's. With the predicate o:record, the subject is a record."""

    mind: Value | None = ANY
    predicate: Value | None = ANY
    subject: Value | None = ANY
    object: Value | None = ANY

    def meets(self, other: "Topic") -> bool:
        return all(a is ANY or b is ANY or a == b for a, b in zip(self, other, strict=True))


class Condition(NamedTuple):
    """An atom on a relation that is not the world's to define, with its claim if it spells one out."""

    relation: str
    args: tuple[Term, ...]
    claim: Pattern | None
    # True where more answers to it can only help the goal, False where they can only hinder, and otherwise None.
    helps: bool | None
    rule: Rule


class Reads(NamedTuple):
    topics: frozenset[Topic]
    # The ticks at which time alone can change the answer, or None if it can at any.
    turns_at: frozenset[int] | None


def conditions(
    rules: Mapping[str, Sequence[Rule]], rule: Rule, helps: bool | None = True, known: Known | None = None
) -> Iterator[Condition]:
    """Those of a rule, and of the world's `rules` that it rests on, with the constants that each is handed."""
    waiting, seen = [(rule, helps, known or {})], set[object]()
    while waiting:
        rule, outer, known = waiting.pop()
        claims = patterns.within(rule.body, "")
        for atom, helps in _signed(rule.body, outer):
            args = tuple(known.get(each, each) for each in atom.args)
            if atom.relation in rules and atom.relation not in rulebook.public():
                # A recursion could hand on every combination of its constants.
                handed = tuple(each if isinstance(each, Const) and len(seen) < _MOST_CALLS else None for each in args)
                if (atom.relation, helps, handed) not in seen:
                    seen.add((atom.relation, helps, handed))
                    fitting = ((each, bindings(each, handed)) for each in rules[atom.relation])
                    waiting += ((each, helps, found) for each, found in fitting if found is not None)
            elif atom.relation not in BRACKETS:
                claim = claims.get(cast(Var, atom.args[-1])) if atom.args else None
                yield Condition(atom.relation, args, claim and _filled(claim, known), helps, rule)


def bindings(rule: Rule, handed: Sequence[Const | None]) -> Known | None:
    """Of the variables of its head, or None if the head does not fit."""
    pairs = [(arg, each) for arg, each in zip(rule.head.args, handed, strict=False) if each is not None]
    return None if any(isinstance(arg, Const) and arg != each for arg, each in pairs) else dict(pairs)


def _filled(claim: Pattern, known: Known) -> Pattern:
    value = claim.object and known.get(claim.object, claim.object)
    subject, predicate = (known.get(each, each) for each in (claim.subject, claim.predicate))
    return claim._replace(subject=subject, predicate=predicate, object=value)


def _signed(body: Body, helps: bool | None) -> Iterator[tuple[Atom, bool | None]]:
    for literal in body:
        match literal:
            case Atom():
                yield literal, helps
            case Not():
                yield literal.atom, None if helps is None else not helps
            case Aggregate():
                yield from _signed(literal.body, None)


def rules_by_head(session: Session) -> dict[str, list[Rule]]:
    found: dict[str, list[Rule]] = {}
    for rule in own_rules.world_rules(session):
        found.setdefault(rule.head.relation, []).append(rule)
    return found


def reads(session: Session, goal: Rule) -> Reads:
    found = list(conditions(session.from_declarations(rules_by_head), goal))
    return Reads(frozenset(topic for each in found for topic in _widened(session, each)), turns_at(found))


def _widened(session: Session, condition: Condition) -> Iterator[Topic]:
    """What she holds on one key also rests on whom she takes a guise for, on the converse, and on who was there."""
    claim, converses = condition.claim, session.catalog.converses()
    is_plain = condition.relation != "o:is_true" if claim is None else not claim.believers and claim.at is None
    for topic in topics_of(condition):
        has_converse = any(topic.predicate in (ANY, each) for each in converses)
        if topic.mind == O.Narrator and not is_plain:
            # A backdated Fact can change the past and leave the present as it is.
            yield Topic()
        elif topic.predicate == O.record or (
            is_plain and not has_converse and (topic.mind == O.Narrator or not session.guises)
        ):
            yield topic
        else:
            yield Topic(topic.mind)


def topics_of(condition: Condition) -> Iterator[Topic]:
    """As the condition names them."""
    relation, terms, claim = condition[:3]
    args = tuple(map(_value, terms))
    key = () if claim is None else (*map(_value, (claim.predicate, claim.subject)), _object(claim))
    if relation in ("fact", "canon"):
        yield Topic(O.Narrator, args[-2], args[-3], args[-1])
    elif relation == "believes":
        yield Topic(args[0], args[2], args[1], args[3])
    elif relation == "o:is_true":
        yield Topic(O.Narrator, *key)
    elif relation == "o:happened":
        yield Topic(ANY, O.record, args[0])
    elif relation == "transmitted":
        yield Topic(args[1], O.record, args[2])
    elif relation == "triple":
        yield Topic()
    elif relation in rulebook.public() and (roles := rulebook.declared(*rulebook.CORE)[relation].args)[0] == "Agent":
        yield Topic(args[0], O.record, args[1]) if roles[1] in ("Record", "Event") else Topic(args[0], *key)


def _value(term: Term) -> Value | None:
    return term.value if isinstance(term, Const) else ANY


def _object(claim: Pattern) -> Value | None:
    return Truth.TRUE if claim.object is None else _value(claim.object)


def turns_at(some: Iterable[Condition]) -> frozenset[int] | None:
    marks: set[Value | None] = set()
    for relation, args, claim, _, rule in some:
        if relation == "now":
            marks.update(_marks(args[0], rule))
        elif claim is not None:
            marks.update([] if claim.at is None else [_value(claim.at)])
        elif relation in rulebook.public() and rulebook.declared(*rulebook.CORE)[relation].args[-1] == "Claim":
            # A claim that is handed in may be about any tick. One that ranges is one that a record gives.
            marks.update([ANY] if _is_made(args[-1], rule.body) else [])
    if not all(isinstance(each, int) for each in marks):
        return None
    return frozenset(cast(int, each) + after for each in marks for after in (0, 1))


def _is_made(claim: Term, body: Body) -> bool:
    return isinstance(claim, Const) or sum(claim in variables(each) for each in body) > 1


def _marks(tick: Term, rule: Rule) -> Iterator[Value | None]:
    """The constants that the tick is compared with. `ANY` stands for any other use of it."""
    if isinstance(tick, Const):
        yield tick.value
    elif not tick.is_wildcard:
        uses = [each for each in (rule.head, *rule.body) if tick in variables(each) and each != Atom("now", (tick,))]
        # With no use here, it is inside an aggregate.
        yield from [] if uses and all(isinstance(each, Compare) for each in uses) else [ANY]
        yield from (
            _value(each.right if each.left == tick else each.left) for each in uses if isinstance(each, Compare)
        )
