"""Why a mind holds a claim or does not: what decides it, what became of her own entries, and the ways that failed."""

from typing import NamedTuple, cast

from omnia.author.why import notices, records
from omnia.author.why.case import Case, listed
from omnia.author.why.perception import VERBS, Scene
from omnia.author.why.records import Gain
from omnia.author.why.replies import Step
from omnia.datalog.proof_search import Attempt, Values
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim, chain_node, links
from omnia.knowledge.core import rulebook
from omnia.values import Name, Truth, Value, from_json

_OUTCOMES = {
    "holds": "{who} holds {claim}",
    "doubts": "{who} has only doubts about {claim}",
    "withheld": "{who} has suppressed {claim}",
    "future": "{who} does not yet hold {claim}",
}
_DOUBTED, _IN_VIEW = rulebook.constant("tier:doubted"), rulebook.constant("tier:in-view")
# The number under which the one claim is put to the rules.
_ITEM = 0
_MOST_OUTRANKED = 2


class Entry(NamedTuple):
    """The end of a row of `entry`."""

    subject: Name
    predicate: Name
    question: Value
    answer: Value
    tier: int
    tick: int
    order: int
    record: Name


class Mind:
    """A reader and a chain, asked about one claim."""

    def __init__(self, case: Case, agent: Name, claim: Claim) -> None:
        if claim.believers[:1] == (agent,):
            claim = claim._replace(believers=claim.believers[1:])
        self._case, self._agent, self._claim = case, agent, claim
        self._who = "canon" if agent == O.Narrator else case.name(agent)
        self._chain, self._sign = chain_node(claim.believers), from_json(claim.affirms)
        self._mind = agent, self._chain
        self._key = claim.subject, claim.predicate, claim.object
        # With a symmetric or an inverse predicate, a claim has a second spelling, and so a second slot.
        self._spellings = [claim]
        if case.session.catalog.converses():
            self._spellings += [
                claim._replace(subject=cast(Name, claim.object), predicate=cast(Name, other), object=claim.subject)
                for _, other in case.now.rows("converse", claim.predicate, None)
            ]
        claimed = (_ITEM, *self._mind, *self._key, self._sign)
        self._rules = case.rules_at(case.tick, claimed=[claimed], link=links(claim.believers))

    def judgement(self) -> str:
        return str(self._rules.rows("judgement", _ITEM, None)[0][1])

    def explain(self) -> tuple[str, Step]:
        case, rules, claim = self._case, self._rules, self._claim
        verdict = str(rules.rows("verdict", _ITEM, None)[0][1])
        key = *self._mind, *self._key
        rule = rules.derive("opinion", *key, None)
        if rule is None:
            rule = rules.derive("fits", _ITEM, rules.rows("step", None, verdict)[0][0])
        deciding, template = None, _OUTCOMES.get(verdict, "{who} does not hold {claim}")
        if rule and rule.premise("on_key"):
            deciding = self._best(*self._key)
        elif rule and rule.premise("on_slot"):
            others = self._other_values()
            deciding = next(
                (e for e in others if rules.rows("current", *self._mind, *e[:2], e.answer, None, None)), None
            )
        children = [] if deciding is None else self._support(deciding, verdict)
        if deciding and verdict == "holds":
            children += self._outranked(deciding)
        else:
            entries = self._entries(*self._key)
            mine = [e for e in entries if e.answer == self._sign or (verdict == "doubts" and e.tier == _DOUBTED)]
            children += case.some(False, mine, lambda entry: self._fate(entry, deciding))
            masked = self._under_guises()
            children += [*masked, *self._failed_ways({entry.record for entry in mine}, is_explained=bool(masked))]
            if verdict == "unknown" and any(self._has_forgotten(entry) for entry in mine):
                template = "{who} has forgotten {claim}"
        outcome = template.format(who=self._who, claim=case.quoted(claim))
        return verdict, case.step(verdict == "holds", f"at tick {case.tick}, {outcome}", rule, None, children)

    def _has_forgotten(self, entry: Entry) -> bool:
        is_past = entry.tick <= self._case.tick
        return is_past and bool(self._case.now.rows("latest_transition", self._agent, entry.record, O.Forgotten))

    def _under_guises(self) -> list[Step]:
        """Where it is said of a guise and asked of its wearer, or the other way round, what keeps the two apart."""
        case, claim, steps = self._case, self._claim, []
        if claim.believers or self._agent == O.Narrator or case.now.rows("naming", claim.predicate):
            return []
        for guise, who in sorted(case.now.rows("has_worn", None, None), key=repr):
            swapped = {guise: who, who: guise}
            other = claim._replace(
                subject=cast(Name, swapped.get(claim.subject, claim.subject)),
                object=swapped.get(claim.object, claim.object),
            )
            if other == claim:
                continue
            twin = Mind(case, self._agent, other)
            taken = [row[2] for row in case.now.rows("unmasks", self._agent, guise, None)]
            apart = (
                f"takes {case.name(guise)} for {case.name(taken[0])}, and not"
                if taken
                else f"does not take {case.name(guise)}"
            )
            apart = f"{apart} for {case.name(who)}"
            if twin._rules.rows("current", *twin._mind, *twin._key, twin._sign, None):
                if who not in taken:
                    origin = twin._origin(cast(Entry, twin._best(*twin._key)))
                    text = f"{self._who} holds {case.quoted(other)}, but {apart}"
                    steps.append(case.step(False, text, case.rule("unmasks"), None, origin))
            elif events := [offer for offer in twin._offers(()) if case.sort(offer[0]) == "event"]:
                hers = {entry.record for entry in twin._entries(*twin._key)}
                if missed := [offer for offer in events if offer[0] not in hers]:
                    also = "" if who in taken else f", and {apart}"
                    text = f"{self._who} does not hold {case.quoted(other)} either{also}"
                    ways = case.some(False, missed, lambda offer: self._unreached(*offer))
                    steps.append(case.step(False, text, None, None, ways))
        return steps

    def _other_values(self) -> list[Entry]:
        """The best entry of each of the claim's slots, where that is not the claim."""
        found = [(self._best(each.subject, each.predicate, O.Which), each) for each in self._spellings]
        return [entry for entry, each in found if entry and entry.answer != each.object]

    def _best(self, *question: Value) -> Entry | None:
        if not (best := self._rules.derive("best", *self._mind, *question, None, None)):
            return None
        latest = cast(Attempt, self._rules.derive("latest", *cast(Values, best.premise("latest"))))
        return Entry._make(cast(Values, latest.premise("entry"))[2:])

    def _entries(self, *question: Value) -> list[Entry]:
        """For each record and answer, the latest entry so far or else the first to come. The latest go first."""
        rows = [Entry._make(row[2:]) for row in self._rules.rows("entry", *self._mind, *question, *[None] * 5)]
        rows.sort(key=lambda entry: (entry.tick, entry.order))
        past = [entry for entry in reversed(rows) if entry.tick <= self._case.tick]
        chosen: dict[tuple[Name, Value], Entry] = {}
        for entry in (*past, *rows):
            chosen.setdefault((entry.record, entry.answer), entry)
        return list(chosen.values())

    def _said(self, entry: Entry) -> str:
        of_slot = entry.question == O.Which
        value, affirms = (entry.answer, True) if of_slot else (entry.question, entry.answer == Truth.TRUE)
        return self._case.quoted(Claim(self._claim.believers, entry.subject, entry.predicate, value, affirms))

    def _gain(self, entry: Entry) -> Gain:
        """The row of `held` that the forward rules turned into an entry."""
        rules, _ = records.forward(self._case, self._agent, entry.record, entry.order)
        way = rules.rows("takes", self._agent, entry.record, None, None, None, entry.tick, entry.order)[0][2]
        ways = [gain for gain in records.gains(self._case, self._agent, entry.record) if gain.way == way]
        # An event's claims have orders of their own.
        return next((gain for gain in ways if gain.order == entry.order), ways[0])

    def _origin(self, entry: Entry) -> list[Step]:
        case, gain = self._case, self._gain(entry)
        steps = [records.gained(case, gain), *records.recall(case, self._agent, entry.record)]
        anywhere = (*self._mind, *entry[:4], None, *entry[5:])
        attempt = self._rules.derive("kept", *anywhere) or self._rules.derive("taken", *anywhere)
        stored = attempt.premise("in_mind") if attempt else None
        if stored and stored[-1] != rulebook.constant("echo:none"):
            guise, who = stored[-2:]
            text = f"{self._who} takes {case.name(guise)} for {case.name(who)}, so what goes for one goes for both"
            steps.append(case.step(True, text, attempt, entry.record))
        if attempt and attempt.premise("common"):
            others = listed(map(case.name, self._claim.believers))
            sense = O.Sight if gain.way == O.Seen else O.Sound
            shared = f"{others} seemed to {VERBS[sense]} it too"
            text = shared if case.sort(entry.record) == "event" else f"that telling is common ground with {others}"
            steps.append(case.step(True, text, attempt, entry.record))
        return steps

    def _support(self, entry: Entry, verdict: str) -> list[Step]:
        if verdict == "holds" and entry.question != O.Which:
            return self._origin(entry)
        only = ", which rules out any other" if entry.question == O.Which else ""
        text = f"{self._who} holds {self._said(entry)}{only}"
        return [self._case.step(True, text, self._case.rule("current"), None, self._origin(entry))]

    def _outranked(self, winner: Entry) -> list[Step]:
        """The latest of her claims that would say otherwise."""
        claim, case = self._claim, self._case
        rivals = [entry for entry in self._entries(*self._key) if entry.answer != self._sign]
        for each in self._spellings if claim.affirms else ():
            rivals += [e for e in self._entries(each.subject, each.predicate, O.Which) if e.answer != each.object]
        steps = []
        for entry in sorted(rivals, key=lambda entry: (-entry.tick, -entry.order)):
            if entry.tier != _DOUBTED and self._rules.rows("available", *self._mind, *entry[:3], *entry[4:7]):
                text = f"that outranks {self._said(entry)}, from {case.record(entry.record)}, {_why(winner, entry)}"
                steps.append(case.step(True, text, case.rule("best"), entry.record))
                if len(steps) == _MOST_OUTRANKED:
                    break
        return steps

    def _fate(self, entry: Entry, deciding: Entry | None) -> Step:
        """Why an entry of hers is not current."""
        case, way = self._case, records.way_in_words(self._case, self._gain(entry))
        if entry.tick > case.tick:
            return case.step(False, f"that comes later: {way}", case.rule("available"), entry.record)
        origin = self._origin(entry)
        if lapse := records.lapse(case, self._agent, entry.record):
            return lapse.model_copy(update={"children": [*origin, *lapse.children]})
        if entry.tier == _DOUBTED:
            text = f"{self._who} doubts {self._said(entry)}, and what is doubted is never current"
            return case.step(False, text, case.rule("tier", O.Doubts, None, None), entry.record, origin)
        rival = self._best(*self._key)
        if rival is None or rival.answer == entry.answer:
            rival = next(iter(self._other_values()), None)
        if rival is None:
            return case.step(False, "it is not current", None, entry.record, origin)
        text = f"{self._who} has it, but {self._said(rival)} displaces it, {_why(rival, entry)}"
        origin += [] if deciding and deciding.record == rival.record else self._origin(rival)
        return case.step(False, text, case.rule("best"), entry.record, origin)

    def _offers(self, believers: tuple[Name, ...]) -> list[tuple[Name, Value]]:
        """The records so far that state it of these believers, latest first, each with the sense that it needs."""
        case = self._case
        nodes = [each._replace(believers=believers).node for each in self._spellings]
        rows = {row[1:] for node in nodes for row in case.now.rows("offered_by", node, None, None, None)}
        return [(cast(Name, record), sense) for _, record, sense in sorted(rows, reverse=True)]

    def _failed_ways(self, hers: set[Name], *, is_explained: bool) -> list[Step]:
        case, claim = self._case, self._claim
        offers = [offer for offer in self._offers(claim.believers) if offer[0] not in hers]
        ways = [offer for offer in offers if self._agent != O.Narrator and case.sort(offer[0]) in ("event", "fact")]
        steps = case.some(False, ways, lambda offer: self._unreached(*offer))
        if claim.believers:
            plain = [offer for offer in self._offers(()) if offer[0] not in hers]
            steps += self._unshared(plain)
        if self._agent == O.Narrator:
            return steps if hers else [case.step(False, "no Fact so far states it")]
        if self._may_be_missed() and not any(case.link(record, O.denial) == claim.node for record in hers):
            offered = case.now.rows("offered_by", claim._replace(affirms=True).node, None, None, None)
            if facts := [cast(Name, row[2]) for row in offered if case.sort(row[2]) == "fact"]:
                steps.append(notices.unmissed(case, self._agent, claim, facts))
        theirs = [record for record, _ in offers if case.sort(record) in ("holding", "telling")]
        if others := [case.name(case.link(record, O.holder) or case.link(record, O.to)) for record in theirs]:
            text = f"holdings and tellings so far give it to {listed(others)}, and not to {self._who}"
            steps.append(case.step(False, text, None, theirs[0]))
        return (
            steps
            if steps or hers or is_explained
            else [case.step(False, "no Fact, event, holding or telling so far states it")]
        )

    def _may_be_missed(self) -> bool:
        """Whether it is the kind of claim that missing something gives."""
        claim = self._claim
        denies_a_place = (
            claim.predicate == O.located_in and not claim.affirms and self._case.sort(claim.object) == "place"
        )
        return denies_a_place and not claim.believers and claim.subject != self._agent

    def _unreached(self, record: Name, sense: Value) -> Step:
        case, what = self._case, self._case.record(record)
        if case.sort(record) == "event":
            lead = f"{what} {'shows' if sense == O.Sight else 'says'} it, but "
            if sense == O.Sound and self._is_lost_on_her(record):
                return case.step(False, f"{lead}its words did not tell {self._who} whom they meant", None, record)
            return records.unperceived(case, self._agent, record, sense, lead)
        text = f"{what} has not reached {self._who}"
        return case.step(False, text, None, record, notices.unnoticed(case, self._agent, record))

    def _is_lost_on_her(self, event: Name) -> bool:
        case = self._case
        rules = case.rules_at(case.tick, asked=[(self._agent, event)])
        return self._agent in case.values(event, O.heard_by) and bool(rules.rows("unfollowed", event, None))

    def _unshared(self, offers: list[tuple[Name, Value]]) -> list[Step]:
        """Why the records that state the innermost claim are no common ground for the chain."""
        case = self._case
        shared = [offer for offer in offers if case.sort(offer[0]) in ("event", "telling")]
        steps = case.some(False, shared, lambda offer: self._left_out(*offer))
        if len(shared) < len(offers):
            text = "a Fact or a holding states the claim itself, but only events and tellings are common ground"
            steps.append(case.step(False, text, None, next(offer[0] for offer in offers if offer not in shared)))
        return steps

    def _left_out(self, record: Name, sense: Value) -> Step:
        case, is_event = self._case, self._case.sort(record) == "event"
        lead = f"{case.record(record)} {'shows' if sense == O.Sight else 'says'} the claim itself, but "
        if is_event and self._agent not in case.values(record, O.seen_by if sense == O.Sight else O.heard_by):
            return records.unperceived(case, self._agent, record, sense, lead)
        if is_event and self._agent not in case.values(record, O.at_scene):
            text = f"{lead}{self._who} was not at the scene, to tell who else was"
            return case.step(False, text, None, record)
        attempt = self._rules.derive("left_out", self._chain, record, sense if is_event else O.Told)
        member = cast(Values, attempt.premise("within_chain"))[1] if attempt else self._agent
        if not is_event:
            return case.step(False, f"{lead}{case.name(member)} was no party to it", attempt, record)
        text = f"{lead}{case.name(member)} did not seem to {VERBS[sense]} it"
        return case.step(False, text, attempt, record, Scene(case, record).seeming(member, sense))


def _why(winner: Entry, loser: Entry) -> str:
    if winner.tier <= loser.tier:
        return "being later"
    return "being in view" if winner.tier == _IN_VIEW else "being known or remembered, which is firmer"


def explain_claim(case: Case, holder: Name | None, claim: Claim) -> tuple[str, Step]:
    if holder is not None:
        return Mind(case, holder, claim).explain()
    canon = Mind(case, O.Narrator, claim)
    # A nested claim is judged by the mind that it is about.
    judge = Mind(case, claim.believers[0], claim) if claim.believers else canon
    return canon.judgement(), judge.explain()[1]
