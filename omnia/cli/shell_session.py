"""What the shell makes of its lines: goals to answer, rules to keep, and commands."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from omnia.cli import output
from omnia.cli.read import show_rows
from omnia.datalog.parse import parse_rules
from omnia.datalog.syntax import BRACKETS, Rule, atoms, variables_in
from omnia.errors import Location, OmniaError, brief, did_you_mean
from omnia.formats.text_files import read_text
from omnia.graph import vocabulary
from omnia.knowledge.core import own_rules, rulebook
from omnia.knowledge.core.catalog import ENTITY, RECORD
from omnia.knowledge.core.own_rules import REQUEST_RULES
from omnia.knowledge.requests.replies import Rows
from omnia.values import BUILT_IN_IDS, LARGEST_INTEGER, Name

if TYPE_CHECKING:
    from omnia import World

_HELP = f"""\
believes(Who, S, P, O)     a goal. It goes on to the next line after a comma or an open bracket
o:holds(A, ( S :owns O ))  a claim in brackets, as in Turtle
heir(X) :- canon(X, ...).  a rule or a fact, kept until you leave. It ends at its full stop
?- heir(:ada).             a goal that would otherwise read as a fact
.tick [N]                  ask at this tick, or at the greatest written
.rules                     list the rules kept
.forget [RELATION]         drop what was entered for it, or everything
.load FILE                 keep the rules in a file
.quit                      leave
The relations are {", ".join(rulebook.public())}, and the world's own."""

_INERT = re.compile(r'"(?:[^"\\\n]|\\.)*"|<[A-Za-z][\w+.-]*:[^\s<>]*>|%[^\n]*')
_TYPED = "input"


class _Entry(NamedTuple):
    """Rules that were entered together."""

    file: str
    text: str
    rules: list[Rule]

    @property
    def heads(self) -> set[str]:
        return {rule.head.relation for rule in self.rules}

    @property
    def needs(self) -> set[str]:
        return {atom.relation for rule in self.rules for atom, _ in atoms(rule.body)}.difference(BRACKETS)


def _code(text: str) -> str:
    """The text without its comments, and with each string and IRI as a plain constant."""
    return _INERT.sub(lambda match: "" if match[0].startswith("%") else "0", text).strip()


def _entry(file: str, text: str) -> _Entry:
    # Only the shape matters here. The world resolves the names when it is asked.
    return _Entry(file, text, [*map(own_rules.unprefixed, parse_rules(text, Name, Location(file, 1)))])


