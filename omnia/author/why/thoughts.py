"""Why she has a conclusion, a doubt or a trust, or has not: the author's rules of mind, tried on her mind."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

from omnia.author import past
from omnia.author.why.case import Case
from omnia.author.why.conditions import Conditions
from omnia.author.why.proofs import Derivation
from omnia.author.why.replies import Step
from omnia.datalog.proof import MOST_ALIKE
from omnia.datalog.proof_search import Attempt, Search, atom_of, filled
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.reasoning import kept, program
from omnia.knowledge.reasoning.grounds import Ground, Premise
from omnia.knowledge.reasoning.kept import Kept
from omnia.knowledge.reasoning.program import CONCLUDES, DOUBTS, TRUSTS
from omnia.knowledge.reasoning.rounds import Reasoner, Thoughts
from omnia.values import Name, Value

_IN_PASSING = ", in an earlier round of that reasoning"


def is_conclusion(case: Case, record: Value) -> bool:
    return case.session.reasons and case.link(record, O.concluded_by) is not None


def formed(case: Case, node: Name) -> Step:
    """A thought that was written, with the rule that gave it and what that rests on."""
    thought = past.thought_of(case.session, node)
    who, since = case.name(thought.agent), f"at tick {thought.tick}"
    if thought.speaker is None:
        text = f"{who} concluded {case.quoted(cast(Claim, thought.claim))} {since}"
    elif thought.claim is None:
        text = f"{who} came to trust {case.speaker(thought.speaker)} {since}"
    else:
        text = (
            f"{who} came to doubt the word of {case.speaker(thought.speaker)} on {case.quoted(thought.claim)} {since}"
        )

    def explain() -> Step:
        if (found := past.retrace(case.session, thought, case.tick)) is None:
            return case.step(True, text, None, None, [case.not_retraced(True)])
        with case.at(found.kept.tick or 0, found.version) as then:
            steps = _Reasoning(then, thought.agent, found.kept).premises(found.ground)
        again = f", and again at tick {found.kept.tick}" * (found.kept.tick != thought.tick)
        passing = _IN_PASSING * (found.ground.thoughts != found.kept.thoughts)
        return case.step(True, text + again + passing, found.ground.rule, None, steps)

    return case.once(node, True, text, explain)


def withdrawn(case: Case, node: Name) -> Step:
    thought, (reasoning,) = past.thought_of(case.session, node), case.session.store.subjects(O.withdraws, node)
    tick = case.tick_of(reasoning)
    with case.at(tick, case.version_of(reasoning)) as then:
        steps = lacking(then, thought.agent, None, thought.claim)
    text = f"{case.name(thought.agent)} withdrew that conclusion at tick {tick}, when it no longer followed"
    return case.step(False, text, case.rule("withdrawn"), None, steps)


def standing(case: Case, agent: Name, speaker: Name | None, claim: Claim | None) -> Name | None:
    """The node of such a thought of hers, under any spelling, if one is in force."""
    hers, value = _kept(case, agent), case.session.terms.value
    found = [hers.trusts.get(cast(Name, speaker))] if claim is None else []
    for each in case.session.claim_terms.spellings(claim, agent) if claim else ():
        drawn = hers.conclusions.get(each)
        found.append(hers.doubts.get((speaker, each)) if speaker else drawn and drawn.record)
    return next((cast(Name, value(code)) for code in found if code is not None), None)


def lacking(case: Case, agent: Name, speaker: Name | None, claim: Claim | None) -> list[Step]:
    """Where each rule stops that might have given her a conclusion, a doubt or a trust. None may fit."""
    if not case.session.reasons:
        return []
    if standing(case, agent, speaker, claim):
        return [case.not_retraced(False)]
    return _Reasoning(case, agent, _kept(case, agent)).lacking(speaker, claim)


def _kept(case: Case, agent: Name) -> Kept:
    code = case.session.terms.code(agent)
    return kept.of(case.session, [code], case.tick)[code]


class _Reasoning:
    def __init__(self, case: Case, agent: Name, hers: Kept) -> None:
        self._case, self._agent, self._kept = case, agent, hers
        self._code, self._who = case.session.terms.code(agent), case.name(agent)
        self._mind = program.of(case.session)
        self._conditions = Conditions(case.session, self._mind.conditions)
        self._clues = case.clues(case, self._conditions, True)

    def _reasoner(self, tick: int) -> Reasoner:
        return Reasoner(self._case.session, tick, {self._code: self._kept.conclusions})

    def _rules(self, thoughts: Thoughts) -> tuple[Search, Derivation]:
        """The rules of mind, on her mind with these thoughts in it."""
        case, given = self._case, self._reasoner(self._case.tick).given({self._code: thoughts})
        search = case.own_rules_at(self._mind.plain, case.tick, None, self._conditions, given)
        # What she holds in another round is not what the story has.
        told = case.clues(case, self._conditions, thoughts == self._kept.thoughts)
        return search, Derivation(case, search, told.in_a_rule, self._conditions, in_words=True)

    def premises(self, ground: Ground) -> list[Step]:
        _, derivation = self._rules(ground.thoughts)
        hers, steps = {each.atom: each for each in ground.premises}, []
        met: set[object] = set()
        for literal in ground.rule.body:
            condition = filled(literal, ground.bindings)
            if premise := next((hers[atom] for atom in hers if atom == literal), None):
                # Two conditions may be met by the same thing.
                if (what := (premise.relation, premise.args)) not in met:
                    steps.append(self._premise(premise, self._conditions.text(condition)))
                met.add(what)
            else:
                steps += derivation.condition(condition, True, ground.bindings)
        return steps

    def _premise(self, premise: Premise, written: str) -> Step:
        case, ground = self._case, premise.ground
        if ground is None:
            return self._clues.met(premise)
        if premise.claim is None:
            return case.once(written, True, written, lambda: self._grounded(written, ground), as_written=True)
        if premise.record is not None:
            drawn = formed(case, cast(Name, case.session.terms.value(premise.record)))
        else:
            text = f"{self._who} concluded {case.quoted(premise.claim)}{_IN_PASSING}"
            drawn = case.once(text, True, text, lambda: self._grounded(text, ground))
        return self._clues.met(premise, [drawn]) if premise.relation == "o:refutes" else drawn

    def _grounded(self, text: str, ground: Ground) -> Step:
        return self._case.step(True, text, ground.rule, None, self.premises(ground))

    def lacking(self, speaker: Name | None, claim: Claim | None) -> list[Step]:
        case, terms = self._case, self._case.session.claim_terms
        relation = CONCLUDES if speaker is None else TRUSTS if claim is None else DOUBTS
        if not self._mind.plain.defines(relation):
            return []
        search, derivation = self._rules(self._kept.thoughts)
        start = (self._agent, *([speaker] if speaker else []))
        heads = [(*start, terms.node(each)) for each in terms.spellings(claim, self._agent)] if claim else [start]
        if follows := next(filter(None, (search.derive(relation, *head) for head in heads)), None):
            return [case.step(False, self._out_of_step(speaker, claim), follows)]
        what = "conclusion" if speaker is None else "trust" if claim is None else "doubt"
        steps, tried = list[Step](), set[object]()
        for head in heads:
            # "She believes that X" is tried only on the rules that X does not fit.
            said = terms.claim(head[-1]) if claim else None
            passed = set(tried) if said and said != said.held_by(self._agent) else ()
            for attempts in search.failures(atom_of(relation, head)):
                some = [each for each in islice(attempts, MOST_ALIKE + 1) if each.rule not in passed]
                tried.update(each.rule for each in some)
                steps += self._tries(
                    f"a rule would give {self._who} that {what}, but a condition fails", some, derivation
                )
        return steps

    def _tries(self, text: str, attempts: list[Attempt], derivation: Derivation) -> Iterator[Step]:
        case = self._case
        for attempt in attempts[:MOST_ALIKE]:

            def explain(attempt: Attempt = attempt) -> Step:
                return case.step(False, text, attempt, None, derivation.conditions(attempt))

            key = self._kept.tick, self._kept.thoughts, attempt.rule, attempt.met, attempt.failed
            yield case.once(key, False, text, explain, attempt)
        if len(attempts) > MOST_ALIKE:
            yield case.left_out(False, "other values that get as far")

    def _out_of_step(self, speaker: Name | None, claim: Claim | None) -> str:
        """Why she lacks what a rule gives on her mind as it is."""
        who, last = self._who, self._kept.tick

        def follows_at(tick: int) -> bool:
            conclusions, regard = self._reasoner(tick).think()[self._code]
            spellings = self._case.session.claim_terms.spellings(claim, self._agent) if claim else []
            if speaker is None:
                return not conclusions.isdisjoint(spellings)
            return any((speaker, each) in regard.doubts for each in spellings) if claim else speaker in regard.trusts

        if speaker is None and claim and (claim.at or 0) > self._case.tick:
            return "a rule gives it, but no conclusion is drawn of a tick still to come"
        if not follows_at(self._case.tick):
            return f"a rule gives it, but only in some rounds: the reasoning of {who} does not settle on it"
        if last is not None and follows_at(last):
            return f"a rule gives it, but from something backdated, written after {who} had reasoned at tick {last}"
        since = "by this tick" if last is None else f"since tick {last}"
        return f"a rule gives it, but nothing has made {who} reason {since}, as an advance would"
