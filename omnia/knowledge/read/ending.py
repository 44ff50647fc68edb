"""`ending`: the ending that has been reached, in a reader's names."""

from omnia.knowledge.core import wording
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.reads import Ending
from omnia.knowledge.requests.replies import Ended, Reached
from omnia.knowledge.scenes import plot


def ending(session: Session, _request: Ending) -> Ended:
    return Ended(ending=reached(session, None))


def reached(session: Session, holder: str | None) -> Reached | None:
    if (found := plot.reached(session)) is None:
        return None
    (each, tick), reader = found, Reader(session, holder, session.store.version.last_tick)
    label, text = reader.render([wording.scan(each.label), wording.scan(each.text or "")])
    return Reached(
        id=each.id,
        label=label,
        text=None if each.text is None else wording.reflowed(text),
        outcome=each.outcome,
        tick=tick,
    )
