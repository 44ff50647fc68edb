"""From a run's turns to utterances. Play finds the claims in speech, and those in thoughts are found here."""

from collections.abc import Iterator, Sequence

from omnia.graph import log
from omnia.knowledge.core.session import Session
from omnia.lab import scores
from omnia.lab.scores import Utterance
from omnia.llm import ModelError, Models
from omnia.story import Line, Turn
from omnia.story.call_log import Journal
from omnia.story.turn import check_lines
from omnia.story.view import outlook
from omnia.story.view.viewpoint import Viewpoint
from omnia.text import sentences
from omnia.world import World, session_of

_THOUGHTS = "lab.thoughts"


def lines_of(session: Session, journal: Journal, point: Viewpoint, text: str, question: str = "") -> list[Line]:
    """Each sentence, with its claims and their verdicts. Nothing is cut."""
    with session.reading(point.version):
        seen = outlook.look(session, point)
        to = [session.catalog.agent(each, "the hearer") for each in point.listeners or ()]
    voice, spoken = check_lines.Voice(session, journal, seen, question, to, cuts=False), sentences.of(text)
    most = check_lines.MOST_SENTENCES
    return [each.line for n in range(0, len(spoken), most) for each in voice.check(spoken[n : n + most])]


def read_thoughts(world: World, models: Models, turns: Sequence[Turn]) -> None:
    """Keep the claims of each turn's thoughts in the log, unless they are there. No character learns of this."""
    session, done = session_of(world), _thoughts(world)
    for turn in turns:
        thoughts = [beat.text.partition(" thinks: ")[2] for beat in turn.beats if beat.kind == "monologue"]
        if thoughts and turn.number not in done:
            before = turn.version - 1
            point = Viewpoint(holder=turn.actor, version=before, tick=turn.tick, second=None, listeners=None)
            journal = Journal(session.store, models, before, turn=turn.number, salt=f"{turn.number}.thoughts")
            try:
                lines = [line.model_dump() for line in lines_of(session, journal, point, "\n".join(thoughts))]
            except ModelError:
                lines = []
            with session.store.writing():
                log.append(session.store, _THOUGHTS, {"turn": turn.number, "lines": lines})


def _thoughts(world: World) -> dict[int, list[Line]]:
    return {
        data["turn"]: [Line(**each) for each in data["lines"]]
        for _, data in log.entries(session_of(world).store, _THOUGHTS)
    }


def utterances_of(world: World, turns: Sequence[Turn]) -> Iterator[Utterance]:
    """What she thinks in a turn counts as before what she says in it."""
    thoughts = _thoughts(world)
    for turn in turns:
        yield from (Utterance(turn.actor, line, is_thought=True) for line in thoughts.get(turn.number, ()))
        for line in turn.lines:
            hearers = _hearers(world, turn, line) if line.kept and line.claims else []
            yield Utterance(turn.actor, line, pressed=scores.pressed(world, hearers, line, turn.tick, turn.version - 1))


def _hearers(world: World, turn: Turn, line: Line) -> list[str]:
    events = [beat.record for beat in turn.beats if beat.kind == "dialogue" and line.text in beat.text]
    found = (each for event in events for each in world.perceivers(event=event).perceivers)
    return sorted({each.agent for each in found if each.sound == "clear"} - {turn.actor})
