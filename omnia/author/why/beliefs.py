"""Why a mind holds a claim or does not: what decides it, what became of her own entries, and the ways that failed."""

from typing import NamedTuple, cast

from omnia.author.why import notices, records, thoughts
from omnia.author.why.case import Case, listed
from omnia.author.why.perception import VERBS, Scene
from omnia.author.why.replies import Step
from omnia.datalog.proof_search import Attempt, Values
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim, links
from omnia.knowledge.core import rulebook
from omnia.values import Name, Truth, Value, from_json

_OUTCOMES = {
    "holds": "{who} holds {claim}",
    "doubts": "{who} has only doubts about {claim}",
    "withheld": "{who} has suppressed {claim}",
    "future": "{who} does not yet hold {claim}",
}
_DOUBTED, _IN_VIEW = rulebook.constant("tier:doubted"), rulebook.constant("tier:in-view")
_TRUSTED, _CONCLUDED = rulebook.constant("tier:trusted"), rulebook.constant("tier:concluded")
_AS_THE_TICK_ENDS = rulebook.constant("order:last")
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
        claim = claim.held_by(agent)
        self._case, self._agent, self._claim = case, agent, claim
        self._who = "canon" if agent == O.Narrator else case.name(agent)
        self._chain, self._sign = claim.chain, from_json(claim.affirms)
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
        cells, has_dates = links(claim.believers, claim.at), [()] * (claim.at is not None)
        self._rules = case.rules_at(case.tick, claimed=[claimed], link=cells, has_dates=has_dates)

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
        if self._agent == O.Narrator and claim.at is not None and not claim.believers:
            outcome = f"at tick {case.tick}, {template.format(who=self._who, claim=case.quoted(claim))}"
            return verdict, case.step(verdict == "holds", outcome, rule, None, [self._as_canon_had_it(claim.at)])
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
            # She may have drawn it and withdrawn it many times, and the last of those is enough.
            redrawn = [entry for entry in mine if thoughts.is_conclusion(case, entry.record)][1:]
            children += case.some(
                False, [e for e in mine if e not in redrawn], lambda entry: self._fate(entry, deciding)
            )
            masked = self._under_guises()
            children += [*masked, *self._failed_ways({entry.record for entry in mine}, is_explained=bool(masked))]
            children += self._undrawn(children) if verdict != "holds" else []
            if verdict == "unknown" and any(self._has_forgotten(entry) for entry in mine):
                template = "{who} has forgotten {claim}"
        outcome = template.format(who=self._who, claim=case.quoted(claim))
        return verdict, case.step(verdict == "holds", f"at tick {case.tick}, {outcome}", rule, None, children)

    def _as_canon_had_it(self, date: int) -> Step:
        if date > self._case.tick:
            return self._case.step(False, f"tick {date} has not come")
        with self._case.at(date) as then:
            return Mind(then, O.Narrator, self._claim._replace(at=None)).explain()[1]

    def _undrawn(self, said: list[Step]) -> list[Step]:
        """Where the rules of mind stop. A conclusion that she has withdrawn may have said so already."""
        case = self._case
        if self._agent == O.Narrator or not case.session.reasons:
            return []
        if thoughts.standing(case, self._agent, None, self._claim):
            return []
        steps = thoughts.lacking(case, self._agent, None, self._claim)
        stops = {
            (each.rule, each.children[-1].text if each.children else None) for step in said for each in step.children
        }
        rules = {rule for rule, _ in stops}
        return [
            step
            for step in steps
            if step.rule not in rules or (step.children and (step.rule, step.children[-1].text) not in stops)
        ]

    def given_by(self, record: Name) -> list[Step]:
        """How a record of hers gave her the claim."""
        for entry in self._entries(*self._key):
            if (entry.record, entry.answer) == (record, self._sign):
                return self._origin(entry)
        return records.having(self._case, self._agent, record)

    def premise(self, relation: str, speaker: Name | None) -> tuple[Claim, Name] | None:
        """What she has that meets a condition on the claim, and the earliest record that gives it."""
        if relation == "o:heard":
            found = [(self._claim, row[2]) for row in self._rules.rows("word_premise", _ITEM, speaker, None)]
        else:
            rows = self._rules.rows("premise", _ITEM, relation, *[None] * 5)
            found = [(self._with(*row[3:]), row[2]) for row in rows]
        first = min(found, key=lambda each: cast(int, self._case.values(each[1], O.order)[0]), default=None)
        return first and (first[0], cast(Name, first[1]))

    def unheard(self, speaker: Name | None) -> list[Step]:
        """Why she does not have the claim on his word, or on anyone's."""
        case = self._case
        said = [record for record in self._spoken() if speaker in (None, record, *self._voices(record))]
        nobody = f"{'nobody has' if speaker is None else f'{case.speaker(speaker)} has not'} said it so far"
        return case.some(False, said, self._unheard) or [case.step(False, nobody)]

    def unsaid(self) -> list[Step]:
        """Why her own words do not count: they are lost to her, or else were no lie."""
        case = self._case

        def explain(record: Name) -> Step:
            if self._agent not in (case.link(record, O.from_), *case.values(record, O.heard_by)):
                return case.step(False, f"{self._who} did not hear those words, in {case.record(record)}", None, record)
            honest = case.step(False, f"{self._who} said it honestly, in {case.record(record)}", None, record)
            return records.lapse(case, self._agent, record) or honest

        hers = [each for each in self._spoken() if self._agent in (case.link(each, O.from_), case.link(each, O.actor))]
        return case.some(False, hers, explain)

    def _spoken(self) -> list[Name]:
        offers = self._offers(self._claim.believers)
        return [record for record, sense in offers if sense == O.Sound or self._case.sort(record) == "telling"]

    def _voices(self, record: Name) -> list[Value | None]:
        return [self._case.link(record, each) for each in (O.as_, O.from_, O.actor)]

    def _unheard(self, record: Name) -> Step:
        case, what = self._case, self._case.record(record)
        is_hers = self._agent in (
            *case.values(record, O.heard_by),
            case.sort(record) == "telling" and case.link(record, O.to),
        )
        if not is_hers and case.sort(record) == "telling":
            return case.step(False, f"{what} gives it to {case.name(case.link(record, O.to))}", None, record)
        if not is_hers or self._agent == case.link(record, O.actor) or self._is_lost_on_her(record):
            return self._unreached(record, O.Sound)
        if lapse := records.lapse(case, self._agent, record):
            return lapse
        if case.sort(record) == "event" and self._agent not in case.values(record, O.seen_by):
            return records.unperceived(case, self._agent, record, O.Sight, f"{self._who} heard {what}, but ")
        voice = next(filter(None, self._voices(record)), None)
        return case.step(
            False, f"in {what}, it seemed to be {case.name(voice) if voice else 'nobody'} who spoke", None, record
        )

    def _with(self, subject: Value, predicate: Value, value: Value, sign: Value) -> Claim:
        key = cast(Name, subject), cast(Name, predicate), value
        return Claim(self._claim.believers, *key, sign == Truth.TRUE, self._claim.at)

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
        rows.sort(key=lambda entry: (entry.tick, entry.order, entry.tier))
        past = [entry for entry in reversed(rows) if entry.tick <= self._case.tick]
        chosen: dict[tuple[Name, Value], Entry] = {}
        for entry in (*past, *rows):
            chosen.setdefault((entry.record, entry.answer), entry)
        return list(chosen.values())

    def _said(self, entry: Entry) -> str:
        of_slot = entry.question == O.Which
        value, sign = (entry.answer, Truth.TRUE) if of_slot else (entry.question, entry.answer)
        return self._case.quoted(self._with(entry.subject, entry.predicate, value, sign))

    def _gain(self, entry: Entry) -> records.Gain:
        """The row of `held` that the forward rules turned into an entry."""
        if entry.order == _AS_THE_TICK_ENDS:
            had = records.gains(self._case, self._agent, entry.record)
            return [gain for gain in had if gain.way == O.Sighted and gain.tick <= entry.tick][-1]
        rules, _ = records.forward(self._case, self._agent, entry.record, entry.order)
        way = rules.rows("takes", self._agent, entry.record, None, None, None, entry.tick, entry.order)[0][2]
        ways = [gain for gain in records.gains(self._case, self._agent, entry.record) if gain.way == way]
        # An event's claims have orders of their own.
        return next((gain for gain in ways if gain.order == entry.order), ways[0])

    def _origin(self, entry: Entry) -> list[Step]:
        case, gain = self._case, self._gain(entry)
        steps = [records.gained(case, gain), *records.recall(case, self._agent, entry.record)]
        anywhere: tuple[Value | None, ...] = (*self._mind, *entry[:4], None, *entry[5:])
        parts = [each for each in case.values(entry.record, O.part) if case.values(each, O.order) == [entry.order]]
        steps += (lie for part in parts for lie in records.lie_in(case, gain, case.values(part, O.claim)[0]))
        if self._claim.at is not None and (seen := self._rules.derive("bygone", *anywhere)):
            how = "had it in view as tick {} ended" if gain.way == O.Sighted else "saw it happen at tick {}"
            text = f"{self._who} {how.format(entry.tick)}, and so knows it of that tick"
            steps, anywhere = [case.step(True, text, seen, entry.record, steps)], cast(Values, seen.premise("kept"))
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
                drawn = self._origin(entry) if thoughts.is_conclusion(case, entry.record) else []
                steps.append(
                    case.step(True, text, case.rule("best"), entry.record, [*drawn, *self._trust(winner, entry)])
                )
                if len(steps) == _MOST_OUTRANKED:
                    break
        return steps

    def _trust(self, winner: Entry, loser: Entry) -> list[Step]:
        """The trust by which one word outranks another, if it does."""
        if not winner.tier == _TRUSTED > loser.tier:
            return []
        attempt = cast(Attempt, self._rules.derive("trusted_word", self._agent, winner.record, winner.order))
        speaker = cast(Name, cast(Values, attempt.premise("trusting"))[1])
        return [thoughts.formed(self._case, cast(Name, thoughts.standing(self._case, self._agent, speaker, None)))]

    def _doubted(self, entry: Entry, origin: list[Step]) -> Step:
        case, text = self._case, f"{self._who} doubts {self._said(entry)}, and what is doubted is never current"
        if thoughts.is_conclusion(case, entry.record):
            return cast(Step, records.torn(case, self._agent, entry.record, origin))
        attempt = (
            self._rules.derive("doubted_word", self._agent, entry.record, entry.order) if case.session.reasons else None
        )
        if attempt is None:
            return case.step(False, text, case.rule("tier", O.Doubts, None, None), entry.record, origin)
        _, speaker, claim = cast(Values, attempt.premise("doubting"))
        doubt = cast(Name, thoughts.standing(case, self._agent, cast(Name, speaker), case.claim(claim)))
        return case.step(False, text, attempt, entry.record, [*origin, thoughts.formed(case, doubt)])

    def _fate(self, entry: Entry, deciding: Entry | None) -> Step:
        """Why an entry of hers is not current."""
        case, way = self._case, records.way_in_words(self._case, self._gain(entry))
        if entry.tick > case.tick:
            way = f"tick {entry.tick} has not come" if entry.order == _AS_THE_TICK_ENDS else way
            return case.step(False, f"that comes later: {way}", case.rule("available"), entry.record)
        origin = self._origin(entry)
        if lapse := records.lapse(case, self._agent, entry.record):
            return lapse.model_copy(update={"children": [*origin, *lapse.children]})
        if entry.tier == _DOUBTED:
            return self._doubted(entry, origin)
        rival = self._best(*self._key)
        if rival is None or rival.answer == entry.answer:
            rival = next(iter(self._other_values()), None)
        if rival is None:
            return case.step(False, "it is not current", None, entry.record, origin)
        text = f"{self._who} has it, but {self._said(rival)} displaces it, {_why(rival, entry)}"
        origin += [] if deciding and deciding.record == rival.record else self._origin(rival)
        return case.step(False, text, case.rule("best"), entry.record, [*origin, *self._trust(rival, entry)])

    def _offers(self, believers: tuple[Name, ...], *, undated: bool = False) -> list[tuple[Name, Value]]:
        """The records so far that state it of these believers, latest first, each with the sense that it needs."""
        case = self._case
        nodes = [each._replace(believers=believers, at=None if undated else each.at).node for each in self._spellings]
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
        if claim.at is not None and not claim.believers:
            steps += self._unseen_then(claim.at, hers)
        if self._may_be_missed() and not any(case.link(record, O.denial) == claim.node for record in hers):
            offered = case.now.rows("offered_by", claim._replace(affirms=True).node, None, None, None)
            if facts := [cast(Name, row[2]) for row in offered if case.sort(row[2]) == "fact"]:
                steps.append(notices.unmissed(case, self._agent, claim, facts))
        theirs = [record for record, _ in offers if case.sort(record) in ("holding", "telling")]
        theirs = [record for record in theirs if not thoughts.is_conclusion(case, record)]
        if others := [case.name(case.link(record, O.holder) or case.link(record, O.to)) for record in theirs]:
            text = f"holdings and tellings so far give it to {listed(others)}, and not to {self._who}"
            steps.append(case.step(False, text, None, theirs[0]))
        return (
            steps
            if steps or hers or is_explained
            else [case.step(False, "no Fact, event, holding or telling so far states it")]
        )

    def _unseen_then(self, date: int, hers: set[Name]) -> list[Step]:
        """Why she does not know it of that tick from her own eyes."""
        case, steps = self._case, []
        if date > case.tick:
            return [] if hers else [case.step(False, f"tick {date} has not come")]
        shown = [record for record, sense in self._offers((), undated=True) if sense == O.Sight]
        missed = [record for record in shown if case.tick_of(record) == date and record not in hers]
        steps += case.some(False, missed, lambda event: self._unreached(event, O.Sight))
        with case.at(date) as then:
            for fact, *_ in then.now.rows("canonical", None, *self._key, self._sign):
                if fact not in hers:
                    text = f"canon had it at tick {date}, but {self._who} did not have it in view as that tick ended"
                    steps.append(case.step(False, text, None, fact, notices.unwatched(then, self._agent, fact)))
        return steps

    def _may_be_missed(self) -> bool:
        """Whether it is the kind of claim that missing something gives."""
        claim = self._claim
        denies_a_place = (
            claim.predicate == O.located_in and not claim.affirms and self._case.sort(claim.object) == "place"
        )
        return denies_a_place and claim.is_plain and claim.subject != self._agent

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
    if winner.order == _AS_THE_TICK_ENDS:
        return "being what was in view as that tick ended"
    if winner.tier <= loser.tier:
        return "being later"
    firmer = {
        _IN_VIEW: "being in view",
        _CONCLUDED: "being concluded, which is firmer than anyone's word",
        _TRUSTED: "being a trusted word, which outranks others whichever came later",
    }
    return firmer.get(winner.tier, "being known or remembered, which is firmer")


def explain_claim(case: Case, holder: Name | None, claim: Claim) -> tuple[str, Step]:
    if holder is not None:
        return Mind(case, holder, claim).explain()
    canon = Mind(case, O.Narrator, claim)
    # A nested claim is judged by the mind that it is about.
    judge = Mind(case, claim.believers[0], claim) if claim.believers else canon
    return canon.judgement(), judge.explain()[1]
