"""`omnia vet` and `omnia say`: words that were written elsewhere."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from omnia.cli import call, mock_notice, options, output
from omnia.errors import OmniaError

if TYPE_CHECKING:
    from omnia.story.results import Line


def _of_a_speech(command: options.F) -> options.F:
    for option in (
        click.option("--json", "as_json", is_flag=True, help="Print each line with its claims and verdicts."),
        options.engine,
        options.extractor,
        options.models,
        click.option("--question", metavar="TEXT", help="What she is answering."),
        click.option("--to", multiple=True, metavar="AGENT", help="Whom she speaks to. May be repeated."),
        options.tick,
        click.option("--holder", metavar="AGENT", help="Who speaks."),
        click.argument("text", required=False),
        options.world,
    ):
        command = option(command)
    return command


@click.command()
@_of_a_speech
def vet(**settings: Any) -> None:
    """Cut from a speech whatever its speaker could not say. Nothing is written.

    With no TEXT, it answers each JSON line of standard input, which has text, and may have holder, tick, to and
    question.

    \b
    omnia vet drowned-lantern --holder marta "The Albatross carried rum."
    """
    from omnia.story.vet_speech import vetted

    _run(vetted, **settings)


@click.command()
@_of_a_speech
def say(**settings: Any) -> None:
    """Write a speech as an event, so that those who hear it gain its claims. Nothing is cut.

    With no TEXT, it reads JSON lines as `omnia vet` does.

    \b
    omnia say drowned-lantern --holder marta --to bram "The Albatross carried rum."
    """
    from omnia.formats import open_world
    from omnia.formats.text_files import is_source
    from omnia.story.vet_speech import said

    if is_source(open_world.located(settings["path"])[0]):
        output.note("A source is never changed, so this is not kept. To keep it, use a world file (omnia build).")
    _run(said, **settings)


def _run(work: Callable[..., Any], path: str, text: str | None, engine: str, as_json: bool, **settings: Any) -> None:
    from omnia.knowledge.requests.base import validated
    from omnia.llm import Models
    from omnia.story.vet_speech import Words
    from omnia.world import session_of

    if text is not None and settings["holder"] is None:
        raise click.UsageError("Say who speaks, with --holder.")
    models = Models(**{name: settings.pop(name) for name in options.MODEL_OPTIONS})
    session = session_of(options.opened(path, engine=engine))
    mock_notice.of_roles(models.describe, ["extractor"])
    given = {**settings, "to": list(settings["to"])}

    def answer(fields: object) -> dict[str, Any]:
        if not isinstance(fields, dict):
            raise OmniaError("invalid", 'a line is a JSON object, such as {"holder": "ann", "text": "Good day."}.')
        return {"ok": True, **work(session, models, validated(Words, given | fields)).model_dump(mode="json")}

    if text is None:
        call.answer_lines(sys.stdin.buffer, answer)
        return
    reply = work(session, models, validated(Words, given | {"text": text}))
    cut = [each for each in reply.lines if not each.kept]
    if as_json:
        output.json_reply(reply)
    else:
        output.say(reply.text)
        output.note(*(f"Cut, as {_why(each)}: {each.text}" for each in cut))


def _why(line: "Line") -> str:
    if line.unknown_names:
        return f"she has not heard of {' or '.join(line.unknown_names)}"
    verdicts = "; ".join(f"{each.verdict}: {output.json_text(each.claim).decode().strip()}" for each in line.claims)
    return f"she cannot say it{f' ({verdicts})' if verdicts else ''}"


COMMANDS = (vet, say)
