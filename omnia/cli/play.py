"""Commands in which models act: `ask`, `play` and `audit`."""

from collections import Counter
from typing import Any

import click

from omnia.cli import local_server, mock_notice, options, output

budget = click.option("--budget", type=options.NATURAL, help="The most that a view may cost.  [default: 1500]")


@click.command()
@options.world
@click.argument("question")
@click.option("--holder", required=True, metavar="AGENT", help="Who answers.")
@options.tick
@click.option("--from", "from_", metavar="AGENT", help="Who asks. What she tells the asker is recorded.")
@click.option("--show", multiple=True, metavar="THING", help="Evidence that the asker shows her. May be repeated.")
@budget
@options.models
@options.extractor
@local_server.option
@options.engine
@click.option("--json", "as_json", is_flag=True, help="Print each line with its claims and verdicts.")
def ask(path: str, question: str, engine: str, as_json: bool, **settings: Any) -> None:
    """Have a character answer, and cut whatever she cannot say.

    \b
    omnia ask drowned-lantern --holder marta "What happened to the Albatross?"
    """
    from omnia import story
    from omnia.formats import open_world
    from omnia.formats.text_files import is_source
    from omnia.llm import Models
    from omnia.text import sentences

    local_server.use(settings)
    models = Models(**{name: settings.pop(name) for name in options.MODEL_OPTIONS})
    world = options.opened(path, engine=engine)
    mock_notice.of_story(models, ("actor", "extractor"))
    shown: list[str] = []

    def show(sentence: str) -> None:
        space = sentences.space_after(shown[-1]) if shown else ""
        click.echo(output.printable(space + sentence), nl=False)
        shown.append(sentence)

    try:
        answer = story.ask(world, question, provider=models, on_sentence=None if as_json else show, **settings)
    finally:
        if shown:
            output.say()
    if settings["from_"] is not None and is_source(open_world.located(path)[0]):
        click.echo(
            "A source is never changed, so this is not kept. To keep it, ask a world file (omnia build).", err=True
        )
    if as_json:
        output.json_reply(answer)


@click.command()
@click.option("--scenario", metavar="NAME|FILE", help="Begin this world. It is never changed.")
@click.option("--resume", metavar="FILE", help="Go on with a save, as it was last played.")
@click.option("--play", "player", metavar="AGENT", help="Whom you play.  [default: models act everyone]")
@click.option("--turns", type=options.NATURAL, help="Stop after so many.  [default: 20, or no limit if you play]")
@click.option("--save", metavar="FILE", help="Keep the game in this new file, turn by turn.")
@options.force
@budget
@options.max_calls
@click.option("--keep-unheld", is_flag=True, default=None, help="Check lines, and cut none.")
@options.models
@options.extractor
@local_server.option
@options.engine
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each turn.")
@click.option("--web", is_flag=True, help="Play in the browser.")
@click.option("--port", type=click.IntRange(0, 65535), help="With --web.  [default: any free one]")
def play(
    scenario: str | None,
    resume: str | None,
    turns: int | None,
    save: str | None,
    force: bool,
    as_json: bool,
    web: bool,
    port: int | None,
    **settings: Any,
) -> None:
    """Play a story, or watch models play it.

    Type what you "say", *do* or (think). /help lists the commands.

    \b
    omnia play --scenario talking-room --turns 4
    """
    from omnia import Game
    from omnia.cli.play_terminal import Table

    if (scenario is None) == (resume is None):
        raise click.UsageError("Give either --scenario to begin, or --resume to go on with a save.")
    if resume is not None and save is not None:
        raise click.UsageError(
            "A resumed game is saved in its own file. To play on a copy, use --scenario with --save."
        )
    if (web and (as_json or turns is not None)) or (port is not None and not web):
        raise click.UsageError("--json and --turns are for the terminal, and --port is for --web. Leave one out.")
    local_server.use(settings, has_saved_config=resume is not None)
    if web:
        from omnia.cli import play_web

        play_web.play(scenario, resume, save, port or 0, force, **settings)
        return
    game = (
        Game.resume(resume, **settings) if resume else Game.start(scenario or "", save=save, replace=force, **settings)
    )
    with game:
        mock_notice.of_story(game.models)
        Table(game, resume or save, as_json).run(turns)


@click.command()
@click.argument("path", metavar="FILE")
@options.engine
@click.option("--json", "as_json", is_flag=True, help="Print every call, a line each, and verify nothing.")
def audit(path: str, engine: str, as_json: bool) -> None:
    """Verify that each prompt for a character was made only of what she held.

    It exits with 1 if one was not.

    \b
    omnia audit harrow.omnia
    """
    from omnia.story import call_log, saves
    from omnia.story.audit import prompts
    from omnia.world import session_of

    session = session_of(options.opened(str(saves.existing(path)), engine=engine))
    if as_json:
        for call, _ in call_log.logged(session.store):
            output.json_line(call.model_dump())
        return
    counts: Counter[str] = Counter()
    weak: dict[str, list[str]] = {}
    for call, fault, is_weak in prompts.audit(session):
        counts["others" if call.holder is None else "hers" if fault is None else "faulty"] += 1
        when = "a question" if call.turn is None else f"turn {call.turn}"
        if fault is not None:
            output.say(f"{when}, the {call.role}'s prompt for {call.holder}: {fault}")
        elif is_weak:
            weak.setdefault(f"the {call.role}'s for {call.holder}", []).append(when)
    if weak:
        output.say(
            f"{sum(map(len, weak.values()))} prompts are not worded as this Omnia words them, so only their records "
            "and the words of each line were checked, and not the text to the letter:"
        )
        for whose, whens in weak.items():
            output.say(f"  {whose}: {', '.join(dict.fromkeys(whens))}")
    output.say(
        f"{counts['hers']} of {counts['hers'] + counts['faulty']} prompts for characters were made only of what each "
        f"held. {counts['others']} more were for no character."
    )
    if counts["faulty"]:
        click.get_current_context().exit(1)


COMMANDS = (ask, play, audit)
