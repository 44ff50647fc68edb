"""Each built-in relation is declared once, is used, and is named by Python only as it is declared."""

import ast
import functools

import pytest

from omnia import OmniaError, World
from omnia.datalog import declarations
from omnia.datalog.syntax import atoms
from omnia.knowledge.core import rulebook
from tests.docs import relations
from tests.support.paths import ROOT

ON_TOP = ("story", "author/why", "author/validation")
FOLDERS = (*rulebook.CORE, *ON_TOP, "ledger")
# The calls that name relations in strings, and those that are given rows by keyword.
ASKING = ("rows", "derive", "premise", "rule", "solve", "solve_in", "solve_as")
GIVING = ("rows", "solve", "rules_at")
WITH_A_PATTERN = ("rows", "derive", "rule")


@functools.cache
def modules():
    return {path: list(ast.walk(ast.parse(path.read_text("utf-8")))) for path in (ROOT / "omnia").rglob("*.py")}


def strings(nodes):
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def calls(names):
    for path, nodes in modules().items():
        for node in (each for each in nodes if isinstance(each, ast.Call)):
            if getattr(node.func, "attr", getattr(node.func, "id", None)) in names:
                yield f"{path.relative_to(ROOT).as_posix()}:{node.lineno}", node


def loaded(text):
    file = declarations.split(text, "a.dl")
    return rulebook.assemble(rulebook.parse(file.rules, file.name), declarations.by_name(file.declarations))


def test_every_folder_is_sound_and_no_name_has_two_meanings():
    found = {path.parent.relative_to(ROOT / "rules").as_posix() for path in (ROOT / "rules").rglob("*.dl")}
    assert found == {*FOLDERS, "own", "ledger/world"}
    constants = [name for file in rulebook.files(*FOLDERS) for name in file.constants]
    assert len(constants) == len(set(constants))
    declared, rules = rulebook.declared(*FOLDERS), rulebook.read(*FOLDERS)
    declarations.check(rules, declared)
    changes = declarations.arities(declared).keys() - declared.keys()
    with_rules = {name for name, each in declared.items() if each.has_rules}
    # `why` answers two tables of the present from history.
    assert {rule.head.relation for rule in rules} == with_rules | changes | {"standing", "stands"}
    assert not rulebook.read("own")


def test_every_relation_and_constant_is_used():
    rules, named = rulebook.read(*FOLDERS), {text for nodes in modules().values() for text in strings(nodes)}
    read = {atom.relation for rule in rules for atom, _ in atoms(rule.body) if atom.relation != rule.head.relation}
    given = {node.arg for nodes in modules().values() for node in nodes if isinstance(node, ast.keyword)}
    given.update(rulebook.new_nodes().values())
    for name, each in rulebook.declared(*FOLDERS).items():
        if each.is_("given"):
            assert name in read, each.where
            assert name in given | named, each.where
        else:
            assert name in read | named or each.is_("public") or name.endswith("_parts"), each.where
    text = "".join(file.rules for file in rulebook.files(*FOLDERS))
    for name in (name for file in rulebook.files(*FOLDERS) for name in file.constants):
        assert name in text or name in named, name


def test_python_names_only_what_is_declared():
    arities, asked = declarations.arities(rulebook.declared(*FOLDERS)), set()
    for where, call in calls(ASKING):
        names = strings(each for arg in call.args for each in (arg.elts if isinstance(arg, ast.Tuple) else [arg]))
        asked.update(names)
        assert set(names) <= arities.keys(), where
        is_pattern = "author/why" in where and getattr(call.func, "attr", "") in WITH_A_PATTERN and len(call.args) > 1
        if names and is_pattern and not any(isinstance(arg, ast.Starred) for arg in call.args):
            assert len(call.args) - 1 == arities[names[0]], where
    assert {"on_key", "lies_openly", "refusal", "gossip_candidate"} <= asked
    given = {name for name, each in rulebook.declared(*FOLDERS).items() if each.is_("given")}
    for where, call in calls(GIVING):
        assert {keyword.arg for keyword in call.keywords} <= {*given, None}, where
    for where, call in calls(("own", "in_scene", "world_says")):
        assert set(strings(call.args)) <= {*rulebook.declared("own"), *rulebook.public("drawn"), ""}, where


def test_to_ask_for_what_is_not_declared_is_an_error():
    for given, wanted in (({"veiwer"}, "view"), ({"viewer"}, "veiw")):
        with pytest.raises(LookupError, match="veiw"):
            rulebook.program().specialised(frozenset(given), (wanted,))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("#given a(X): one.\nb(X) :- a(X).", "a.dl:2: b is not declared"),
        ("#private b(X):\n    one.\nb(X) :- a(X).", "a.dl:3: the relation a is unknown"),
        ("#given a(X): one.\n#private a(X): two.", "a.dl:2: a is declared at a.dl:1 too"),
        ("#private a(X, Y): one.\na(1).", "a.dl:2: a takes 2"),
        ("#private a(X): one.\na(tier:high).", "a.dl:2: tier:high is not declared"),
        ("#private a(X)", "a.dl:1: this is no declaration"),
        ("#private a(X, X): one.", "this is no declaration"),
        ("#secret a(X): one.", "this is no declaration"),
        ("#given a(X): one.\n#index X |", "a.dl:2: this is no declaration"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(text, problem):
    with pytest.raises(OmniaError) as refusal:
        loaded(text)
    assert problem in refusal.value.message


def test_a_worlds_own_rules_have_no_declarations_and_may_take_any_private_name(tmp_path):
    names = sorted(declarations.arities(rulebook.declared(*FOLDERS)).keys() - {*rulebook.public(), "released"})
    with World.create(tmp_path / "w.omnia") as world:
        world.declare(entities=[{"id": "ada", "kind": "agent"}], rules=" ".join(f'{n}("{n}").' for n in names))
        world.commit(tick=1, records=[{"kind": "holding", "id": "h", "holder": "ada", "text": "Hers."}])
        rules = " ".join(f"mine(X) :- {name}(X)." for name in names)
        assert [row["X"] for row in world.query(goal="mine(X), may_know(:ada, :h)", rules=rules).rows] == names
        for text in ("#private a(X): one.\na(1).", "a(tier:firm)."):
            with pytest.raises(OmniaError, match=r"cannot stand here|not tier:"):
                world.declare(rules=text)


def test_the_table_in_the_docs_is_current():
    assert relations.PAGE.read_text("utf-8") == relations.text(), "run `python -m tests.docs.relations`"
