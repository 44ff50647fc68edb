"""With several players, other turns are written while a model is at work on this one."""

from omnia.errors import OmniaError
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.scenes import plot
from omnia.story import clock
from omnia.story.turn import next_actor
from omnia.story.view.outlook import Outlook
from omnia.story.view.presence import open_guards
from omnia.story.view.surroundings import Surroundings
from omnia.values import name_of


class OvertakenError(OmniaError):
    """The turn may be read again, from where things now stand."""

    def __init__(self) -> None:
        super().__init__("conflict", "other players changed the scene while this turn was being read. Try again.")


def require_no_bearing(session: Session, seen: Outlook, played: int, branch: int) -> None:
    """Words that were meant for some must not be said before others. Needs the turn's write."""
    point, version = seen.viewpoint, session.store.version
    if version.parent == point.version:
        return
    last, tick = clock.last_mark(session, seen.agent), clock.now(session).tick
    if last is not None and last.turn > played:
        raise OmniaError("conflict", f"{seen.agent.id} has had another turn meanwhile. Try again.")
    is_undone = version.branch != branch and point.version in session.store.versions.abandoned()
    if is_undone or plot.reached(session) or seen.agent not in next_actor.on_stage(session):
        raise OvertakenError
    reader = Reader(session, point.holder, tick, point.listeners)
    then, now = seen.here, Surroundings(reader)
    is_same = (then.place, then.face, then.present, then.listeners) == (now.place, now.face, now.present, now.listeners)
    has_kept = len(reader.admit(list(session.terms.codes(map(name_of, seen.records)).values()))) == len(seen.records)
    if not (is_same and has_kept and open_guards(reader) == seen.open_guards):
        raise OvertakenError
