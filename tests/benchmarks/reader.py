"""python -m tests.benchmarks.reader: what a sentence costs the local reader. It needs the extra "local"."""

import re
import tempfile
from itertools import permutations
from pathlib import Path

from omnia import World, vet
from omnia.lab.extractor import SPEECHES
from omnia.llm import Models, entailment
from omnia.story.prose.vocabulary import lexicon_of
from omnia.world import session_of
from tests.benchmarks import report
from tests.benchmarks.report import medians, ratio

# Each with the names that it has.
SENTENCES = {
    "The Chancellor is plotting against Prince Edric.": ("the Chancellor", "Prince Edric"),
    "Pip made off with the goblet, the little magpie.": ("Pip", "the goblet"),
    "Brother Osric was in the north tower at three.": ("Brother Osric", "the north tower"),
    "Vane gave Garrick the dagger in the chapel.": ("Vane", "Garrick", "the dagger", "the chapel"),
    "Garrick did not write the letter.": ("Garrick", "the letter"),
    "The Queen sent Lady Maren to the dungeon.": ("the Queen", "Lady Maren", "the dungeon"),
    "The dagger is cursed.": ("the dagger",),
}
VERBS = "admired betrayed cheated carried defended employs followed forgave guards hates hired insulted married met \
mocked paid rescued robbed serves taught threatened visited warned wounded"


def every_claim(world, names):
    """Each relation over each name or pair of names, affirmed. Values and denials would only add to it."""
    with session_of(world).reading():
        templates = [each.template for each in lexicon_of(session_of(world)).relations.values()]
    pairs = [each.format(s=s, o=o) for each in templates if "{o}" in each for s, o in permutations(names, 2)]
    return pairs + [each.format(s=s) for each in templates if "{o}" not in each for s in names]


def tenfold(folder):
    text = (SPEECHES / "court.ttl").read_text("utf-8")
    entities, predicates = len(re.findall(r" a o:(?:Agent|Place|Thing|Group)", text)), text.count(" a o:Predicate")
    verbs = [
        f"{manner} {verb}" for manner in ("once", "openly", "secretly", "twice", "gladly") for verb in VERBS.split()
    ]
    for n, verb in enumerate(verbs[: 9 * predicates]):
        text += f':p{n} a o:Predicate ; o:takes o:Entity ; rdfs:label "{verb}" .\n'
    for n in range(9 * entities):
        text += f':e{n} a o:{("Agent", "Place", "Thing")[n % 3]} ; rdfs:label "Name{n} of House{n % 7}" .\n'
    (path := folder / "tenfold.ttl").write_text(text, "utf-8")
    return path


def main():
    models = Models(extractor="local")
    with tempfile.TemporaryDirectory() as folder, World.open(SPEECHES / "court.ttl") as world:

        def reading(world):
            return lambda _: [vet(world, each, holder="pip", provider=models) for each in SENTENCES]

        report.heading()
        with World.open(tenfold(Path(folder))) as large:
            times = medians((reading(large), range(4)), (reading(world), range(4)), warm_up=1)
        ratio("vet a sentence, with ten times the entities and predicates", *(t / len(SENTENCES) for t in times), 2)
        peak = next(
            int(each.split()[1]) for each in Path("/proc/self/status").read_text().split("\n") if "VmHWM" in each
        )
        report.row("peak memory of the process", f"{peak * 1024 / 1e6:,.0f} MB", "", "", "1,500 MB", peak * 1024, 1.5e9)
        full = entailment.Entailment(entailment.MODEL, in_full=True)

        def scoring_all(_):
            for sentence, names in SENTENCES.items():
                full.scores([(sentence, claim) for claim in every_claim(world, names)])

        times = medians((reading(world), range(1)), (scoring_all, range(1)), warm_up=0)
        ratio("vet a sentence, against scoring every claim over its names", *(t / len(SENTENCES) for t in times), 0.25)


if __name__ == "__main__":
    main()
