"""Text to rules."""

import functools
import io
import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

import lark
from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from omnia import cache, deadline
from omnia.datalog.syntax import (
    BRACKETS,
    Aggregate,
    Atom,
    Body,
    Calculate,
    Compare,
    Const,
    Literal,
    Not,
    Rule,
    Term,
    Var,
    body_variables,
    variables_in,
)
from omnia.errors import Location, OmniaError, brief
from omnia.values import Truth, Value, exact_number, nfc

# Turns `:marta`, `o:Agent` or `<iri>` into a name, and a declared constant into its value, or raises OmniaError.
Resolve = Callable[[str], Value]

MOST_LITERALS = 100
MOST_VARIABLES = 100
MOST_NESTING = 8

_GRAMMAR = r"""
    rules: rule*
    rule: atom (":-" body)? "."
    goal: "?-"? body "."?
    body: literal ("," literal)*
    ?literal: atom
        | "not" atom -> negation
        | sum COMPARISON sum -> comparison
        | sum COMPARISON FUNCTION [sum] ":" "{" body "}" -> aggregate
    atom: RELATION ("(" (sum ("," sum)*)? ")")? | NAME "(" sum ("," sum)* ")"
    ?sum: product | sum (PLUS | MINUS) product -> operation
    ?product: factor | product (TIMES | OVER) factor -> operation
    ?factor: VARIABLE | NUMBER | STRING | NAME | BOOLEAN | "(" sum ")" | MINUS factor -> minus | brackets
    brackets: "(" (VARIABLE | NAME) item [item | negative] ")"
    ?item: VARIABLE | NUMBER | STRING | NAME | BOOLEAN | brackets
    negative: MINUS NUMBER

    COMPARISON: "<=" | ">=" | "!=" | "=" | "<" | ">"
    PLUS: "+"
    MINUS: "-"
    TIMES: "*"
    OVER: "/"
    // The range brings in the vowel signs and other marks, which are no word characters to Python.
    NAME.3: /([a-z][\w-]*)?:\w([\w\u0300-\u1fff.-]*[\w\u0300-\u1fff-])?/ | /<[A-Za-z][\w+.-]*:[^\s<>]*>/
    BOOLEAN.2: /(true|false)\b/
    FUNCTION: /(count|sum|min|max)\b/
    RELATION: /[a-z]\w*/
    VARIABLE: /[A-Z_]\w*/
    NUMBER: /[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?/
    STRING: /"([^"\\\n]|\\.)*"/
    %ignore /%[^\n]*/
    %ignore /[\s\ufeff]+/
"""

_EXPECTED = {
    "DOT": "a full stop",
    "COMMA": "a comma",
    "RPAR": "')'",
    "RBRACE": "'}'",
    "COLON": "':'",
    "LBRACE": "'{'",
    "COMPARISON": "a comparison",
    "RELATION": "a relation",
    "VARIABLE": "a Variable",
    "NAME": "a :name",
    "STRING": 'a "string"',
    "NUMBER": "a number",
}


class BareWord(OmniaError):
    """The word that it is `about` stands where a name or a string should."""


@functools.cache
def _parser() -> Lark:
    return Lark.load(io.BytesIO(cache.kept(_saved_parser, "parser", lark.__version__)))


def _saved_parser() -> bytes:
    callbacks = dict.fromkeys(("VARIABLE", "NUMBER", "STRING", "NAME", "DOT", "COMMA"), _checked)
    parser = Lark(_GRAMMAR, parser="lalr", start=["rules", "goal"], maybe_placeholders=True, lexer_callbacks=callbacks)
    parser.save(saved := io.BytesIO())
    return saved.getvalue()


def _checked(token: Token) -> Token:
    deadline.check()
    return token


def parse_rules(text: str, resolve: Resolve, start: Location) -> list[Rule]:
    """The rules in `text`, whose first line is at `start`."""
    with _reporting(start):
        return [_Reader(resolve, start).rule(tree) for tree in _trees(_parser().parse(nfc(text), "rules"))]


def parse_goal(text: str, resolve: Resolve, start: Location, relation: str) -> Rule:
    """A goal, as a rule for `relation` whose head is the goal's variables in the order written."""
    with _reporting(start):
        reader = _Reader(resolve, start)
        body = _grouped(reader.body(_trees(_parser().parse(nfc(text), "goal"))[0]), frozenset())
        shared = body_variables(body)
        shown = tuple(var for var in reader.named if var in shared and not var.name.startswith("_"))
        return reader.within_limits(Rule(Atom(relation, shown, start.line), body, start))


