"""`declare`: entities, predicates, portals, guards, a world's own rules, scenes and endings."""

from omnia.errors import OmniaError, blamed, inside
from omnia.graph.store import Triple
from omnia.graph.vocabulary import LABEL, TYPE, O, word
from omnia.knowledge.core import own_rules
from omnia.knowledge.core.catalog import Entry, with_article
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import answers
from omnia.knowledge.requests import emotions
from omnia.knowledge.requests.declarations import Declare, Entity, Portal, Predicate
from omnia.knowledge.scenes import goals, plot, waiting
from omnia.knowledge.write import guards, notices, remarks, scenes, thoughts
from omnia.knowledge.write.derive import Forward
from omnia.knowledge.write.draft import Draft
from omnia.values import NAMESPACE, Name, Value, from_json, name_of, number

Declaration = Entity | Predicate | Portal


def built_in() -> list[Triple]:
    """What every world has from version 0."""
    declarations: list[Declaration] = [
        Entity(id="world", kind="thing", label="the world"),
        Predicate(id="located-in", takes="entity", cardinality="one", changes=True, visibility="public", label="is in"),
        Predicate(id="member-of", takes="entity", changes=True, visibility="own", label="is a member of"),
        Predicate(id="is-open", takes="nothing", changes=True, visibility="public", label="is open"),
        Predicate(
            id="is-asleep",
            takes="nothing",
            changes=True,
            visibility="public",
            blocks=["sight", "sound"],
            label="is asleep",
        ),
        Predicate(id="is-called", takes="value", cardinality="one", visibility="own", label="is called"),
        Predicate(
            id="appears-as", takes="entity", cardinality="one", changes=True, visibility="own", label="is disguised as"
        ),
        Predicate(id="is-really", takes="entity", cardinality="one", label="is really"),
    ]
    return [(name_of(each.id), *pair) for each in declarations for pair in _definition(each)]


def _definition(declaration: Declaration) -> list[tuple[Name, Value]]:
    pairs: list[tuple[Name, Value | None]] = [
        (LABEL, declaration.id if declaration.label is None else declaration.label)
    ]
    match declaration:
        case Entity():
            pairs += [(TYPE, word(declaration.kind)), (O.stranger, declaration.stranger)]
            pairs += [(O.persona, declaration.persona), (O.voice, declaration.voice)]
            pairs += [(O.baseline, emotions.spelt(declaration.baseline))]
            pairs += [(O.susceptibility, emotions.spelt(declaration.susceptibility))]
            pairs += [(O.document, from_json(True) if declaration.document else None)]
            if declaration.kind == "place":
                pairs += [(O.level, word(declaration.level or "location"))]
                pairs += [(O.parent, None if declaration.parent is None else name_of(declaration.parent))]
        case Predicate():
            pairs += [
                (TYPE, O.Predicate),
                (O.takes, word(declaration.takes)),
                (O.cardinality, word(declaration.cardinality)),
                (O.changes, from_json(declaration.changes)),
                (O.visibility, word(declaration.visibility)),
                (O.reads, declaration.reads),
                (O.verb, declaration.verb),
                (O.inverse, None if declaration.inverse is None else name_of(declaration.inverse)),
                *((O.blocks, word(sense)) for sense in declaration.blocks),
            ]
        case Portal():
            pairs += [
                (TYPE, O.Portal),
                (O.from_, name_of(declaration.from_)),
                (O.to, name_of(declaration.to)),
                (O.sound, number(declaration.sound)),
                (O.sight, number(declaration.sight)),
                (O.one_way, from_json(declaration.one_way)),
                (O.walkable, None if declaration.walkable is None else from_json(declaration.walkable)),
            ]
    return [(name, value) for name, value in pairs if value is not None]


