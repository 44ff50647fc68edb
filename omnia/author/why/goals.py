"""Why a goal has an answer, or none. Where its proof reaches a public relation, the story takes over."""

from typing import cast

from omnia.author.query import datalog, time_limit
from omnia.author.why.beliefs import explain_claim
from omnia.author.why.case import Case
from omnia.author.why.clues import Clues
from omnia.author.why.conditions import Asked, Conditions
from omnia.author.why.proofs import Derivation, as_claim
from omnia.author.why.records import explain_record
from omnia.author.why.replies import Step
from omnia.datalog.engine import GOAL
from omnia.datalog.program import own
from omnia.datalog.proof import Proof
from omnia.datalog.proof_search import Attempt, atom_of
from omnia.datalog.syntax import Atom, Compare, Const, Rule
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.catalog import RECORD
from omnia.knowledge.core.patterns import Pattern
from omnia.values import Name, Value

_OF_A_RECORD = [
    name for name in rulebook.public() if rulebook.declared(*rulebook.CORE)[name].args[1:] in (("Record",), ("Event",))
]
# Each story takes dozens of queries, so past this many the rest are only spelt out.
_MOST_STORIES = 20


class _Stories:
    def __init__(self, case: Case, conditions: Conditions) -> None:
        self._case, self._clues = case, Clues(case, conditions)
        self._told: set[Asked] = set()

    def __call__(self, asked: Asked, holds: bool, _is_negated: bool) -> Step | None:
        if asked in self._told or len(self._told) == _MOST_STORIES:
            return None
        # A story is bounded by its steps, as when it is asked for alone, and its queries are slow to compile.
        with time_limit.untimed():
            step = self._story(asked, holds)
        if step:
            self._told.add(asked)
        return step

    def _as_written(self, asked: Asked, holds: bool, rule: Attempt | Rule | None, story: Step) -> Step:
        text = asked.text if holds else f"nothing gives {asked.text}"
        return self._case.step(holds, text, rule, None, [story]).model_copy(update={"text": text})

    def _story(self, asked: Asked, holds: bool) -> Step | None:
        case, relation, args = self._case, asked.relation, cast(tuple[Value | None, ...], asked.args)
        if relation.startswith("o:"):
            story = self._clues.in_a_goal(asked, holds)
            return story and self._as_written(asked, holds, None, story)
        if any(isinstance(each, Claim | Pattern) for each in asked.args):
            return None
        if relation == "canon" and not holds and (claim := as_claim(case, *args)):
            return explain_claim(case, None, claim)[1]
        if relation == "transmitted" and holds:
            teller, hearer, telling = cast(tuple[Name, ...], args)
            text = f"{case.name(teller)} told {case.name(hearer)} at tick {case.tick_of(telling)}"
            return case.step(True, f"{text}, in {case.record(telling)}", case.now.derive(relation, *args), telling)
        if relation not in ("believes", *_OF_A_RECORD) or case.sort(args[0]) != "agent":
            return None
        agent = cast(Name, args[0])
        if relation == "believes":
            claim = as_claim(case, *args[1:])
            return None if claim is None else explain_claim(case, agent, claim)[1]
        if case.sort(args[1]) not in RECORD:
            return None
        _, step = explain_record(case, agent.id, cast(Name, args[1]))
        if relation == "may_know":
            return step
        return self._as_written(asked, holds, case.now.derive(relation, *args) or case.rule(relation, *args), step)


def explain_goal(case: Case, text: str, rules: str | None) -> tuple[str, Step]:
    goal, program, made = datalog.goal_program(case.session, text, rules)
    conditions, anything = Conditions(case.session, made), [None] * len(goal.head.args)
    search = case.own_rules_at(program, case.tick, None, conditions)
    answers, derivation = (
        search.rows(own(GOAL), *anything),
        Derivation(case, search, _Stories(case, conditions), conditions),
    )
    proof = derivation.prove(atom_of(own(GOAL), answers[0] if answers else anything), bool(answers))
    if answers:
        count = f", the first of {len(answers):,} answers" if len(answers) > 1 else ""
        outcome = f"at tick {case.tick}, the goal holds{_values(conditions, goal, proof)}{count}"
        return "yes", case.step(True, outcome, children=derivation.premises(proof))
    tries = [
        case.step(False, f"it fails{_values(conditions, goal, each)}", children=derivation.premises(each))
        for each in proof.premises
    ]
    steps = tries[0].children if len(tries) == 1 else tries
    steps += [case.left_out(False, "other values that get as far")] if proof.cut_short else []
    return "no", case.step(False, f"at tick {case.tick}, the goal has no answer", children=steps)


def _values(conditions: Conditions, goal: Rule, proof: Proof) -> str:
    pairs = zip(goal.head.args, cast(Atom, proof.literal).args, strict=True)
    known = [conditions.text(Compare("=", var, value)) for var, value in pairs if isinstance(value, Const)]
    return f" with {', '.join(known)}" if known else ""
