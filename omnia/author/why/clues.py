"""The conditions that read a mind, in plain words, each with the story of how it is met or why it is not."""

from typing import cast

from omnia.author.why import beliefs, records, thoughts
from omnia.author.why.case import Case
from omnia.author.why.conditions import Asked, Conditions, fitted
from omnia.author.why.proofs import as_claim
from omnia.author.why.replies import Step
from omnia.datalog.proof import MOST_ALIKE
from omnia.datalog.syntax import Const
from omnia.graph.vocabulary import O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.catalog import ENTITY, RECORD
from omnia.knowledge.core.patterns import Pattern
from omnia.knowledge.reasoning.grounds import Premise
from omnia.values import Name, Value

# What is said where the condition is met, and where it is not.
_WORDS = {
    "o:holds": ("{who} holds {claim}", "{who} does not hold {claim}"),
    "o:knows": ("{who} knows {claim}", "{who} does not know {claim}"),
    "o:heard": ("{who} heard {claim} from {speaker}", "{who} has not heard {claim} from {speaker}"),
    "o:said": ("{who} said {claim}", "{who} has not said {claim}"),
    "o:lied": ("{who} said {claim} as a lie", "{who} has not said {claim} as a lie"),
    "o:refutes": (
        "{who} is sure of something that clashes with {claim}",
        "nothing that {who} knows or has concluded clashes with {claim}",
    ),
    "o:concludes": ("{who} concludes {claim}", "{who} has not concluded {claim}"),
    "o:doubts": ("{who} doubts {claim} from {speaker}", "{who} does not doubt the word of {speaker} on {claim}"),
    "o:trusts": ("{who} trusts {speaker}", "{who} does not trust {speaker}"),
}
_OF_A_SPEAKER = ("o:heard", "o:doubts", "o:trusts")
_DRAWN = ("o:concludes", "o:doubts", "o:trusts")


def _words(case: Case, relation: str, holds: bool, agent: Name, speaker: Name | None, claim: str) -> str:
    whom = "anyone" if speaker is None else case.speaker(speaker)
    return _WORDS[relation][not holds].format(who=case.name(agent), speaker=whom, claim=claim)