def declare(session: Session, request: Declare) -> bool:
    """Write what is new, and say whether anything was."""
    declarations: list[Declaration] = [*request.entities, *request.predicates, *request.portals]
    known = session.catalog.entries(name_of(each.id) for each in declarations)
    fresh: list[Declaration] = []
    triples: list[Triple] = []
    for declaration in declarations:
        name, pairs = name_of(declaration.id), _definition(declaration)
        entry = Entry(name, pairs)
        if name not in known:
            known[name] = entry
            fresh.append(declaration)
            triples += [(name, *pair) for pair in pairs]
        elif known[name].definition != entry.definition:
            raise _conflict(known[name], entry)
    store, draft = session.store, Draft(session, 0)
    order = store.version.take_orders()
    for each in fresh:
        draft.add(name_of(each.id), O.order, order)
        draft.provenance(name_of(each.id), each.provenance)
    rules = request.rules if request.rules and not store.subjects(O.rules, request.rules) else None
    if rules:
        node = Name(f"{NAMESPACE}rules:{order}")
        triples += [(node, O.reasons, from_json(True))] * own_rules.check_addition(session, rules)
        triples += [
            (node, TYPE, O.Rules),
            (node, O.rules, rules),
            (node, O.order, order),
        ]
        draft.provenance(node, request.provenance)
    if triples:
        store.append(triples)
        session.note_declaration()
    _check_places(session, fresh)
    _check_inverses(session, [each for each in fresh if isinstance(each, Predicate)])
    for each in fresh:
        if isinstance(each, Entity) and (each.persona or each.voice):
            with inside(each.id):
                draft.check_mentions(f"{each.persona} {each.voice}")
    if rules:
        own_rules.check_claims(session, own_rules.parsed(rules, store.namespace, own_rules.REQUEST_RULES))
    for guard in request.guards:
        with inside(guard.id):
            guards.declare(session, draft, guard, order)
    scenes.declare(session, draft, request)
    remarks.add(session, draft, request)
    if not triples and not draft.triples:
        store.version.next_order = order
        return False
    draft.store()
    session.note_declaration()
    agents, places = (
        [name_of(e.id) for e in fresh if isinstance(e, Entity) and e.kind == kind] for kind in ("agent", "place")
    )
    forward = Forward(session)
    forward.absorb(place=places)
    forward.absorb(notice=notices.notice(session, forward, agents=agents))
    forward.finish()
    answers.of(session).clear()
    waiting.of(session).clear()
    if rules and not plot.of(session).is_empty:
        # The goals must still compile beside the new rules.
        goals.of(session)
    if rules:
        thoughts.of_everyone(session, store.version.last_tick)
    else:
        thoughts.after_write(session, forward, 0)
    return True


def _conflict(old: Entry, new: Entry) -> OmniaError:
    if old.sort != new.sort:
        how = with_article(old.sort)
    else:
        fields = sorted({"label" if name == LABEL else name.id for name, _ in old.definition ^ new.definition})
        how = f"declared with another {' and '.join(fields)}"
    error = OmniaError("conflict", f"{old.name.id} is already {how}. Declarations never change, so choose another id.")
    error.inside = old.name.id
    return error


def _check_places(session: Session, fresh: list[Declaration]) -> None:
    parents: dict[str, str] = {}
    for each in fresh:
        with inside(each.id):
            if isinstance(each, Portal):
                for end in (each.from_, each.to):
                    session.catalog.require(end, "the end", ("place",))
            elif isinstance(each, Entity) and each.parent is not None:
                session.catalog.require(each.parent, "the parent", ("place",))
                parents[each.id] = each.parent
    while parents:
        path: dict[str, None] = {}
        place = next(iter(parents))
        while place in parents:
            path[place] = None
            place = parents.pop(place)
        if place in path:
            cycle = " -> ".join([*list(path)[list(path).index(place) :], place])
            raise blamed(
                OmniaError(
                    "invalid",
                    f"it lies within itself: {cycle}. Drop one parent.",
                    about="parent",
                    finding="place-cycle",
                ),
                place,
            )


def _check_inverses(session: Session, fresh: list[Predicate]) -> None:
    """Both of a pair come in one declaration, so that no claim was ever stored under one spelling alone."""
    by_id, partners = {each.id: each for each in fresh}, dict[str, str]()
    for each in (each for each in fresh if each.inverse is not None):
        with inside(each.id):
            other = by_id.get(session.catalog.require(each.inverse or "", "the inverse", ("predicate",)).name.id)
            if other is None:
                problem = "an inverse is declared together with its predicate, and is not built in. Declare a new one."
            elif (other.takes, other.changes) != ("entity", each.changes):
                problem = f"its inverse {other.id} must take an entity and agree with it on `changes`. Mend one."
            elif (partners.setdefault(each.id, other.id), partners.setdefault(other.id, each.id)) != (
                other.id,
                each.id,
            ):
                problem = "a predicate has one inverse. Keep one."
            else:
                continue
            raise OmniaError("invalid", problem, about="inverse")
