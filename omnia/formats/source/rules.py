"""The rules that one write of a source declares, and where each was written."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

from omnia.datalog.parse import bracketed_names, parse_goal, rule_starts
from omnia.datalog.syntax import Const, Rule, atoms
from omnia.errors import Location, OmniaError
from omnia.formats.source.report import AlreadyReportedError
from omnia.formats.source.subjects import Document
from omnia.graph.vocabulary import O, is_local, spelt
from omnia.knowledge.core import own_rules, rulebook
from omnia.values import Name, nfc


class _Piece(NamedTuple):
    """An `o:rules`, or a file of rules, with its first line."""

    text: str
    line: int


class Rules:
    """The pieces are declared as one text. Where errors are collected, a rule that has one is blanked out of it."""

    def __init__(self, document: Document, written: Iterable[tuple[object, int]]) -> None:
        self._document, self._report = document, document.report
        self._pieces: list[_Piece] = []
        self._resolve = own_rules.resolver(document.namespace)
        # The places of the errors that are reported before the rules are declared.
        self._reported: set[Location] = set()
        for text, line in sorted(written, key=str):
            try:
                self._pieces.append(self._read(text, line))
            except OmniaError as error:
                error.finding = "bad-rule"
                self._report.add(error)

    @property
    def text(self) -> str:
        return "\n".join(piece.text for piece in self._pieces)

    @property
    def provenance(self) -> list[dict[str, object]]:
        return [{**self._report.provenance(piece.line), "start": start} for piece, start in self._starts()]

    def refuse(self, error: OmniaError, where: Location) -> None:
        """Report an error of the declaration, and leave out the rule that has it."""
        error.finding = error.finding or "bad-rule"
        if where.file != own_rules.REQUEST_RULES.file:
            # A rule of an earlier write has become one that a rule of mind rests on.
            error.where, self._pieces = where._replace(file=self._report.paths.get(where.file, where.file)), []
        else:
            piece, start = [each for each in self._starts() if each[1] <= where.line][-1]
            error.where = self._report.locate(piece.line + where.line - start)
            self._leave_out(where.line)
        if error.where not in self._reported and error.about not in self._report.flawed:
            self._report.add(error)

    def _starts(self) -> Iterator[tuple[_Piece, int]]:
        """Each piece, with its first line in the one text."""
        starts = accumulate((piece.text.count("\n") + 1 for piece in self._pieces), initial=1)
        return zip(self._pieces, starts, strict=False)

    def goal(self, text: object, line: int) -> str:
        """An `o:when`, as it is declared."""
        if not isinstance(text, str):
            raise self._report.error(line, 'o:when takes a goal. Write it in quotes, as in "o:happened(:murder)".')
        try:
            rule = own_rules.unprefixed(parse_goal(text, self._resolve, self._report.locate(line), "the goal"))
        except OmniaError as error:
            error.finding = "bad-rule"
            raise
        errors = len(self._report.errors)
        text = self._checked([rule], text, line, "goal")
        if len(self._report.errors) > errors:
            raise AlreadyReportedError
        return text

    def _read(self, text: object, line: int) -> _Piece:
        if not isinstance(text, str):
            raise self._report.error(line, 'o:rules takes text. Write the rules between """.')
        rules = own_rules.parsed(text, self._document.namespace, self._report.locate(line))
        return _Piece(self._checked(rules, text, line, "rules"), line)

    def _checked(self, rules: Sequence[Rule], text: str, line: int, sort: str) -> str:
        """A misspelt id in a public relation would quietly match nothing, so it is an error."""
        start = self._report.locate(line)
        for atom in (atom for rule in rules for atom, _ in atoms(rule.body) if atom.relation in rulebook.public()):
            names = (arg.value for arg in atom.args if isinstance(arg, Const) and isinstance(arg.value, Name))
            # What has happened may be written after the build.
            for name in names if atom.relation != "o:happened" else ():
                if is_local(name) and name not in self._document.subjects:
                    self._report.add(self._undeclared(name, line + atom.line - start.line))
        is_dated = any(Const(O.at) in atom.args for rule in rules for atom, _ in atoms(rule.body))
        return self._with_ticks(nfc(text), line, sort) if is_dated else text

    def _undeclared(self, name: Name, line: int, *sorts: str) -> OmniaError:
        document = self._document
        ids = document.declared_ids(sorts) or [each.id for each in document.subjects if isinstance(each, Name)]
        return document.undeclared(line, f"{spelt(name)} is not declared.", name, ids, "Declare it.")

    def _with_ticks(self, text: str, line: int, sort: str) -> str:
        """In a date, an event stands for its tick."""
        for first, second, at in sorted(bracketed_names(text, sort), key=lambda each: -each[2]):
            if self._resolve(first) == O.at:
                here = line + text.count("\n", 0, at)
                try:
                    text = f"{text[:at]}{self._tick(cast(Name, self._resolve(second)), here)}{text[at + len(second) :]}"
                except OmniaError as error:
                    self._reported.add(self._report.locate(here))
                    self._report.add(error)
        return text

    def _tick(self, name: Name, line: int) -> int:
        event = self._document.subjects.get(name)
        if event is None:
            raise self._undeclared(name, line, "event")
        if event.sort != "event":
            raise self._report.error(line, f"{event} is no event. Date a claim by an event or a tick.", "wrong-kind")
        return self._document.tick_of(event)

    def _leave_out(self, line: int) -> None:
        """Blank out the rules on that line, keeping the numbers of all lines."""
        text = nfc(self.text)
        rules = own_rules.parsed(text, self._document.namespace, own_rules.REQUEST_RULES)
        kept, starts = _without(rules, line), [0, *rule_starts(text), len(text)]
        blanked = (
            text[start:end] if n in kept else "\n" * text.count("\n", start, end)
            for n, (start, end) in enumerate(pairwise(starts), -1)
        )
        lines = "".join(blanked).split("\n")
        self._pieces = [
            piece._replace(text="\n".join(lines[start - 1 : start + piece.text.count("\n")]))
            for piece, start in self._starts()
            if kept
        ]


def _without(rules: Sequence[Rule], line: int) -> set[int]:
    """The positions of the rules that are not on that line, nor use a relation which is then left with no rule."""
    kept = {n for n, rule in enumerate(rules) if not rule.where.line <= line <= _last_line(rule)}
    if len(kept) == len(rules):
        return set()
    own = {rule.head.relation for rule in rules}.difference(rulebook.public())
    while True:
        gone = own - {rules[n].head.relation for n in kept}
        orphans = {n for n in kept if any(atom.relation in gone for atom, _ in atoms(rules[n].body))}
        if not orphans:
            return kept
        kept -= orphans


def _last_line(rule: Rule) -> int:
    return max((atom.line for atom, _ in atoms(rule.body)), default=rule.where.line)
