"""Why an agent did or did not perceive an event. The stored triples say which, and perception.dl is asked again why."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING, cast

from omnia.author.why.case import Case, listed
from omnia.author.why.replies import Step
from omnia.datalog.proof_search import Search
from omnia.graph.vocabulary import O
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.reach import SHOUT_GAIN, portal_map, reach_of
from omnia.values import Name, Truth, Value

if TYPE_CHECKING:
    from omnia.space.portals import Leg, Sense

    Route = list[tuple[Value, Leg]]

_ROLES: dict[Value, Name] = {O.Sight: O.seen_by, O.Sound: O.heard_by}
VERBS: dict[Value, str] = {O.Sight: "see", O.Sound: "hear"}


def whereabouts(case: Case, rules: Search, thing: Value, *, holds: bool = True, also: str = "") -> Step:
    """Where canon puts something, out to the first place."""
    facts: dict[Value, Value] = {}
    inner = thing
    while rows := rules.rows("inside", None, inner, None):
        if (inner := rows[0][2]) in facts:
            break
        facts[inner] = rows[0][0]
    where = ", ".join(_at(case, each) for each in facts)
    if case.sort(inner) != "place":
        where = f"{where}, which was in no place" if where else "in no place"
    return case.step(holds, f"{case.name(thing)} was {where}{also}", None, next(iter(facts.values()), None))


def _at(case: Case, holder: Value) -> str:
    word = "carried by" if case.sort(holder) == "agent" else "at" if case.link(holder, O.level) == O.Poi else "in"
    return f"{word} {case.name(holder)}"


def blocked(case: Case, rules: Search, agent: Value, sense: Value) -> Step | None:
    if not (attempt := rules.derive("blocked_by", agent, sense, None)):
        return None
    fact = cast(tuple[Value, ...], attempt.premise("fact"))[0]
    state = case.quoted(case.claim_of(fact))
    return case.step(False, f"{case.name(agent)} could not {VERBS[sense]}, since canon had {state}", attempt, fact)


class Scene:
    """An event with a place, as things stood in the version that wrote it."""

    def __init__(self, case: Case, event: Name) -> None:
        self._case, self._event = case, event
        self._tick, self._version = case.tick_of(event), case.version_of(event)
        self._shouted = case.link(event, O.volume) == O.Shout
        with case.visiting(self._version):
            reach = reach_of(case.session, event, self._tick, shouted=self._shouted)
        reached = [tuple(map(case.session.terms.value, row)) for row in reach]
        self._rules = case.rules_at(self._tick, self._version, happening=[(event,)], reach=reached)

    def clarity(self, agent: Value, sense: Value) -> list[Step]:
        """Why she perceived it clearly with one sense, or did not."""
        case, rules, event = self._case, self._rules, self._event
        clear = agent in case.values(event, _ROLES[sense])
        if clear != bool(rules.rows("clear", event, agent, sense)):
            return [case.not_retraced(clear)]
        if agent in case.values(event, O.noticed_by):
            text = f"it names {case.name(agent)} among those who notice it, wherever they are"
            return [case.step(True, text, rules.derive("clear", event, agent, sense), event)]
        # Whatever else stood in the way is named too, since to mend one thing alone would change nothing.
        hindrances = [*self._overlooked(agent), *filter(None, [blocked(case, rules, agent, sense)])]
        if present := rules.derive("at_scene", event, agent):
            if present.premise("position") is None:
                there = case.step(True, f"{case.name(agent)} was its actor", present, event)
            else:
                there = whereabouts(case, rules, agent, also=", and so at the scene")
            steps = [there.model_copy(update={"rule": str(present.rule.where)}), *self._whisper(agent, sense)]
            return [*hindrances, *(step for step in steps if not (hindrances and step.holds))]
        away = whereabouts(case, rules, agent, also=f", and it happened {_at(case, case.values(event, O.at)[0])}")
        if not (places := rules.rows("position", agent, None)):
            return [*hindrances, _failing(away)]
        if hushed := rules.derive("hushed", event, sense):
            hindrances.append(case.step(False, "it was a whisper, which carries to no other space", hushed, event))
        carried = self._carried(agent, places[0][1], sense, "would have reached" if hindrances else "reached")
        return [away, *hindrances, *(step for step in carried if not (hindrances and step.holds))]

    def seeming(self, agent: Value, sense: Value) -> list[Step]:
        """Why she did not seem to others to perceive it."""
        case, rules, event = self._case, self._rules, self._event
        if rules.rows("seemed", event, agent, sense):
            return [case.not_retraced(False)]
        if not rules.rows("openly_there", event, agent):
            hidden = rules.rows("at_scene", event, agent)
            unseen = f": hidden, since no public Fact put {case.name(agent)} directly in a place there"
            also = unseen if hidden else ", away from the scene"
            return [whereabouts(case, rules, agent, holds=False, also=also)]
        if rules.rows("openly_blocked", agent, sense) and (hindrance := blocked(case, rules, agent, sense)):
            return [hindrance]
        if concealed := rules.derive("concealed_from", event, agent):
            return [case.step(False, "it was covert, so only its actor seemed to perceive it", concealed, event)]
        return self._whisper(agent, sense)

    def _overlooked(self, agent: Value) -> list[Step]:
        case, event, who, steps = self._case, self._event, self._case.name(agent), []
        if agent in case.values(event, O.unnoticed_by):
            steps.append(
                case.step(False, f"it names {who} among those who do not notice it", case.rule("overlooks"), event)
            )
        if case.link(event, O.covert) and (concealed := self._rules.derive("concealed_from", event, agent)):
            steps.append(
                case.step(False, f"it was covert, and does not name {who} among those who notice it", concealed, event)
            )
        return steps

    def _whisper(self, agent: Value, sense: Value) -> list[Step]:
        case, event = self._case, self._event
        if not (hushed := self._rules.derive("hushed", event, sense)):
            return []
        hearers = [case.name(each) for each in case.values(event, O.to)]
        whisper = f"it was a whisper to {listed(hearers) if hearers else 'nobody'}"
        if kept := self._rules.derive("kept_from", event, agent, sense):
            return [case.step(False, f"{whisper}, so {case.name(agent)} caught no words", kept, event)]
        return [case.step(True, whisper, hushed, event)]

    def _carried(self, agent: Value, place: Value, sense: Value, reached: str) -> list[Step]:
        """How far the signal carried. A closed portal is blamed only if opening it would have made it clear."""
        case, rule = self._case, self._case.rule("clear", None, None, sense)
        word: Sense = "sound" if sense == O.Sound else "sight"
        gain = SHOUT_GAIN if self._shouted and sense == O.Sound else 1
        closed = {row[1]: row[0] for row in self._rules.rows("canonical", None, None, O.is_open, None, Truth.FALSE)}
        legs = self._route(place, word, closed)
        if not legs:
            return [case.step(False, "no portals lead from the one to the other", rule)]
        strength, who = _strength(legs, gain), case.name(agent)
        signal = f"the {'shout' if gain > 1 else word}"
        is_clear, opened = _is_clear(strength), self._route(place, word, ())
        shut = [] if is_clear else self._to_open(place, word, gain, closed, opened)
        if not is_clear and not shut and not _strength(opened, gain):
            portal, leg = next((portal, leg) for portal, leg in opened if not leg.passes)
            fault = "is one-way, and leads the other way" if leg.backwards else f"passes no {word}"
            return [case.step(False, f"{case.name(portal)} {fault}", rule)]
        is_faint = _reaches("strength:faint", strength)
        outcome = "clear" if is_clear else "too faint to make out" if is_faint else "too weak to notice"
        through = f"through {listed(case.name(portal) for portal, _ in legs)}"
        result = f"{signal} {reached} {who} at {strength:.3g}: {outcome}"
        if shut:
            they = f"{listed(map(case.name, shut))} {'was' if len(shut) == 1 else 'were'} closed"
            is_on_the_way = set(shut) <= {portal for portal, _ in legs}
            text = f"{they}, so {result}" if is_on_the_way else f"{they}, and {through} {result}"
            text = text if strength else f"{they}, so {'it' if len(shut) == 1 else 'they'} passed no {word}"
        elif is_clear:
            text = f"{through}, {result}"
        elif (best := _strength(opened, gain)) > strength:
            text = f"{who} was too far away: with every portal open, {signal} would have come at only {best:.3g}"
            legs, closed = opened, {}
        else:
            text = f"{who} was too far away: {through}, {result}"

        def passing(pair: "tuple[Value, Leg]") -> Step:
            portal, leg = pair
            state = f" when closed, and {getattr(leg.passage, word):.3g} when open" if portal in closed else ""
            text = f"{case.name(portal)} passes {leg.passes:.3g} of {word}{state}"
            return case.step(portal not in shut, text, None, closed.get(portal))

        details = case.some(True, legs, passing) if len(legs) > 1 and (strength or not shut) else []
        details += [case.step(True, "a shout doubles sound", None, self._event)] if gain > 1 else []
        return [case.step(is_clear, text, rule, closed[shut[0]] if shut else None, details)]

    def _to_open(
        self, place: Value, word: "Sense", gain: float, closed: Collection[Value], opened: "Route"
    ) -> list[Value]:
        """Closed portals whose opening would have made it clear, with none to spare. Empty if no opening would."""

        def is_enough(portals: Collection[Value]) -> bool:
            return _is_clear(_strength(self._route(place, word, set(closed).difference(portals)), gain))

        needed = [portal for portal, _ in opened if portal in closed] if _is_clear(_strength(opened, gain)) else []
        for portal in list(needed):
            if is_enough(rest := [each for each in needed if each != portal]):
                needed = rest
        return needed

    def _route(self, place: Value, word: "Sense", closed: Collection[Value]) -> "Route":
        """The best way to a place, were just these portals closed."""
        case, rules, terms = self._case, self._rules, self._case.session.terms
        with case.visiting(self._version):
            portals = case.session.from_declarations(portal_map)
        if portals is None:
            return []
        origin, target = rules.rows("origin", self._event, None)[0][1], rules.rows("space", place, None)[0][1]
        legs = portals.route(terms.code(origin), terms.code(target), word, set(map(terms.code, closed)))
        return [(terms.value(leg.passage.portal), leg) for leg in legs]


def _strength(route: "Route", gain: float) -> float:
    return min(1, gain * math.prod(leg.passes for _, leg in route))


def _reaches(threshold: str, strength: float) -> bool:
    return round(strength * rulebook.constant("strength:full"), 7) >= rulebook.constant(threshold)


def _is_clear(strength: float) -> bool:
    return _reaches("strength:clear", strength)


def _failing(step: Step) -> Step:
    return step.model_copy(update={"holds": False})
