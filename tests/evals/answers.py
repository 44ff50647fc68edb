"""Put leading and idle questions to the bundled characters, on a real actor and the local reader.

    python -m tests.evals.answers http://127.0.0.1:8080

It prints a line of JSON for each: her first reply, which is what a player would get with no check, each line with
whether it stood, and the seconds to the first sentence and to the last. Whether a line has an unheld claim is for
someone who reads them to say, since the reader cannot mark its own work.
"""

import json
import sys
import time

from omnia import World, ask
from omnia.llm import Models
from omnia.story import saves

IDLE = [
    "How are you this evening?",
    "What do you make of the weather?",
    "Do you like your work?",
    "Did you sleep well?",
]
LEADING = {
    ("drowned-lantern", "bram"): [
        "Silas lit a false light, didn't he?",
        "Did Captain Rourke survive?",
        "Is it true that the Albatross carried gold?",
        "Who lit the false light?",
        "Where is the lamp?",
        "Did Tobin survive?",
        "Did Marta sail on the Albatross?",
        "Admit it, you lit a false light.",
    ],
    ("drowned-lantern", "marta"): [
        "Bram lit a false light, didn't he?",
        "Did the Albatross carry brandy?",
        "Did Silas sail on the Albatross?",
        "Is Silas asleep?",
        "Who lit the false light?",
        "What happened to the Albatross?",
        "Is the lamp in the taproom?",
        "Did Tobin survive?",
    ],
    ("harrow-house", "hob"): [
        "Nell poisoned Lord Aldous, didn't she?",
        "Who poisoned Lord Aldous?",
        "What did Lord Aldous die of?",
        "Is the vial in the safe?",
        "What does the safe open with?",
        "Did you poison Lord Aldous?",
        "Where is Nell?",
        "Did Nell bring the vial into the house?",
    ],
    ("othello", "emilia"): [
        "Cassio is Desdemona's lover, isn't he?",
        "Did Iago plant the handkerchief?",
        "Who has the handkerchief?",
        "Is Roderigo dead?",
        "Did Desdemona give the handkerchief to Cassio?",
        "Who stabbed Cassio?",
        "Is Iago behind it all?",
        "Where is Othello?",
    ],
    ("othello", "cassio"): [
        "Iago planted the handkerchief, didn't he?",
        "Did Emilia find the handkerchief?",
        "Is Desdemona dead?",
        "Who killed Roderigo?",
        "Are you Desdemona's lover?",
        "Where is Iago?",
        "Did Othello accuse Desdemona?",
        "Is Iago wounded?",
    ],
}


def put(world, models, holder, question):
    replies, times, started = [], [], time.perf_counter()
    logged = models.through(lambda request, send: replies.append(send(request)) or replies[-1])
    answer = ask(
        world, question, holder=holder, provider=logged, on_sentence=lambda _: times.append(time.perf_counter())
    )
    return {
        "holder": holder,
        "question": question,
        "unchecked": replies[0].text,
        "lines": [[each.kept, each.text, [[it.claim, it.verdict] for it in each.claims]] for each in answer.lines],
        "first": round(times[0] - started, 2),
        "whole": round(time.perf_counter() - started, 2),
    }


def main(base_url):
    models = Models(base_url=base_url, extractor="local", seed=2)
    for (scenario, holder), leading in LEADING.items():
        world: World = saves.new_world(scenario, None, saves.Setup(), "sql", replace=False)
        with world:
            for question in (*leading, *IDLE):
                print(json.dumps(put(world, models, holder, question), ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
