"""Whom she sees, and whom she takes for whom."""

from omnia.graph.vocabulary import O
from omnia.knowledge import claims
from omnia.knowledge.read.reader import Reader
from omnia.values import Name


def in_view(reader: Reader) -> list[Name]:
    """Whatever she sees the whereabouts of, in the order of her names. One in disguise is there as his guise."""
    session = reader.session
    (view,) = session.solve(reader.tick, "view", viewer=[(reader.code,)])
    placing = [fact for fact, _, _ in session.store.about([fact for (fact,) in view], (O.denial,))]
    nodes = [node for _, _, node in session.store.about(reader.read(placing)[0], (O.claim,))]
    seen = list({claim.subject for claim in claims.load(session.store, session.terms.codes(nodes).values()).values()})
    return [name for _, name in sorted(zip(reader.render([[each] for each in seen]), seen, strict=True))]


def identities(reader: Reader, entity: Name) -> list[Name]:
    """Whom she takes it for, and then each guise that she takes for him."""
    who = reader.aliases.get(entity, entity)
    return [who, *sorted(guise for guise, each in reader.aliases.items() if each == who)]
