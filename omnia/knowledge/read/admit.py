"""`admit`: the rules say what she may have, and then the caller's exclusions and budget apply."""

from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader, Reading, cost_of
from omnia.knowledge.requests.reads import Admit
from omnia.knowledge.requests.replies import Admission, Reason
from omnia.values import name_of


def admit(session: Session, request: Admit) -> Admission:
    candidates, excluded = request.candidates, set(request.exclude)
    names = [name_of(candidate.record) for candidate in candidates]
    codes = session.terms.codes(names)
    barred = {codes[name] for each, name in zip(candidates, names, strict=True) if each.classification in excluded}
    reader = Reader(session, request.holder, request.tick, exclude=excluded, barred=barred)
    readings, refusals = reader.read(codes.values())
    screened: dict[int, Reading] = {}
    if excluded:
        # Exclusion is the last reason, and a candidate's own classification overrules it, though not for her names.
        screened, refusals = Reader(session, request.holder, request.tick).read(refusals)
        texts = reader.render([each.passage for each in screened.values()])
        readings |= {r: each._replace(text=text) for (r, each), text in zip(screened.items(), texts, strict=True)}
    # What is barred as one candidate is not thereby excluded as another.
    left_out = {r for r, each in screened.items() if r not in barred or each.classification in excluded}
    reasons: dict[int, Reason] = {}
    eligible: dict[int, int] = {}
    for n, (candidate, name) in enumerate(zip(candidates, names, strict=True)):
        record = codes[name]
        if record in refusals:
            reasons[n] = refusals[record]
        elif record in left_out if candidate.classification is None else candidate.classification in excluded:
            reasons[n] = "excluded"
        elif eligible.setdefault(record, n) != n:
            reasons[n] = "duplicate"
    ids = [candidate.record if candidate.id is None else candidate.id for candidate in candidates]
    admitted, used = [], 0
    for record, n in sorted(eligible.items(), key=lambda pair: -candidates[pair[1]].priority):
        text, cost = readings[record].text, candidates[n].cost
        cost = cost_of(text) if cost is None else cost
        if request.budget is not None and used + cost > request.budget:
            reasons[n] = "over-budget"
        else:
            used += cost
            admitted.append({"id": ids[n], "text": text, "cost": cost})
    refused = [{"id": ids[n], "reason": reasons[n]} for n in sorted(reasons)]
    return Admission.model_validate({"admitted": admitted, "refused": refused, "used": used})
