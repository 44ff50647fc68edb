"""How a reader came by a record, what has become of it, and why she lacks one."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from omnia.author.why import notices, thoughts
from omnia.author.why.case import Case, listed
from omnia.author.why.perception import VERBS, Scene
from omnia.author.why.replies import Step
from omnia.datalog.proof_search import Search, Values
from omnia.graph.vocabulary import O
from omnia.knowledge.core import rulebook
from omnia.knowledge.read.reader import Reader
from omnia.values import Name, Value

_MOST_TELLERS = 12
_SENSES: dict[Value, Name] = {O.Seen: O.Sight, O.Heard: O.Sound}
_OUTCOMES = {
    "admitted": "{who} may know {record}",
    "future": "{record} has not happened yet",
    "inactive": "{record} no longer counts for {who}",
    "not-held": "{who} does not hold {record}",
    "withheld": "{who} holds {record}, but it is suppressed",
}
_WAYS: dict[Value, str] = {
    O.Written: "it is written for {who} in {record}, from tick {tick}",
    O.Told: "{teller} told {who} at tick {tick}, in {record}",
    O.Seen: "{who} saw {record} at tick {tick}",
    O.Heard: "{who} heard {record} at tick {tick}",
    O.Spoke: "{who} spoke in {record}, at tick {tick}",
    O.Granted: "{who} was granted {record} at tick {tick}",
    O.Sighted: "{who} had {record} in view from tick {tick}",
    O.Lost: "{who} had {record} in view until tick {tick}",
    O.Missed: "{who} found at tick {tick} that {subject} was gone",
    O.Narrated: "the narrator follows {record}, from tick {tick}",
}


class Gain(NamedTuple):
    """A row of `held`."""

    agent: Value
    record: Name
    way: Value
    tick: int
    order: int


def gains(case: Case, agent: Value, record: Value) -> list[Gain]:
    """Earliest first, whatever the tick asked about."""
    rows = [Gain._make(row) for row in case.now.rows("held", agent, record, None, None, None)]
    return sorted(rows, key=lambda gain: (gain.tick, gain.order))


def forward(case: Case, agent: Value, record: Value, order: int) -> tuple[Search, Name | None]:
    """The forward rules, given as new the node that a stored row came from, and that node if it is a notice."""
    sort = str(case.sort(record))
    if sort != "fact" or agent == O.Narrator:
        return case.rules_at(case.tick, None, **{rulebook.new_nodes()[sort]: [(record,)]}), None
    notice = cast(Name, case.now.rows("notice_behind", None, agent, record, order)[0][0])
    return case.rules_at(case.tick, new_notice=[(notice,)]), notice


def way_in_words(case: Case, gain: Gain) -> str:
    agent, record, way, tick, _ = gain
    if agent == O.Narrator and way == O.Granted:
        return f"{case.record(record)} is written at tick {tick}"
    if thoughts.is_conclusion(case, record):
        return f"{case.name(agent)} draws {case.record(record)} at tick {tick}"
    teller = case.name(case.link(record, O.from_)) if way == O.Told else ""
    if way == O.Told and case.link(cast(Name, case.link(record, O.from_)), O.document):
        return f"{case.name(agent)} read it in {teller} at tick {tick}, in {case.record(record)}"
    if way == O.Told and case.link(agent, O.document):
        return f"{teller} wrote it in {case.name(agent)} at tick {tick}, in {case.record(record)}"
    subject = case.name(case.claim_of(record).subject) if way == O.Missed else ""
    template = _WAYS.get(way, "{who} came to hold {record} at tick {tick}")
    return template.format(who=case.name(agent), record=case.record(record), tick=tick, teller=teller, subject=subject)


def gained(case: Case, gain: Gain, *, traced: bool = True) -> Step:
    agent, record, way, _, order = gain
    if thoughts.is_conclusion(case, record):
        return thoughts.formed(case, record)
    rules, notice = forward(case, agent, record, order)
    rule, children = rules.derive("gain", *gain), []
    text, by = way_in_words(case, gain), None
    if way in _SENSES:
        children = Scene(case, record).clarity(agent, _SENSES[way])
    elif way == O.Told and traced:
        children = _sources(case, record)
    elif way == O.Written and case.link(record, O.via) == O.Witnessed and (event := case.link(record, O.event)):
        text += f", as witnessed at {case.record(event)}"
    elif way == O.Written and (sources := case.values(record, O.summarises)):
        text += f", as a summary of {listed(map(case.record, sources))}"
    elif way == O.Lost:
        seen = [each for each in gains(case, agent, record) if each.way == O.Sighted and each.order < order]
        sighting = gained(case, seen[-1])
        return sighting.model_copy(update={"text": f"{sighting.text.removesuffix('.')} until tick {gain.tick}."})
    elif notice is not None:
        explain = {O.Granted: notices.granted, O.Sighted: notices.sighted, O.Missed: notices.missed}
        children, by = explain[cast(Name, way)](case, agent, record, notice), case.rule("noticed", None, None, way)
    return case.step(True, text, by or rule, record, children)


def _sources(case: Case, telling: Name) -> list[Step]:
    """The chain of sources, as a list: a rumour may pass through more mouths than a tree has room for."""
    steps: list[Step] = []
    for _ in range(_MOST_TELLERS):
        teller, source = cast(Name, case.link(telling, O.from_)), case.link(telling, O.source)
        if source is None:
            lied = case.link(telling, O.intent) == O.Deceptive
            return [*steps, case.step(True, f"{case.name(teller)} was lying", None, telling)] if lied else steps
        # What she read may be a text alone.
        told = next(iter(case.values(telling, O.claim)), source)
        given = [row[2] for row in case.rules_at(case.tick_of(telling)).rows("given_by", teller, source, None)]
        if given and told not in given:
            steps.append(_changed(case, teller, telling, given[0], told))
        claim = told if told in given or not given else given[0]
        gain = _giving(case, teller, source, claim)
        with case.at(case.tick_of(telling) if thoughts.is_conclusion(case, source) else case.tick) as then:
            steps += [gained(then, gain, traced=False), *lie_in(case, gain, claim)]
        if gain.way != O.Told:
            return steps
        telling = source
    return [*steps, case.left_out(True, "the tellers before that")]


def _changed(case: Case, teller: Name, telling: Name, given: Value, told: Value) -> Step:
    """She told a claim that her source did not give in so many words."""
    who, claim = case.name(teller), case.claim(told)
    if faithful := case.rules_at(case.tick, asked=[(teller, telling)]).derive("faithful", telling):
        return case.step(True, f"{who} knew {case.quoted(claim)} from having seen it then", faithful, telling)
    return case.step(True, f"{who} turned {case.quoted(case.claim(given))} into {case.quoted(claim)}", None, telling)


def lie_in(case: Case, gain: Gain, claim: Value) -> list[Step]:
    """That what she heard at an event was a lie, if it was."""
    if gain.way != O.Heard or claim not in case.values(gain.record, O.lies):
        return []
    actor = case.link(gain.record, O.actor)
    return [case.step(True, f"{case.name(actor)} was lying" if actor else "it was a lie", None, gain.record)]


def _giving(case: Case, agent: Value, record: Name, claim: Value) -> Gain:
    """The first of her ways to a record that gave her a claim."""
    ways = [gain for gain in gains(case, agent, record) if gain.way != O.Spoke]
    for gain in ways:
        if forward(case, agent, record, gain.order)[0].rows("takes", agent, record, gain.way, claim, None, None, None):
            return gain
    return ways[0]


def lapse(case: Case, agent: Value, record: Value) -> Step | None:
    """The transition that keeps a record from her, if one does."""
    outer = case.now.derive("inactive", agent, record) or case.now.derive("repressed", agent, record)
    if outer is None:
        return None
    if shaken := outer.premise("shaken"):
        source = cast(Name, shaken[1])
        text = f"{case.record(record)} is a summary that rests on {case.record(source)}, and lapses with it"
        return case.step(False, text, outer, record, filter(None, [lapse(case, agent, source)]))
    attempt = case.now.derive("struck", agent, record) or outer
    who, what = case.name(agent), case.record(record)
    if attempt.premise("withdrawn"):
        return thoughts.withdrawn(case, cast(Name, record))
    if superseded := attempt.premise("superseded"):
        rows = case.now.rows("correction", record, superseded[1], None, None)
        party, (tick, node) = min(rows, key=lambda row: row[-2:])[1], _so_far(case, rows)[0]
        correction = [gained(case, each) for each in gains(case, agent, party)[:1] if agent != O.Narrator]
        return case.step(
            False, f"{what} was superseded at tick {tick} by {case.record(party)}", attempt, node, correction
        )
    if latest := attempt.premise("latest_transition"):
        tick, node = _so_far(case, case.now.rows("holder_transition", record, agent, latest[2], None, None))[-1]
        text = f"{who} {'forgot' if latest[2] == O.Forgotten else 'suppressed'} {what}"
    else:
        tick, node = _so_far(case, case.now.rows("retraction", record, None, None))[0]
        text = f"{what} was retracted"
    return case.step(False, f"{text} {'from the start' if node == record else f'at tick {tick}'}", attempt, node)


def recall(case: Case, agent: Value, record: Value) -> list[Step]:
    if not (attempt := case.now.derive("latest_transition", agent, record, O.Recalled)):
        return []
    tick, node = _so_far(case, case.now.rows("holder_transition", record, agent, O.Recalled, None, None))[-1]
    return [case.step(True, f"{case.name(agent)} recalled {case.record(record)} at tick {tick}", attempt, node)]


def _so_far(case: Case, transitions: list[Values]) -> list[tuple[int, Value]]:
    """The tick and the node of each, earliest first. Their rows end in a tick and an order."""
    dates = sorted(cast(tuple[int, int], row[-2:]) for row in transitions)
    return [(tick, case.session.store.subjects(O.order, order)[0]) for tick, order in dates if tick <= case.tick]


def unperceived(case: Case, agent: Value, event: Name, sense: Value, lead: str = "") -> Step:
    way = O.Seen if sense == O.Sight else O.Heard
    if sense == O.Sound and case.link(event, O.actor) == agent and agent in case.values(event, O.heard_by):
        return case.step(
            False, f"{lead}{case.name(agent)} was the speaker, and gains no claim by speaking", None, event
        )
    faintly = agent in case.values(event, O.faintly_seen_by if sense == O.Sight else O.faintly_heard_by)
    text = f"{lead}{case.name(agent)} did not {VERBS[sense]} it{' clearly' * faintly}"
    rule = case.rule("gain", agent, event, way, None, None)
    return case.step(False, text, rule, event, Scene(case, event).clarity(agent, sense))


def _lacking(case: Case, agent: Value, record: Name) -> list[Step]:
    sort, who = case.sort(record), case.name(agent)
    if later := gains(case, agent, record):
        return [case.step(False, f"that comes later: {way_in_words(case, later[0])}", None, record)]
    if sort == "fact":
        return notices.unnoticed(case, agent, record)
    if sort == "holding":
        text = f"its holder is {case.name(case.link(record, O.holder))}"
        return [case.step(False, text, case.rule("gain", agent, record, O.Written, None, None), record)]
    if sort == "telling":
        text = f"it is between {case.name(case.link(record, O.from_))} and {case.name(case.link(record, O.to))}"
        return [case.step(False, text, case.rule("gain", agent, record, O.Told, None, None), record)]
    if case.link(record, O.at) is None:
        steps = [case.step(False, "it has no place, so nobody perceived it", None, record)]
    elif case.now.rows("spoken", record):
        steps = [unperceived(case, agent, record, sense) for sense in (O.Sight, O.Sound)]
    else:
        steps = [unperceived(case, agent, record, O.Sight), case.step(False, "nothing was said in it to hear")]
    holdings, rule = [row[2] for row in case.now.rows("opens", agent, record, None)], case.rule("opened")

    def shut(holding: Value) -> Step:
        text = f"{who} witnessed it in {case.record(holding)}, which is not available"
        return case.step(False, text, rule, holding, filter(None, [lapse(case, agent, holding)]))

    none = case.step(False, f"{who} has no holding that was witnessed at it", rule)
    return [*steps, *(case.some(False, holdings, shut) or [none])]


def having(case: Case, agent: Value, record: Name) -> list[Step]:
    first = {gain.way: gain for gain in reversed(gains(case, agent, record)) if gain.tick <= case.tick}
    steps = [gained(case, gain) for gain in reversed(first.values()) if gain.way not in (O.Lost, O.Missed)]
    if opening := case.now.derive("opened", agent, record):
        holding = cast(tuple[Value, ...], opening.premise("opens"))[2]
        text = f"{case.name(agent)} witnessed it in {case.record(holding)}, which opens its label"
        steps.append(case.step(True, text, opening, holding))
    return steps


def torn(case: Case, agent: Value, conclusion: Name, origin: Iterable[Step] = ()) -> Step | None:
    """The conclusion of hers that clashes with this one, if there is one."""
    if not (attempt := case.now.derive("torn", agent, conclusion)):
        return None
    rival = cast(Name, cast(Values, attempt.premise("concluded"))[1])
    text = f"{case.record(conclusion)} clashes with {case.record(rival)}, so {case.name(agent)} doubts both"
    return case.step(False, text, attempt, None, [*origin, thoughts.formed(case, rival)])


def _doubts(case: Case, rules: Search, agent: Name, record: Name) -> list[Step]:
    """She may know a record, and doubt what it says."""
    if not case.session.reasons:
        return []
    doubted = [(cast(Name, row[1]), case.claim(row[2])) for row in rules.rows("disbelieved", record, None, None)]
    nodes = (cast(Name, thoughts.standing(case, agent, *each)) for each in doubted)
    clash = torn(case, agent, record) if thoughts.is_conclusion(case, record) else None
    return [*(thoughts.formed(case, node) for node in nodes), *filter(None, [clash])]


def explain_record(case: Case, holder: str | None, record: Name) -> tuple[str, Step]:
    reader, code = Reader(case.session, holder, case.tick), case.session.terms.code(record)
    agent, verdict = reader.name, reader.read([code])[1].get(code, "admitted")
    rules = case.rules_at(case.tick, asked=[(agent, record)])
    if verdict == "admitted":
        rule = rules.derive("may_know", agent, record)
        children = [*having(case, agent, record), *recall(case, agent, record), *_doubts(case, rules, agent, record)]
        if reader.is_narrator:
            text = f"it dates from tick {case.tick_of(record)}, and is neither retracted nor superseded"
            is_drawn = thoughts.is_conclusion(case, record)
            children = [
                thoughts.formed(case, record) if is_drawn else case.step(True, text, case.rule("refusal"), record)
            ]
    else:
        rule = rules.derive("objection", agent, record, rules.rows("reason", None, verdict)[0][0])
        if verdict == "future":
            children = [case.step(False, f"it dates from tick {case.tick_of(record)}", None, record)]
        elif verdict == "not-held":
            children = _lacking(case, agent, record)
        else:
            children = [*having(case, agent, record), *filter(None, [lapse(case, agent, record)])]
    outcome = _OUTCOMES[verdict].format(who=case.name(agent), record=case.record(record))
    return verdict, case.step(verdict == "admitted", f"at tick {case.tick}, {outcome}", rule, record, children)