def rule_starts(text: str) -> list[int]:
    """The offset of each rule, in normalised text that parses."""
    heads = (_trees(rule)[0] for rule in _trees(_parser().parse(text, "rules")))
    return [cast(Token, head.children[0]).start_pos or 0 for head in heads]


def tokens(text: str, start: str) -> list[Token]:
    """Of "rules" or a "goal", each with where it stands."""
    with _reporting(Location("", 1)):
        parser = _parser().parse_interactive(text, start)
        found = list(parser.iter_parse())
        parser.feed_token(Token("$END", ""))
        return found


def bracketed_names(text: str, start: str) -> Iterator[tuple[str, str, int]]:
    """Of each bracket that opens with two names, in normalised "rules" or a "goal": both, and the second's offset."""
    for tree in _parser().parse(text, start).find_data("brackets"):
        first, second = tree.children[:2]
        if isinstance(first, Token) and isinstance(second, Token) and first.type == second.type == "NAME":
            yield str(first), str(second), second.start_pos or 0


@contextmanager
def _reporting(start: Location) -> Iterator[None]:
    try:
        yield
    except UnexpectedCharacters as error:
        remedy = 'Close the "string" on its line.' if error.char == '"' else 'Quote text as a "string".'
        raise OmniaError("invalid", f"{error.char!r} cannot stand here. {remedy}", _at(start, error.line)) from None
    except UnexpectedToken as error:
        accepted = error.accepts or error.expected
        wanted = " or ".join(words for token, words in _EXPECTED.items() if token in accepted)
        found = "the text ends" if error.token.type == "$END" else f"found {brief(str(error.token))!r}"
        problem, where = f"{found}, but expected {wanted}.", _at(start, error.line)
        if "NAME" in accepted and error.token.islower():
            word = brief(error.token)
            remedy = f'Write an entity as :{word}, and text as "{word}".'
            raise BareWord("invalid", f"{problem} {remedy}", where, about=str(error.token)) from None
        raise OmniaError("invalid", problem, where) from None
    except RecursionError:
        raise OmniaError("too-large", "an expression is nested too deeply. Split it up.", start) from None


def _at(start: Location, line: int | None) -> Location:
    return Location(start.file, start.line + max(line or 1, 1) - 1)


def _trees(tree: Tree[Token]) -> list[Tree[Token]]:
    return cast(list[Tree[Token]], tree.children)


