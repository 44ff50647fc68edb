"""The author's own tests of the story: expectations, and `problem` rules."""

from collections.abc import Iterator
from typing import cast

from omnia.author import requests
from omnia.author.inquiries.trace import trace
from omnia.author.validation import inspection, sweep
from omnia.author.validation.inspection import Flaw, Inspection
from omnia.datalog.program import own
from omnia.datalog.sources import Row
from omnia.datalog.syntax import constants
from omnia.errors import OmniaError
from omnia.graph.vocabulary import TYPE, O, spelt
from omnia.knowledge.core import claim_rows, own_rules, rulebook
from omnia.knowledge.core.wording import plain
from omnia.knowledge.read.check import check
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.reads import Check
from omnia.knowledge.requests.replies import Findings
from omnia.text import words
from omnia.values import LARGEST_INTEGER, Name, Value, sort_key

_CODE = "failed-expectation"
_OR_RELAX = "or change the expectation."
# A rule that reads the tick itself may hold at one where nothing is written. Past this many, only those are tried.
_MOST_SILENT_TICKS = 2000


def flaws(world: Inspection) -> Iterator[Flaw]:
    yield from _claims(world)
    yield from _words(world)
    yield from _problems(world)


def _claims(world: Inspection) -> Iterator[Flaw]:
    tests: dict[tuple[Name, int], list[tuple[Name, Name]]] = {}
    for expectation, claim, agent, tick in world.rows("test_at"):
        tests.setdefault((agent, tick), []).append((expectation, claim))
    as_json = {
        node: world.session.catalog.spelt(world.claim(node)) for node in {c for each in tests.values() for _, c in each}
    }
    observed: list[tuple[Value, ...]] = []
    for (agent, tick), pairs in tests.items():
        request = Check.model_validate({"holder": agent.id, "tick": tick, "claims": [as_json[c] for _, c in pairs]})
        verdicts = _with_attitudes(world, agent, tick, pairs, check(world.session, request))
        observed += [(*pair, tick, verdict) for pair, verdict in zip(pairs, verdicts, strict=True)]
    for expectation, agent, claim, tick in world.rows("held_too_soon", observed=observed):
        path = _path(world, holder=agent.id, claim=as_json[claim], tick=tick)
        verb = _verb(world, expectation)
        problem = f"{spelt(agent)} is expected never to {verb} {world.quoted(claim)}, "
        problem += f"but {verb}s it at tick {tick}{path}."
        yield Flaw(_CODE, world.where(expectation), problem, f"Cut that path, {_OR_RELAX}")
    for expectation, agent, claim in world.rows("never_held", observed=observed):
        when = f"at some tick{_span(world, expectation)}"
        problem = f"{spelt(agent)} is expected to {_verb(world, expectation)} {world.quoted(claim)} {when}, "
        problem += "but never does."
        yield Flaw(_CODE, world.where(expectation), problem, f"Ask `omnia why` what stands in the way, {_OR_RELAX}")
    for expectation, agent, claim, tick, verdict in world.rows("not_always_held", observed=observed):
        problem = f"{spelt(agent)} is expected always to {_verb(world, expectation)} {world.quoted(claim)}, "
        problem += f"but at tick {tick} the verdict is {verdict}."
        yield Flaw(_CODE, world.where(expectation), problem, f"Ask `omnia why` at that tick, {_OR_RELAX}")


def _with_attitudes(
    world: Inspection, agent: Name, tick: int, pairs: list[tuple[Name, Name]], checked: Findings
) -> Iterator[str]:
    """Where an expectation has an attitude, the verdict is `holds` only if she takes the claim that way."""
    session = world.session
    wanted = [session.store.objects(expectation, O.attitude) for expectation, _ in pairs]
    regarded: dict[int, list[Name]] = {}
    if any(wanted):
        given = claim_rows.rows_of(session, [(agent, world.claim(claim)) for _, claim in pairs])
        for n, attitude in session.solve_in(inspection.program(), tick, ("regards",), given)[0]:
            regarded.setdefault(n, []).append(cast(Name, session.terms.value(attitude)))
    for n, item in enumerate(checked.items):
        if not wanted[n] or (n not in regarded and item.verdict != "holds"):
            yield item.verdict
        elif wanted[n][0] in regarded.get(n, ()):
            yield "holds"
        else:
            # A denial also holds where she has another value, and she then has no attitude to it.
            yield min(regarded[n]).id.lower() if n in regarded else "holds-other-value"


def _verb(world: Inspection, expectation: Name) -> str:
    attitudes = cast(list[Name], world.session.store.objects(expectation, O.attitude))
    return attitudes[0].id.lower().removesuffix("s") if attitudes else "hold"


def _bounds(world: Inspection, expectation: Name) -> tuple[int, int]:
    since, until = (cast(list[int], world.session.store.objects(expectation, bound)) for bound in (O.since, O.until))
    return since[0], until[0] if until else LARGEST_INTEGER