class Clues:
    """Unless it is `in_full`, a condition gets its words and no story."""

    def __init__(self, case: Case, conditions: Conditions, in_full: bool = True) -> None:
        self._case, self._conditions, self._in_full = case, conditions, in_full

    def met(self, premise: Premise, story: list[Step] | None = None) -> Step:
        """A premise, with how she came by the record that meets it."""
        case = self._case
        agent, claim = cast(Name, premise.args[0]), premise.claim
        record = None if premise.record is None else cast(Name, case.session.terms.value(premise.record))
        if claim is None:
            text = f"{case.name(agent)} witnessed {case.record(cast(Name, record))}"
            return case.step(True, text, None, record, records.having(case, agent, cast(Name, record)))
        relation = premise.relation.replace("believes", "o:holds")
        if story is None and record is not None:
            if relation in ("o:said", "o:lied"):
                story = [records.gained(case, g) for g in records.gains(case, agent, record) if g.way == O.Spoke]
            else:
                story = beliefs.Mind(case, agent, claim).given_by(record)
        if relation == "o:refutes":
            text = f"{case.name(agent)} is sure of {case.quoted(claim)}, which clashes with "
            text += case.quoted(cast(Claim, premise.args[-1]))
        else:
            speaker = cast(Name, premise.args[1]) if relation == "o:heard" else None
            text = _words(case, relation, True, agent, speaker, case.quoted(claim))
        return case.step(True, text, None, record, story or ())

    def in_a_rule(self, asked: Asked, holds: bool, is_negated: bool) -> Step | None:
        """Of a rule of mind. That she lacks what she must lack needs no story."""
        case, (relation, args, _) = self._case, asked
        in_full = self._in_full and (holds or not is_negated)
        if relation == "o:is_a" and case.sort(cast(Name, args[0])) in ENTITY and isinstance(args[1], Name):
            text = f"{case.name(cast(Name, args[0]))} is{'' if holds else ' not'} of the class {args[1].id}"
            return case.step(holds, text, None, cast(Name, args[0]))
        if relation == "witnessed" and case.sort(event := cast(Name, args[1])) == "event":
            agent = cast(Name, args[0])
            text = f"{case.name(agent)} {'witnessed' if holds else 'has not witnessed'} {case.record(event)}"
            story = records.explain_record(case, agent.id, event)[1].children if in_full else []
            return case.step(holds, text, None, event, story)
        if relation == "believes" and (claim := as_claim(case, *cast(tuple[Value, ...], args[1:]))):
            asked = Asked("o:holds", (args[0], claim), asked.text)
        return self._of_a_mind(asked, holds, in_full=in_full)

    def in_a_goal(self, asked: Asked, holds: bool) -> Step | None:
        case, (relation, args, _) = self._case, asked
        if relation == "o:is_true" and isinstance(args[0], Claim) and not args[0].believers:
            return beliefs.explain_claim(case, None, args[0])[1]
        if relation == "o:happened" and case.sort(record := cast(Name, args[0])) in RECORD:
            return case.step(holds, f"{case.record(record)} dates from tick {case.tick_of(record)}", None, record)
        return self._of_a_mind(asked, holds, in_full=True)

    def _of_a_mind(self, asked: Asked, holds: bool, *, in_full: bool) -> Step | None:
        case, (relation, args, _) = self._case, asked
        agent, claim = cast(Name, args[0]) if args else None, None if relation == "o:trusts" or not args else args[-1]
        if relation not in _WORDS or agent is None or case.sort(agent) != "agent":
            return None
        speaker = cast(Name | None, args[1]) if relation in _OF_A_SPEAKER else None
        if speaker is not None and case.sort(speaker) not in (*ENTITY, "event"):
            return None
        if isinstance(claim, Claim):
            what, like = case.quoted(claim), [claim]
        elif isinstance(claim, Pattern):
            what, like = f"anything like {self._conditions.pattern(claim)}", self._like(claim, relation)
        elif claim is None:
            what, like = "anything", []
        else:
            return None
        text = _words(case, relation, holds, agent, speaker, what)
        if not in_full:
            return case.step(holds, text)

        def told(each: Claim | None) -> Step:
            words = text if each is None else _words(case, relation, holds, agent, speaker, case.quoted(each))
            key = case.tick, case.version.id, relation, agent, speaker, each
            return case.once(key, holds, words, lambda: self._story(words, relation, holds, agent, speaker, each))

        if isinstance(claim, Claim) or relation == "o:trusts":
            return told(like[0] if like else None)
        more = [case.left_out(False, f"{len(like) - MOST_ALIKE} more of the kind")] if like[MOST_ALIKE:] else []
        return case.step(holds, text, None, None, [*map(told, like[:MOST_ALIKE]), *more])

    def _like(self, pattern: Pattern, relation: str) -> list[Claim]:
        """The claims that some record states, and that she could have had for it."""
        session, predicate = self._case.session, pattern.predicate
        if not isinstance(predicate, Const) or not self._in_full:
            return []
        nodes = session.terms.codes(session.store.subjects(O.predicate, predicate.value)).values()
        stated = set(claims.load(session.store, nodes).values())
        if isinstance(pattern.at, Const) and isinstance(date := pattern.at.value, int) and relation != "o:heard":
            canon = self._case.rules_at(date).rows("canon", None, predicate.value, None)
            stated.update(Claim((), cast(Name, s), cast(Name, p), o, True, date) for s, p, o in canon)
        found = (each for each in stated if fitted(pattern, each, {}) is not None)
        return sorted((each for each in found if session.claim_terms.fits(each)), key=repr)

    def _story(
        self, text: str, relation: str, holds: bool, agent: Name, speaker: Name | None, claim: Claim | None
    ) -> Step:
        case = self._case
        if relation in _DRAWN:
            if speaker is None and relation != "o:concludes":
                return case.step(holds, text)
            if holds and (node := thoughts.standing(case, agent, speaker, claim)):
                return thoughts.formed(case, node)
            ways = thoughts.lacking(case, agent, speaker, claim) or [case.step(False, "no rule of mind gives that")]
            return case.step(holds, text, None, None, ways)
        claim = cast(Claim, claim)
        mind = beliefs.Mind(case, agent, claim)
        if holds and (found := mind.premise(relation, speaker)):
            args = (agent, speaker, claim) if speaker else (agent, claim)
            return self.met(Premise(None, relation, args, found[0], case.session.terms.code(found[1])))
        return case.step(holds, text, None, None, [] if holds else self._lacking(mind, relation, agent, speaker, claim))

    def _lacking(
        self, mind: beliefs.Mind, relation: str, agent: Name, speaker: Name | None, claim: Claim
    ) -> list[Step]:
        case = self._case
        if relation == "o:heard":
            return mind.unheard(speaker)
        if relation in ("o:said", "o:lied"):
            return mind.unsaid()
        if relation == "o:refutes":
            if case.now.rows("changing", claim._replace(believers=()).chain, claim.predicate):
                return [
                    case.step(False, "it has no date and can change, so nothing refutes it", case.rule("is_refuted"))
                ]
            claim = claim._replace(affirms=not claim.affirms)
            mind = beliefs.Mind(case, agent, claim)
        verdict, story = mind.explain()
        if verdict != "holds":
            return [story] if relation == "o:refutes" else story.children
        if relation == "o:holds":
            text = "that is held only as the denial of another value, and to hold one is not to hold the other"
        else:
            text = f"{case.name(agent)} holds {case.quoted(claim)}, but no record gives it as known or remembered"
        return [case.step(False, text, None, None, story.children)]
