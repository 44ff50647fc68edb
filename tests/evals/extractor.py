"""The extractor's precision and recall, on model-labelled sentences.

    python -m tests.evals.extractor --base-url http://127.0.0.1:8080

A claim is right only if its believers, subject, relation, object and sign all are. A value's letter case and leading
article do not matter. A speech on which the model fails counts as one in which it found nothing.
"""

import functools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click

from omnia import World
from omnia.cli import options
from omnia.knowledge.claims import spell
from omnia.lab import spread, utterances
from omnia.lab.report import intervals
from omnia.llm import ModelError, Models
from omnia.story.call_log import Journal
from omnia.story.prose import naming
from omnia.story.view.viewpoint import Viewpoint

world_called = functools.cache(World.open)


class Sentence(NamedTuple):
    kind: str
    text: str
    claims: list


class Speech(NamedTuple):
    world: str
    speaker: str
    hearer: str
    question: str
    sentences: list[Sentence]


def claim_of(words):
    if words[0] == "not":
        return ["not", claim_of(words[1:])]
    return [*words[:2], claim_of(words[2:])] if words[1] == "believes" else words


def speeches():
    found = []
    for line in Path(__file__).with_name("extractor_sentences.txt").read_text("utf-8").splitlines():
        parts = [part.strip() for part in line.split("|")]
        if line.startswith(">"):
            found.append(Speech(*parts[0].split()[1:], parts[1], []))
        elif line and not line.startswith("#"):
            claims = [claim_of(each.split()) for each in parts[2].split(";") if each]
            found[-1].sentences.append(Sentence(*parts[:2], claims))
    return found


def loosely(claim):
    spelt = spell(claim)
    return spelt._replace(object=" ".join(naming.keywords(str(spelt.object))))


def extracted(speech, models):
    """The claims of each sentence, as play finds them."""
    world = world_called(speech.world)
    when = {"version": world.version, "tick": world.last_tick(), "second": None}
    point = Viewpoint(holder=speech.speaker, listeners=[speech.hearer], **when)
    text = "\n".join(each.text for each in speech.sentences)
    lines = utterances.lines_of(world._session, Journal(None, models, world.version), point, text, speech.question)
    return [[each.claim for each in line.claims] for line in lines]


def tally(among, models, at_once=1, show=lambda line: None):
    counts, pool = Counter(), ThreadPoolExecutor(at_once)
    asked = [pool.submit(extracted, speech, models) for speech in among]
    pool.shutdown(wait=False)
    for speech, answer in zip(among, asked, strict=True):
        try:
            found = answer.result()
        except ModelError as error:
            counts["failed"] += 1
            found = [[] for _ in speech.sentences]
            show(f"failed: {error}")
        for sentence, claims in zip(speech.sentences, found, strict=True):
            wanted, given = set(map(loosely, sentence.claims)), set(map(loosely, claims))
            counts.update({"sentences": 1, "found": len(given), "labelled": len(wanted), "right": len(wanted & given)})
            counts.update({(sentence.kind, "labelled"): len(wanted), (sentence.kind, "right"): len(wanted & given)})
            counts.update({"blank": not wanted, "left blank": not wanted and not given})
            if wanted != given:
                show(f"{sentence.text} -> {'; '.join(map(spread.in_words, claims)) or 'nothing'}")
    return counts


def share(part, whole):
    if not whole:
        return "0 of 0"
    found = intervals.wilson(part / whole, whole)
    return f"{part} of {whole}, {intervals.spelt(found.mean, 'share')} ({intervals.spelt_range(found, 'share')})"


@click.command(help=__doc__)
@click.option("--at-once", default=1, help="Calls at a time.")
@options.models
def main(at_once, **settings):
    models, among = Models(**settings), speeches()
    counts = tally(among, models, at_once, lambda line: click.echo(line, err=True))
    click.echo(f"{models.describe('extractor')}, on {counts['sentences']} sentences, with 95% intervals")
    click.echo(f"precision: {share(counts['right'], counts['found'])}")
    click.echo(f"recall: {share(counts['right'], counts['labelled'])}")
    for kind in ("plain", "reworded"):
        click.echo(f"recall, {kind}: {share(counts[kind, 'right'], counts[kind, 'labelled'])}")
    click.echo(f"sentences with no claim that got none: {share(counts['left blank'], counts['blank'])}")
    click.echo(f"speeches on which the model failed: {counts['failed']} of {len(among)}")


if __name__ == "__main__":
    main()