def _span(world: Inspection, expectation: Name) -> str:
    since, until = _bounds(world, expectation)
    return (f" from {since}" if since else "") + (f" up to {until}" if until < LARGEST_INTEGER else "")


def _path(world: Inspection, **start: object) -> str:
    """How she came by it, from the origin on."""
    paths = trace(world.session, requests.Trace.model_validate(start)).paths
    hops = [
        f":{hop.holder} {f'was told by :{hop.teller}' if hop.via == 'told' else _HAS.get(hop.via or '', 'has it')} "
        f"(:{hop.record}, tick {hop.tick})"
        for hop in reversed(paths[0] if paths else [])
    ]
    return f": {', then '.join(hops)}" if hops else ""


_HAS = {
    "seen": "saw it",
    "heard": "heard it",
    "granted": "was granted it",
    "witnessed": "witnessed it",
    "missed": "missed it",
    "inferred": "worked it out",
}


def _words(world: Inspection) -> Iterator[Flaw]:
    store = world.session.store
    fresh: dict[Name, dict[int, set[Name]]] = {}
    for agent, record, tick in world.rows("reread"):
        fresh.setdefault(agent, {}).setdefault(tick, set()).add(record)
    renamed = set(world.rows("renamed"))
    for expectation in store.subjects(TYPE, O.Expectation):
        agent, (since, until) = cast(Name, store.objects(expectation, O.holder)[0]), _bounds(world, expectation)
        sought = {str(text): words.words(str(text)) for text in store.objects(expectation, O.never_reads)}
        by_tick = fresh.get(agent, {})
        everything = set().union(*by_tick.values())
        ticks = {since, *by_tick, *(tick for who, tick in renamed if who == agent)}
        for tick in sorted(tick for tick in ticks if since <= tick <= until) if sought else ():
            records = everything if tick == since or (agent, tick) in renamed else by_tick[tick]
            codes = store.terms.codes(sorted(records))
            readings, _ = Reader(world.session, agent.id, tick).read(codes.values())
            for record in (record for record in sorted(records) if codes[record] in readings):
                present = words.words(readings[codes[record]].text)
                for text in [text for text, phrase in sought.items() if words.has_phrase(present, phrase)]:
                    del sought[text]
                    path = _path(world, holder=agent.id, record=record.id, tick=tick)
                    problem = f'{spelt(agent)} is expected never to read "{text}", '
                    problem += f"but reads it at tick {tick} in {spelt(record)}{path}."
                    yield Flaw(
                        _CODE,
                        world.where(expectation),
                        problem,
                        f"Reword {spelt(record)} or use a mention, {_OR_RELAX}",
                    )


def _problems(world: Inspection) -> Iterator[Flaw]:
    session, compiled = world.session, own_rules.compiled(world.session)
    if not compiled.program.defines(own("problem")):
        return
    reads = {
        used
        for name in compiled.program.beneath(own("problem"))
        if name.startswith(own(""))
        for used in compiled.program.uses.get(name, ())
        if not used.startswith(own(""))
    }
    writes = [
        write for version in session.store.versions.listed(1, session.store.version.id) for write in version.writes
    ]
    ticks = {0, *(write.tick or 0 for write in writes if not reads <= {*rulebook.public("of-canon")})}
    touched: dict[int, list[Row]] = {}
    for tick, fact in world.rows("canon_tick"):
        touched.setdefault(tick, []).append((session.terms.code(fact),))
    ticks.update(touched, range(min(world.last_tick, _MOST_SILENT_TICKS) if "now" in reads else 0))
    values = {value for rule in compiled.written for value in constants((rule.head, *rule.body))}
    if "now" in reads or O.at in values:
        ticks.update(n + step for n in values if isinstance(n, int) and n > 0 for step in (-1, 0, 1))
    ticks.update(tick for (tick,) in world.rows("date"))
    seen, solve = set(), sweep.solver(session, compiled.program, own("problem"), touched)
    for tick in sorted(tick for tick in ticks if tick <= world.last_tick):
        try:
            rows = solve(tick)
        except OmniaError as error:
            if error.code != "too-large":
                raise
            raise OmniaError(
                "too-large", f"at tick {tick}, for `problem`: {error.problem}", world.fallback, finding="bad-rule"
            ) from None
        found = [tuple(map(session.terms.value, row)) for row in rows if row not in seen]
        seen.update(rows)
        for subject, message in sorted(found, key=lambda row: list(map(sort_key, row))):
            shown = spelt(subject) if isinstance(subject, Name) else plain(subject)
            shown = world.quoted(cast(Name, subject)) if session.claim_terms.claim(subject) else shown
            problem = f"at tick {tick}, with {shown}: {plain(message).rstrip('.')}."
            yield Flaw("problem", world.where(subject), problem, "Mend the story, or the world's own `problem` rule.")
