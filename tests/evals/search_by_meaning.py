"""How often the right memory is in the top five: python -m tests.evals.search_by_meaning [EMBEDDINGS]"""

import random
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from omnia import World
from omnia.knowledge.read.reader import Reader
from omnia.memory.meaning import Meanings
from omnia.memory.recall import recall
from tests.evals.memories import ASKED, CAST, REWORDED, everyday

MEMORIES = 1000
TOP = 5


def main(embeddings="fastembed"):
    texts = [text for text, _ in ASKED] + everyday(MEMORIES - len(ASKED))
    random.Random(0).shuffle(texts)
    with tempfile.TemporaryDirectory() as folder, World.create(Path(folder, "w.omnia"), embeddings=embeddings) as world:
        cast = [{"id": id_, "kind": "agent", "label": label} for id_, label in {**CAST, "me": "Marta"}.items()]
        world.declare(entities=cast, timescale="hour")
        for tick, text in enumerate(texts):
            world.commit(tick=tick, records=[{"kind": "holding", "id": f"m{tick}", "holder": "me", "text": text}])
        session = world._session
        meanings = Meanings(session, embeddings)

        def searched(mode):
            asked = {"holder": "me", "tick": MEMORIES, "limit": TOP, "mode": mode}
            return lambda question: [item.id for item in world.search(text=question, **asked).items]

        def recalled(by_meaning):
            def ids(question):
                near = meanings.nearest("me", MEMORIES, question) if by_meaning else None
                with session.reading():
                    records = recall(Reader(session, "me", MEMORIES), question, near=near, most=TOP)
                    return [session.terms.value(record).id for record in records]

            return ids

        ways = {f"search, {mode}": searched(mode) for mode in ("words", "meaning", "both")}
        ways |= {"recall, no embedder": recalled(False), "recall, with it": recalled(True)}
        for (kind, asked), (name, way) in product({"inferred": ASKED, "reworded": REWORDED}.items(), ways.items()):
            way("A first question, which embeds the memories.")
            start = time.process_time()
            missed = [question for text, question in asked if f"m{texts.index(text)}" not in way(question)]
            each = (time.process_time() - start) / len(ASKED) * 1000
            print(f"{kind}: {name:20} {len(ASKED) - len(missed):2} of {len(ASKED)}   {each:.0f} ms of CPU a question")
            if name == "search, meaning":
                print(*(f"    missed: {question}" for question in missed), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
