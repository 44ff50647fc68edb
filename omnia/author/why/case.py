"""What every part of an explanation works with: the rules at any moment of the story, and the narrator's words."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Protocol, TypeVar, cast

from omnia.author import past
from omnia.author.why.conditions import Asked, Conditions
from omnia.author.why.replies import Step
from omnia.datalog.engine import Limits
from omnia.datalog.program import Program
from omnia.datalog.proof_search import Attempt, Search, Solve, Values
from omnia.datalog.sources import Row
from omnia.datalog.syntax import Rule
from omnia.errors import brief
from omnia.graph.versions import Version
from omnia.graph.vocabulary import O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import rulebook, wording
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning.grounds import Premise
from omnia.values import Name, Value, sort_key

T = TypeVar("T")

# How many records of one kind get a line of their own.
MOST_LISTED = 5
# How many thoughts and clues one answer explains. Each takes dozens of queries, and may rest on more.
_MOST_THOUGHTS = 40
_MADE_UP_ID = re.compile(r"(fact|holding|telling|event)-[0-9a-f]{12,16}(-\d+)?")


def _retracing(program: Program) -> Program:
    return rulebook.with_folder("author/why", program)


def listed(words: Iterable[str], joint: str = "and") -> str:
    *others, last = dict.fromkeys(words)
    if len(others) >= MOST_LISTED:
        others, last = others[: MOST_LISTED - 1], f"{len(others) + 2 - MOST_LISTED} others"
    return f"{', '.join(others)} {joint} {last}" if others else last


class ClueTeller(Protocol):
    """Tells the conditions of rules of mind. Clues and thoughts rest on each other, so it is handed in."""

    def met(self, premise: Premise, story: list[Step] | None = None) -> Step: ...

    def in_a_rule(self, asked: Asked, holds: bool, is_negated: bool) -> Step | None: ...


@dataclass
class _Progress:
    """Of a whole answer, whichever moments it looks at."""

    cut_short: bool = False
    explained: set[object] = field(default_factory=set)


class Case:
    """One question's version and tick."""

    def __init__(
        self,
        session: Session,
        tick: int,
        clues: Callable[["Case", Conditions, bool], ClueTeller],
        progress: _Progress | None = None,
    ) -> None:
        self.clues = clues
        self.session = session
        self.tick = tick
        self.version = session.store.version
        self._progress = progress or _Progress()
        self.now = self.rules_at(tick)

    @property
    def cut_short(self) -> bool:
        return self._progress.cut_short

    @contextmanager
    def at(self, tick: int, version: Version | None = None) -> Iterator["Case"]:
        """The same question, at another moment."""
        with nullcontext() if version is None or version.id == self.version.id else self.visiting(version):
            yield Case(self.session, tick, self.clues, self._progress)

    def rules_at(self, tick: int, version: Version | None = None, **given: Iterable[Values]) -> Search:
        code = self.session.terms.code
        rows = {relation: [tuple(map(code, row)) for row in each] for relation, each in given.items()}
        return Search(
            self.session.program.derive(_retracing), self.session.terms, self._solver(tick, version, rows, None)
        )

    def own_rules_at(
        self,
        program: Program,
        tick: int,
        version: Version | None,
        conditions: Conditions,
        given: Mapping[str, Collection[Row]] | None = None,
    ) -> Search:
        solve = self._solver(tick, version, given or {}, self.session.limits)
        return Search(program, self.session.terms, solve, conditions.unpacked)

    def _solver(
        self, tick: int, version: Version | None, given: Mapping[str, Collection[Row]], limits: Limits | None
    ) -> Solve:
        def solve(probe: Program, wanted: tuple[str, ...], known: Mapping[str, Collection[Row]]) -> list[list[Row]]:
            if limits and version is None:
                return self.session.solve_in(probe, tick, wanted, {**given, **known}, limits)
            with self.visiting(version or self.version):
                return self.session.solve_in(probe, tick, wanted, {**given, **known}, limits)

        return solve

    def visiting(self, version: Version) -> AbstractContextManager[None]:
        return past.visiting(self.session, version)

    def version_of(self, node: Name) -> Version:
        return past.version_of(self.session, node)

    def values(self, node: Value, name: Name) -> list[Value]:
        return sorted(self.session.store.objects(node, name), key=sort_key) if isinstance(node, Name) else []

    def link(self, node: Value, name: Name) -> Name | None:
        return cast(Name | None, next(iter(self.values(node, name)), None))

    def tick_of(self, record: Value) -> int:
        return cast(int, self.values(record, O.tick)[0])

    def sort(self, value: Value | None) -> str | None:
        entry = self.session.catalog.entries((value,)).get(value) if isinstance(value, Name) else None
        return None if entry is None else entry.sort

    def claim(self, node: Value) -> Claim:
        (claim,) = claims.load(self.session.store, [self.session.terms.code(node)]).values()
        return claim

    def claim_of(self, record: Value) -> Claim:
        return self.claim(self.values(record, O.claim)[0])

    def name(self, entity: Value | None) -> str:
        if entity == O.Narrator:
            return "the narrator"
        return self.session.catalog.entry(cast(Name, entity)).label

    def speaker(self, speaker: Name) -> str:
        """Speech whose speaker she did not see has its event in his place."""
        if self.sort(speaker) == "event":
            return f"the voice in {self.record(speaker)}"
        return self.name(speaker) if self.sort(speaker) else speaker.id

    def quoted(self, claim: Claim) -> str:
        passage = wording.sentence(self.session, claim)
        text = "".join(part if isinstance(part, str) else self.name(part) for part in passage)
        return f"“{brief(text.removesuffix('.'), 200)}”"

    def record(self, record: Value) -> str:
        """An id that was made up means nothing to an author, so it gives way to the claim or the tick."""
        sort, id_ = str(self.sort(record)).replace("fact", "Fact"), cast(Name, record).id
        if self.session.reasons and self.link(record, O.concluded_by):
            return f"the conclusion {self.quoted(self.claim_of(record))}"
        if not _MADE_UP_ID.fullmatch(id_) or not self.source(record):
            return f"the {sort} {id_}"
        if sort == "Fact" and self.link(record, O.claim):
            return f"the Fact {self.quoted(self.claim_of(record))}"
        return f"{'an' if sort == 'event' else 'a'} {sort} of tick {self.tick_of(record)}"

    def source(self, node: Value | None) -> str | None:
        for text in [] if node is None else self.values(node, O.provenance):
            found = json.loads(str(text))
            if isinstance(found, dict) and isinstance(found.get("file"), str) and type(found.get("line")) is int:
                return f"{found['file']}:{found['line']}"
        return None

    def step(
        self,
        holds: bool,
        text: str,
        by: Attempt | Rule | None = None,
        about: Value | None = None,
        children: Iterable[Step] = (),
    ) -> Step:
        """A sentence, with the rule that it comes `by` and the record that it is `about`."""
        rule = by.rule if isinstance(by, Attempt) else by
        return Step(
            text=f"{text[:1].upper()}{text[1:]}.",
            holds=holds,
            rule=None if rule is None else str(rule.where),
            source=self.source(about),
            children=list(children),
        )

    def rule(self, relation: str, *pattern: Value | None) -> Rule | None:
        """The first rule that could give such a row, or any row, to cite where none is given."""
        return next(iter(self.now.rules_for(relation, *pattern)), None)

    def left_out(self, holds: bool, what: str) -> Step:
        self._progress.cut_short = True
        return self.step(holds, f"left out: {what}")

    def once(
        self,
        key: object,
        holds: bool,
        text: str,
        explain: Callable[[], Step],
        by: Attempt | None = None,
        *,
        as_written: bool = False,
    ) -> Step:
        """Thoughts rest on one another, so each is explained only the first time, and only so many are."""
        explained = self._progress.explained
        if key in explained:
            step = self.step(holds, text := f"{text} (see above)", by)
        elif len(explained) == _MOST_THOUGHTS:
            step = self.step(holds, text, by, None, [self.left_out(holds, "what that rests on")])
        else:
            explained.add(key)
            step = explain()
        return step.model_copy(update={"text": text}) if as_written else step

    def some(self, holds: bool, items: Sequence[T], explain: Callable[[T], Step]) -> list[Step]:
        steps, more = [explain(item) for item in items[:MOST_LISTED]], len(items) - MOST_LISTED
        return [*steps, self.left_out(holds, f"{more} more of the kind")] if more > 0 else steps

    def not_retraced(self, holds: bool) -> Step:
        """A version is the finest grain that can be read, and a batch is one version."""
        return self.left_out(holds, "how things stood at that moment, since a later write of its batch changed them")