class Conversation:
    def __init__(self, world: "World", tick: int | None, as_of: int | None, as_json: bool) -> None:
        self.as_json = as_json
        self.is_over = False
        self._world = world
        self._tick = tick
        self._as_of = as_of
        self._lines: list[str] = []
        self._entries: list[_Entry] = []
        self._words: set[str] = set()
        texts = self._column("triple(_, o:rules, X)")
        self._built_in = {*rulebook.public(), *own_rules.arities("head")}.union(
            *(_entry("rules", text).heads for text in texts)
        )
        self._commands: dict[str, Callable[[str], None]] = {
            ".help": lambda _: self._say(_HELP),
            ".tick": self._set_tick,
            ".rules": lambda _: self._say("\n".join(entry.text.strip() for entry in self._entries) or "No rules."),
            ".forget": self._forget,
            ".load": self._load,
            ".quit": self._quit,
        }

    @property
    def prompt(self) -> str:
        first = f"tick {self._now()}> "
        return "... ".rjust(len(first)) if self._lines else first

    def hear(self, line: str) -> None:
        """A blank line ends whatever is unfinished."""
        if re.match(r"\s*\.[A-Za-z]", line):
            self._lines.clear()
            name, _, argument = " ".join(line.split(None, 1)).partition(" ")
            if name not in self._commands:
                remedy = did_you_mean(name, self._commands, "Type .help for the commands.")
                raise OmniaError("invalid", f"there is no command {brief(name)}. {remedy}")
            self._commands[name](argument.strip())
            return
        self._lines.append(line)
        text = "\n".join(self._lines)
        code = _code(text)
        if code and line.strip() and _is_unfinished(code):
            return
        self._lines.clear()
        if code and _is_rules(text, code):
            self._keep(_entry(_TYPED, text))
        elif code:
            self._answer(text)

    def interrupt(self) -> None:
        self._lines.clear()

    def completions(self, start: str) -> list[str]:
        if not self._words:
            sorts = (*ENTITY, "predicate", *RECORD)
            ids = (id_ for sort in sorts for id_ in self._column(f"triple(X, rdf:type, o:{sort.capitalize()})"))
            classes = set(self._column("o:is_a(_, X)")).difference(vocabulary.terms())
            self._words = {f":{id_}" for id_ in (*ids, *classes) if re.fullmatch(r"[\w.-]+", id_)}
            self._words.update(f"o:{name}(" for name in rulebook.public() if ":" not in name)
            self._words.update(f"o:{term}" for term in (*vocabulary.terms(), *BUILT_IN_IDS))
        relations = self._built_in.union(*(entry.heads for entry in self._entries))
        words = (*self._words, *self._commands, *(f"{relation}(" for relation in relations))
        return sorted(word for word in words if word.startswith(start))

    def _column(self, goal: str) -> list[str]:
        return [str(row["X"]) for row in self._world.query(goal=goal, as_of=self._as_of).rows]

    def _now(self) -> int:
        return self._world.last_tick(as_of=self._as_of) if self._tick is None else self._tick

    def _say(self, text: str) -> None:
        if not self.as_json:
            output.say(text)

    def _usable(self, entries: list[_Entry]) -> list[_Entry]:
        """A rule may be entered before what it uses. Until then it is left out, so that other goals still work."""
        known = self._built_in.union(*(entry.heads for entry in entries))
        usable = [entry for entry in entries if entry.needs <= known]
        return entries if len(usable) == len(entries) else self._usable(usable)

    def _query(self, goal: str, entries: list[_Entry]) -> Rows:
        rules = "\n".join(entry.text for entry in entries)
        try:
            return self._world.query(goal=goal, rules=rules, tick=self._tick, as_of=self._as_of)
        except OmniaError as error:
            if error.where and error.where.file == REQUEST_RULES.file:
                line = error.where.line
                for entry in entries:
                    if 0 < line <= entry.text.count("\n") + 1:
                        error.where = Location(entry.file, line)
                    line -= entry.text.count("\n") + 1
            raise

    def _answer(self, goal: str) -> None:
        usable = self._usable(self._entries)
        waiting = [entry for entry in self._entries if entry not in usable]
        # A goal that needs a waiting rule gets the error that says what the rule lacks.
        is_premature = any(entry.heads & set(re.findall(r"(?<![\w:-])[a-z]\w*", _code(goal))) for entry in waiting)
        reply = self._query(goal, self._entries if is_premature else usable)
        show_rows(goal, reply, self.as_json)

    def _keep(self, entry: _Entry) -> None:
        entries = [*self._entries, entry]
        defined = self._built_in.union(*(each.heads for each in entries))
        # Stand-ins for what is still to come let the rest of a rule be checked now.
        awaited = {a.relation: len(a.args) for e in entries for r in e.rules for a, _ in atoms(r.body)}
        awaited = {relation: arity for relation, arity in awaited.items() if relation not in (*defined, *BRACKETS)}
        stand_ins = " ".join(f"{relation}({', '.join('0' * arity)})." for relation, arity in awaited.items())
        self._query("now(_)", [*entries, _entry(_TYPED, stand_ins)])
        self._entries = entries
        note = f" Still to be defined: {', '.join(awaited)}." if awaited else ""
        self._say(f"Kept {len(entry.rules)} rule{'' if len(entry.rules) == 1 else 's'}.{note}")

    def _set_tick(self, argument: str) -> None:
        if argument and not (re.fullmatch(r"[0-9]{1,19}", argument) and int(argument) <= LARGEST_INTEGER):
            raise OmniaError("invalid", f"{brief(argument)!r} is no tick. Give a whole number from 0, as in .tick 3.")
        self._tick = int(argument) if argument else None
        self._say(f"At tick {self._now()}.")

    def _forget(self, relation: str) -> None:
        dropped = [entry for entry in self._entries if not relation or relation in entry.heads]
        if relation and not dropped:
            raise OmniaError("not-found", f"nothing was entered for {brief(relation)}. Type .rules to see what was.")
        self._entries = [entry for entry in self._entries if entry not in dropped]
        self._say(f"Forgot {', '.join(sorted({head for entry in dropped for head in entry.heads})) or 'nothing'}.")

    def _load(self, file: str) -> None:
        if not file or "\0" in file:
            raise OmniaError("invalid", ".load needs a file. Name one, as in .load heirs.dl.")
        self._keep(_entry(file, read_text(Path(file))))

    def _quit(self, _argument: str) -> None:
        self.is_over = True


def _is_unfinished(code: str) -> bool:
    if code.endswith("."):
        return False
    is_open = code.count("(") > code.count(")") or code.count("{") > code.count("}")
    return is_open or ":-" in code or code.endswith((",", "?-"))


def _is_rules(text: str, code: str) -> bool:
    """A goal may end in a full stop too, so a fact is what has no variable and is not the engine's."""
    if ":-" in code:
        return True
    try:
        facts = _entry(_TYPED, text).rules
    except OmniaError:
        return False
    # Brackets are parsed into the body, with variables that nobody wrote.
    terms = (
        arg for fact in facts for atom in (fact.head, *(each for each, _ in atoms(fact.body))) for arg in atom.args
    )
    is_ground = all(each.name.startswith("=") for each in variables_in(terms))
    return is_ground and not any(fact.head.relation in rulebook.public() for fact in facts)
