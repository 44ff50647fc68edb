"""A world's own relation, tick after tick.

At a past tick, canon is derived from all its history. Over many ticks it is cheaper to carry it forward in a table, by
the same rules that keep `standing` at each write.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import cast

from omnia.datalog.program import Program
from omnia.datalog.sources import Row, Stored
from omnia.knowledge.core import rulebook
from omnia.knowledge.core.session import Session

# With fewer ticks, to compile the rules that carry canon forward costs more than it saves.
FEWEST_TICKS = 40
_STANDING = rulebook.tables()["standing"]
_CARRIED = _STANDING._replace(name="carried")


def solver(
    session: Session, program: Program, relation: str, touched: Mapping[int, Collection[Row]]
) -> Callable[[int], list[Row]]:
    """Call it with rising ticks. `touched` has each tick at which canon can change, with the Facts that change it."""
    of_the_present = {name for name, table in rulebook.tables().items() if not table.versioned}
    if len(touched) < FEWEST_TICKS or of_the_present & program.beneath(relation) != {_STANDING.name}:
        return lambda tick: session.solve_own(program, tick, relation)
    session.store.derived.make_temporary(_CARRIED)
    carrying, ahead = program.derive(_carrying), sorted(touched, reverse=True)

    def solve(tick: int) -> list[Row]:
        while ahead and ahead[-1] <= tick:
            then = ahead.pop()
            given = {"present": [()], "new_fact": touched[then]}
            changes = session.solve_in(carrying, then, ("drops_standing", "adds_standing"), given)
            session.store.derived.apply(_CARRIED.name, *changes)
        return session.solve_in(carrying, tick, (relation,), {"present": [()]}, session.limits)[0]

    return solve


def _carrying(program: Program) -> Program:
    source = cast(Stored, program.sources[_STANDING.name])
    indexes = tuple(replace(each, name=name) for each, name in zip(source.indexes, _CARRIED.index_names, strict=True))
    sources = {**program.sources, _STANDING.name: replace(source, table=_CARRIED.name, indexes=indexes)}
    return Program(program.all_rules, sources, program.tabled, program.rare)
