"""What a conclusion, a doubt or a trust rests on: the rule that gives it, and the records behind its conditions.

Nothing of this is stored. It is worked out from her mind as it is, so it names only what she has now.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from omnia.datalog.sources import Row
from omnia.datalog.syntax import Atom, Const, Rule, Term, Var
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import claim_rows
from omnia.knowledge.core.patterns import Pattern
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import program
from omnia.knowledge.reasoning.kept import Kept
from omnia.knowledge.reasoning.program import CONCLUDES, DOUBTS, EXPLAINING, TRUSTS
from omnia.knowledge.reasoning.rounds import Conclusions, Reasoner, Regard, Thoughts
from omnia.values import Name, Truth, Value, sort_key

Values = tuple[Value | Claim, ...]
# A relation of the world's, and one of its rows.
Key = tuple[str, Values]


class Premise(NamedTuple):
    """A condition that reads her mind, and is met."""

    # The atom that stands for it in the rule, and its relation and arguments as the author wrote them.
    atom: Atom | None
    relation: str
    args: Values
    # What she has that meets it, which for `o:refutes` is the claim that clashes; and by which record.
    claim: Claim | None = None
    record: int | None = None
    # Of a conclusion, or of a relation of the world's that reads her mind.
    ground: "Ground | None" = None


@dataclass
class Ground:
    rule: Rule
    bindings: dict[Var, Value]
    # Those of the round on which the rule holds.
    thoughts: Thoughts
    premises: list[Premise] = field(default_factory=list)

    def of_her_mind(self) -> Iterator[Premise]:
        """Its premises, with each that is a relation of the world's replaced by its own."""
        for each in self.premises:
            yield from each.ground.of_her_mind() if each.ground and each.claim is None else [each]


class _Way(NamedTuple):
    key: Key
    ground: Ground
    # For each premise, the row that must be proved first.
    after: list[Key | None]


