"""python -m tests.docs.relations: make docs/reference/relations.md from the declarations in rules/."""

from omnia.knowledge.core import rulebook
from tests.support.paths import ROOT

PAGE = ROOT / "docs" / "reference" / "relations.md"


def table(declared, word, but=None):
    declared = sorted((each for each in declared if not each.is_(but)), key=lambda each: ":" in each.name)
    rows = [f"| `{each}` | {each.meaning[0].upper()}{each.meaning[1:]} |" for each in declared if each.is_(word)]
    return "\n".join(["| Relation | Meaning |", "|---|---|", *rows])


def text():
    core, own = rulebook.declared(*rulebook.CORE).values(), rulebook.declared("own").values()
    return f"""<!-- Made from rules/ by `python -m tests.docs.relations`. -->
# Relations

`S`, `P` and `O` are a claim's subject, predicate and object. `triple` reads
[the graph](vocabulary.md#the-graph-of-a-built-world) that a world is kept as.

## Public relations

Any query or [rule](rules.md) may use these, and none may define them. Each holds at the tick asked about. Any
bare name on this page may also be written with `o:`.

{table(core, "public", but="drawn")}

## What a world may define

The engine asks a world's own rules for these.

{table(own, "head")}

These are the heads of [rules of mind](reasoning.md). A goal reads them as her last reasoning left them.

{table(core, "drawn")}

## What play tells a world's rules

{table(own, "given")}

## Private relations

All others are private and may change, and yours may have the same names. Each is declared with its meaning beside its
rules, in `rules/`.
"""


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
