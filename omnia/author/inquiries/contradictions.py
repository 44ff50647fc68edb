"""`contradictions`: claims that cannot both be so, within canon or one mind."""

from omnia.author.narration import Narration, tick_of
from omnia.author.replies import Clashes
from omnia.author.requests import Contradictions
from omnia.knowledge import claims
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader


def contradictions(session: Session, request: Contradictions) -> Clashes:
    tick = tick_of(session, request)
    (rows,) = session.solve(tick, "contradiction", viewer=[(Reader(session, request.holder, tick).code,)])
    narration = Narration(session, tick)
    claim = claims.load(session.store, {node for row in rows for node in row[1::2]})
    moments = narration.moments(record for row in rows for record in row[::2])
    rows.sort(key=lambda row: (moments[row[0]], moments[row[2]], repr(claim[row[1]]), repr(claim[row[3]])))
    # A sight gives her an undated claim, which she then knows of its tick.
    pairs = (
        (winner, claim[kept]._replace(at=claim[lost].at), loser, claim[lost]) for winner, kept, loser, lost in rows
    )
    found = [
        {"winner": narration.stated(winner, kept), "loser": narration.stated(loser, lost)}
        for winner, kept, loser, lost in dict.fromkeys(pairs)
    ]
    return Clashes.model_validate({"clashes": found})