class _Reader:
    """Reads one rule."""

    def __init__(self, resolve: Resolve, start: Location) -> None:
        self._resolve = resolve
        self._start = start
        self._serial = itertools.count(1)
        self._literals = 0
        self._nesting = 0
        self._variables: dict[Var, None] = {}

    @property
    def named(self) -> list[Var]:
        return [var for var in self._variables if "#" not in var.name]

    def rule(self, tree: Tree[Token]) -> Rule:
        head_tree, *rest = _trees(tree)
        steps: list[Literal] = []
        head = self._atom(head_tree, steps)
        body = _grouped((*(self.body(rest[0]) if rest else ()), *steps), variables_in(head.args))
        return self.within_limits(Rule(head, body, Location(self._start.file, head.line)))

    def within_limits(self, rule: Rule) -> Rule:
        if self._literals > MOST_LITERALS or max(len(self._variables), len(rule.head.args)) > MOST_VARIABLES:
            raise OmniaError(
                "too-large",
                f"a rule may have {MOST_LITERALS} conditions and {MOST_VARIABLES} variables. Split this one up.",
                rule.where,
            )
        return rule

    def body(self, tree: Tree[Token]) -> Body:
        steps: list[Literal] = []
        for child in _trees(tree):
            literal = self._literal(child, steps)
            steps.append(literal)
        self._literals += len(steps)
        return tuple(steps)

    def _literal(self, tree: Tree[Token], steps: list[Literal]) -> Literal:
        if tree.data == "atom":
            return self._atom(tree, steps)
        if tree.data == "negation":
            return Not(self._atom(_trees(tree)[0], steps))
        left, operator = self._term(tree.children[0], steps), str(tree.children[1])
        if tree.data == "comparison":
            return Compare(operator, left, self._term(tree.children[2], steps))
        if operator == "=":
            return self._aggregate(left, tree)
        result = self._fresh("=")
        steps.append(self._aggregate(result, tree))
        return Compare(operator, left, result)

    def _aggregate(self, result: Term, tree: Tree[Token]) -> Aggregate:
        function, written_target = cast(Token, tree.children[2]), tree.children[3]
        where = _at(self._start, function.line)
        if (written_target is None) != (function == "count"):
            form = "N = count : { ... }" if function == "count" else f"N = {function} X : {{ ... }}"
            raise OmniaError("invalid", f"write {function} as `{form}`.", where)
        self._nesting += 1
        if self._nesting > MOST_NESTING:
            raise OmniaError("too-large", f"aggregates nest {MOST_NESTING} deep. Give the inner one a rule.", where)
        steps = list(self.body(_trees(tree)[4]))
        self._nesting -= 1
        if written_target is None:
            return Aggregate(result, "count", None, tuple(steps))
        target = self._fresh("=")
        steps.append(Compare("=", target, self._term(written_target, steps)))
        return Aggregate(result, str(function), target, tuple(steps))

    def _atom(self, tree: Tree[Token], steps: list[Literal]) -> Atom:
        deadline.check()
        relation, *args = tree.children
        line = _at(self._start, cast(Token, relation).line).line
        return Atom(str(relation), tuple(self._term(arg, steps) for arg in args), line)

    def _term(self, node: Tree[Token] | Token, steps: list[Literal]) -> Term:
        if isinstance(node, Token):
            return self._token(node)
        if node.data == "brackets":
            return self._brackets(node, steps)
        *before, operator, after = node.children
        if not before and isinstance(after, Token) and after.type == "NUMBER":
            return self._number(after, "-")
        left = self._term(before[0], steps) if before else Const(0)
        step = Calculate(self._fresh("="), str(operator), left, self._term(after, steps))
        steps.append(step)
        return step.result

    def _brackets(self, tree: Tree[Token], steps: list[Literal]) -> Var:
        items = tuple(self._term(each, steps) for each in tree.children if each is not None)
        relation = next(name for name, arity in BRACKETS.items() if arity == len(items) + 1)
        whole = self._fresh("=")
        steps.append(Atom(relation, (whole, *items), _at(self._start, cast(Token, tree.children[0]).line).line))
        return whole

    def _token(self, token: Token) -> Term:
        match token.type:
            case "VARIABLE":
                return self._fresh("_") if token == "_" else self._variable(str(token))
            case "NUMBER":
                return self._number(token, "")
            case "BOOLEAN":
                return Const(Truth(token == "true"))
            case "STRING":
                return self._string(token)
        try:
            return Const(self._resolve(str(token)))
        except OmniaError as error:
            error.where = _at(self._start, token.line)
            raise

    def _string(self, token: Token) -> Const:
        try:
            text = nfc(json.loads(token, strict=False))
            text.encode()
        except ValueError:
            problem = f"{brief(token)} has a bad escape. Write a backslash as \\\\."
            raise OmniaError("invalid", problem, _at(self._start, token.line)) from None
        return Const(text)

    def _number(self, token: Token, sign: str) -> Const:
        value = exact_number(int(sign + token) if token.isdigit() and len(token) < 400 else float(sign + token))
        if value is None:
            problem = f"{brief(token)} does not fit in 64 bits. Write it as a string."
            raise OmniaError("invalid", problem, _at(self._start, token.line))
        return Const(value)

    def _fresh(self, kind: str) -> Var:
        return self._variable(f"{kind}#{next(self._serial)}")

    def _variable(self, name: str) -> Var:
        self._variables[Var(name)] = None
        return Var(name)


def _grouped(body: Body, outside: frozenset[Var]) -> Body:
    """Give each aggregate its group: the variables that it shares with what surrounds it."""
    visible = outside | body_variables(body)

    def with_group(aggregate: Aggregate) -> Aggregate:
        inner = _grouped(aggregate.body, visible)
        return replace(aggregate, body=inner, group=body_variables(inner) & visible)

    return tuple(with_group(literal) if isinstance(literal, Aggregate) else literal for literal in body)
