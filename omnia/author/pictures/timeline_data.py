"""What a timeline shows: each mind's verdict on each secret, and the ticks at which that turns."""

from typing import cast

from omnia.author.narration import Narration
from omnia.author.pictures.replies import Bar
from omnia.author.requests import Timeline
from omnia.errors import OmniaError, inside
from omnia.graph.vocabulary import TYPE, O
from omnia.knowledge import claims
from omnia.knowledge.claims import Claim
from omnia.knowledge.core.claim_rows import Question, put, words
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.replies import Verdict
from omnia.values import Name

MOST_SECRETS = 40


def secrets(session: Session, request: Timeline) -> tuple[list[Claim], int]:
    """The claims to draw, and how many are left out. With none named, a subject's own only if there are no others."""
    named = []
    for n, spelt in enumerate(request.claims):
        with inside(f"claims[{n}]"):
            named.append(session.catalog.resolve(spelt))
    if len(named) > MOST_SECRETS:
        raise OmniaError("too-large", f"a timeline holds {MOST_SECRETS} claims. Draw the rest in another.")
    if named:
        return list(dict.fromkeys(named)), 0
    (rows,) = session.solve(0, "secret_claim")
    own = session.terms.code(O.Own)
    rows = [row for row in rows if row[1] != own] or rows
    nodes = list(dict.fromkeys(row[0] for row in sorted(rows, key=lambda row: row[2:])))
    return list(claims.load(session.store, nodes[:MOST_SECRETS]).values()), max(0, len(nodes) - MOST_SECRETS)


def cast_of(session: Session, request: Timeline) -> list[Name]:
    named = [session.catalog.agent(id_, "the holder") for id_ in dict.fromkeys(request.holders)]
    return named or sorted(session.store.subjects(TYPE, O.Agent))


def courses(session: Session, questions: list[Question]) -> dict[Question, list[Bar]]:
    """Each question is put again only at the ticks at which its answer can turn."""
    turning: dict[int, list[Question]] = {}
    for item, tick in put(session, 0, questions, "turns_at")[0]:
        # A claim may be dated after the story's end.
        if tick <= session.store.version.last_tick:
            turning.setdefault(tick, []).append(questions[item])
    found: dict[Question, list[Bar]] = {}
    for tick, asked in sorted(turning.items()):
        verdicts, grounds = put(session, tick, asked, "verdict", "rests_on")
        narration, verdict = Narration(session, tick), words(session, verdicts)
        moments = narration.moments(row[-1] for row in grounds)
        records = {row[0]: narration.id(row[-1]) for row in sorted(grounds, key=lambda row: moments[row[-1]])}
        for n, (mind, claim) in enumerate(asked):
            bars = found.setdefault((mind, claim), [])
            if bars and bars[-1].until is None:
                if bars[-1].verdict == verdict[n]:
                    continue
                bars[-1] = bars[-1].model_copy(update={"until": tick - 1})
            if n in records:
                who, spelt, held = None if mind == O.Narrator else mind.id, narration.spelt(claim), verdict[n]
                bars.append(
                    Bar(claim=spelt, holder=who, verdict=cast(Verdict, held), record=records[n], since=tick, until=None)
                )
    return {question: bars for question, bars in found.items() if bars}
