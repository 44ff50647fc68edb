"""The author's own tests of the story: expectations, and `problem` rules."""

from collections.abc import Iterator
from typing import cast

from omnia.author import requests
from omnia.author.inquiries.trace import trace
from omnia.author.validation.inspection import Flaw, Inspection
from omnia.datalog import analysis
from omnia.datalog.program import own
from omnia.datalog.syntax import constants
from omnia.errors import OmniaError
from omnia.graph.vocabulary import TYPE, O, spelt
from omnia.knowledge.core import own_rules, rulebook
from omnia.knowledge.core.wording import plain
from omnia.knowledge.read.check import check
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.reads import Check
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
        observed += [
            (*pair, tick, item.verdict) for pair, item in zip(pairs, check(world.session, request).items, strict=True)
        ]
    for expectation, agent, claim, tick in world.rows("held_too_soon", observed=observed):
        path = _path(world, holder=agent.id, claim=as_json[claim], tick=tick)
        problem = f"{spelt(agent)} is expected never to hold {world.quoted(claim)}, but holds it at tick {tick}{path}."
        yield Flaw(_CODE, world.where(expectation), problem, f"Cut that path, {_OR_RELAX}")
    for expectation, agent, claim in world.rows("never_held", observed=observed):
        when = f"at some tick{_span(world, expectation)}"
        problem = f"{spelt(agent)} is expected to hold {world.quoted(claim)} {when}, but never does."
        yield Flaw(_CODE, world.where(expectation), problem, f"Ask `omnia why` what stands in the way, {_OR_RELAX}")
    for expectation, agent, claim, tick, verdict in world.rows("not_always_held", observed=observed):
        problem = f"{spelt(agent)} is expected always to hold {world.quoted(claim)}, "
        problem += f"but at tick {tick} the verdict is {verdict}."
        yield Flaw(_CODE, world.where(expectation), problem, f"Ask `omnia why` at that tick, {_OR_RELAX}")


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
    session, program = world.session, own_rules.world_program(world.session)
    if not program.defines(own("problem")):
        return
    reads = {
        used
        for group in analysis.components(program.uses, [own("problem")])
        for name in group
        if name.startswith(own(""))
        for used in program.uses.get(name, ())
        if not used.startswith(own(""))
    }
    writes = [
        write for version in session.store.versions.listed(1, session.store.version.id) for write in version.writes
    ]
    ticks = {0, *(write.tick or 0 for write in writes if not reads <= {*rulebook.public("of-canon")})}
    ticks |= {tick for (tick,) in world.rows("canon_tick")} | set(
        range(min(world.last_tick, _MOST_SILENT_TICKS) if "now" in reads else 0)
    )
    if "now" in reads:
        authored = (rule for rule in program.all_rules if rule.head.relation.startswith(own("")))
        numbers = (n for rule in authored for n in constants((rule.head, *rule.body)) if isinstance(n, int) and n > 0)
        ticks.update(n + step for n in numbers for step in (-1, 0, 1))
    seen = set()
    for tick in sorted(tick for tick in ticks if tick <= world.last_tick):
        try:
            rows = session.solve_own(program, tick, own("problem"))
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
            problem = f"at tick {tick}, with {shown}: {plain(message).rstrip('.')}."
            yield Flaw("problem", world.where(subject), problem, "Mend the story, or the world's own `problem` rule.")
