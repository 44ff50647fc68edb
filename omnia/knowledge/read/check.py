"""`check`: put claims to a mind."""

from omnia.errors import inside
from omnia.knowledge.core.claim_rows import Question, put, words
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.reads import Check
from omnia.knowledge.requests.replies import Findings


def check(session: Session, request: Check) -> Findings:
    holder = session.catalog.agent(request.holder, "the holder")
    questions: list[Question] = []
    for n, spelt in enumerate(request.claims):
        with inside(f"claims[{n}]"):
            questions.append((holder, session.catalog.resolve(spelt)))
    verdicts, judgements, leaks = put(session, request.tick, questions, "verdict", "judgement", "leak")
    verdict, canon, leaking = words(session, verdicts), words(session, judgements), {item for (item,) in leaks}
    findings = [{"verdict": verdict[n], "canon": canon[n], "leak": n in leaking} for n in range(len(questions))]
    return Findings.model_validate({"items": findings})