class Grounds:
    """Of one agent's thoughts, as they are `kept`. Under a screen, only those that rest on what it lets through.

    A conclusion may rest on one that she drew in passing and gave up. Only `in_passing` finds those, at more cost.
    """

    def __init__(
        self,
        session: Session,
        agent: int,
        kept: Kept,
        screen: Mapping[str, Collection[Row]] | None = None,
        *,
        doubts: Collection[tuple[Name, Claim]] = (),
        in_passing: bool = False,
    ) -> None:
        self._session, self._agent, self._kept, self._tick = session, agent, kept, kept.tick or 0
        self._name = cast(Name, session.terms.value(agent))
        self._mind, self._doubts = program.of(session), doubts
        self._reasoner = Reasoner(session, self._tick, {agent: kept.conclusions}, screen)
        self._found: dict[Key, Ground] = {}
        conclusions, regard = kept.thoughts
        self._prove(ways := self._ways(kept.thoughts))
        if in_passing and any(self.of_conclusion(each) is None for each in conclusions):
            rounds: list[Conclusions] = self._reasoner.rounds(agent, regard)
            self._prove([*ways, *(way for each in rounds for way in self._ways(Thoughts(each, regard)))])
        if in_passing and any(self.of_doubt(*each) is None for each in doubts):
            # A doubt may have put out its own ground, as when two call each other liars.
            start = Thoughts(self._reasoner.rounds(agent, Regard())[-1])
            self._prove([*ways, *self._ways(start)])

    def of_conclusion(self, claim: Claim) -> Ground | None:
        return self._found.get((CONCLUDES, (self._name, claim)))

    def of_doubt(self, speaker: Name, claim: Claim) -> Ground | None:
        """Of one of the `doubts` that were asked about."""
        return self._found.get((DOUBTS, (self._name, speaker, claim)))

    def of_trust(self, speaker: Name) -> Ground | None:
        return self._found.get((TRUSTS, (self._name, speaker)))

    def _prove(self, ways: list[_Way]) -> None:
        """The shallowest proofs first, so that none leads back to itself."""
        while ready := [way for way in ways if way.key not in self._found and all(map(self._is_proved, way.after))]:
            for key, ground, after in ready:
                if key not in self._found:
                    grounds = (each and self._found[each] for each in after)
                    premises = [each._replace(ground=its) for each, its in zip(ground.premises, grounds, strict=True)]
                    self._found[key] = Ground(ground.rule, ground.bindings, ground.thoughts, premises)

    def _is_proved(self, key: Key | None) -> bool:
        return key is None or key in self._found

    def _ways(self, thoughts: Thoughts) -> list[_Way]:
        session, mind, code = self._session, self._mind, self._session.terms.code
        given = self._reasoner.given({self._agent: thoughts})
        explaining = [
            (self._agent, code(speaker), code(session.claim_terms.node(each)))
            for speaker, claim in self._doubts
            for each in session.claim_terms.spellings(claim, self._name)
        ]
        wanted = tuple(each.relation for each in mind.instances)
        asked = {**given, EXPLAINING: explaining}
        solved = session.solve_in(mind.program, self._tick, wanted, asked, session.limits, mind.asked)
        grounds = [
            Ground(each.rule, dict(zip(each.variables, row, strict=True)), thoughts)
            for each, rows in zip(mind.instances, solved, strict=True)
            for row in sorted(
                (tuple(map(session.terms.value, row)) for row in rows), key=lambda row: [*map(sort_key, row)]
            )
        ]
        for ground in grounds:
            ground.premises += filter(None, (self._premise(each, ground.bindings) for each in ground.rule.body))
        self._find_records([ground for ground in grounds if ground.premises], given)
        return [_Way(self._key(each.rule.head, each.bindings), each, self._after(each)) for each in grounds]

    def _key(self, head: Atom, bindings: Mapping[Var, Value]) -> Key:
        values = self._values(head.args, bindings)
        if head.relation in (CONCLUDES, DOUBTS) and isinstance(claim := values[-1], Claim):
            return head.relation, (*values[:-1], claim.held_by(self._name))
        return head.relation, values

    def _values(self, args: Collection[Term | Pattern], bindings: Mapping[Var, Value]) -> Values:
        def value(arg: Term | Pattern) -> Value | Claim:
            if isinstance(arg, Pattern):
                return cast(Claim, arg.claim(bindings))
            found = arg.value if isinstance(arg, Const) else bindings[arg]
            return self._session.claim_terms.claim(found) or found

        return tuple(map(value, args))

    def _premise(self, literal: object, bindings: Mapping[Var, Value]) -> Premise | None:
        if not isinstance(literal, Atom):
            return None
        condition = self._mind.conditions.get(literal.relation)
        relation = condition.relation if condition else literal.relation
        if relation not in self._mind.readers:
            return None
        args = self._values(condition.args if condition else literal.args, bindings)
        if relation == "believes":
            return Premise(
                literal, relation, args, Claim((), cast(Name, args[1]), cast(Name, args[2]), cast(Value, args[3]), True)
            )
        if relation == "witnessed":
            return Premise(literal, relation, args, None, self._session.terms.code(cast(Name, args[1])))
        return Premise(literal, relation, args, cast(Claim, args[-1]) if relation.startswith("o:") else None)

    def _find_records(self, grounds: list[Ground], given: Mapping[str, Collection[Row]]) -> None:
        session, value = self._session, self._session.terms.value
        claims = list(dict.fromkeys(each.claim for ground in grounds for each in ground.premises if each.claim))
        asked = claim_rows.rows_of(session, [(self._name, claim) for claim in claims])
        held, heard = session.solve(self._tick, "premise", "word_premise", **given, **asked) if claims else ([], [])
        order = session.store.describe({row[2] for row in (*held, *heard)}, O.order)
        found: dict[tuple[Claim, object], tuple[Claim, int]] = {}
        # Of several records that would do, the earliest is named.
        for item, how, record, *key in sorted(
            (*held, *heard), key=lambda row: (order[row[2]].get(O.order, 0), repr([*map(value, row[3:])]))
        ):
            claim = had = claims[item]
            if key:
                subject, predicate, object_, sign = map(value, key)
                had = claim._replace(
                    subject=cast(Name, subject),
                    predicate=cast(Name, predicate),
                    object=object_,
                    affirms=sign is Truth.TRUE,
                )
            found.setdefault((claim, value(how)), (had, record))
        for ground in grounds:
            for n, each in enumerate(ground.premises):
                by = each.args[1] if each.relation == "o:heard" else each.relation.replace("believes", "o:holds")
                if each.claim and (each.claim, by) in found:
                    claim, record = found[each.claim, by]
                    ground.premises[n] = each._replace(claim=claim, record=record)

    def _after(self, ground: Ground) -> list[Key | None]:
        """A supposed conclusion is its own record, and is given here the one that was written, if there is one."""
        after: list[Key | None] = []
        for n, each in enumerate(ground.premises):
            drawn = (
                None if each.record is None else self._session.claim_terms.claim(self._session.terms.value(each.record))
            )
            if drawn is not None:
                standing = self._kept.conclusions.get(drawn)
                ground.premises[n] = each._replace(record=standing and standing.record)
                after.append((CONCLUDES, (self._name, drawn)))
            else:
                after.append(None if each.claim or each.record is not None else (each.relation, each.args))
        return after
