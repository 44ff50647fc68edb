"""Check that rules have one meaning: known relations, bound variables, no recursion through `not` or an aggregate."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence

from omnia.datalog.order import UnboundError, order
from omnia.datalog.syntax import Aggregate, Body, Rule, Var, atoms, body_variables, in_order, variables_in
from omnia.deadline import watched
from omnia.errors import Location, OmniaError, did_you_mean


def check(rules: Sequence[Rule], known: Mapping[str, int]) -> None:
    """Raise for the first flaw in `rules`, which may also use the `known` relations, given with their arities."""
    arities = dict(known)
    for rule in watched(rules):
        arities.setdefault(rule.head.relation, len(rule.head.args))
    for rule in watched(rules):
        _check_relations(rule, arities)
        check_variables(rule)
    _check_strata(rules)


def dependencies(rules: Iterable[Rule]) -> dict[str, list[str]]:
    uses: dict[str, dict[str, None]] = {}
    for rule in watched(rules):
        uses.setdefault(rule.head.relation, {}).update(dict.fromkeys(rule.uses))
    return {relation: list(used) for relation, used in uses.items()}


def reached(uses: Mapping[str, Sequence[str]], roots: Iterable[str]) -> set[str]:
    """These relations, and all that they rest on."""
    found, fresh = set[str](), set(roots)
    while fresh:
        found |= fresh
        fresh = {used for relation in fresh for used in uses.get(relation, ())} - found
    return found


def components(uses: Mapping[str, Sequence[str]], roots: Iterable[str]) -> Iterator[list[str]]:
    """The groups of mutually recursive relations that `roots` need, each after those that it uses (Tarjan)."""
    lowest: dict[str, float] = {}
    open_relations: list[str] = []
    for root in roots:
        if root in lowest:
            continue
        path: list[tuple[str, int, Iterator[str]]] = []
        entering: str | None = root
        while entering is not None or path:
            if entering is not None:
                lowest[entering] = len(open_relations)
                path.append((entering, len(open_relations), iter(uses.get(entering, ()))))
                open_relations.append(entering)
            relation, position, rest = path[-1]
            entering = next((used for used in rest if used not in lowest), None)
            if entering is None:
                path.pop()
                lowest[relation] = min([position, *(lowest[used] for used in uses.get(relation, ()))])
                if lowest[relation] == position:
                    component = open_relations[position:]
                    del open_relations[position:]
                    lowest.update(dict.fromkeys(component, float("inf")))
                    yield component


def _check_relations(rule: Rule, arities: Mapping[str, int]) -> None:
    for atom in (rule.head, *(atom for atom, _ in atoms(rule.body))):
        where = Location(rule.where.file, atom.line)
        if atom.relation not in arities:
            nameable = (relation for relation in arities if relation.rpartition(":")[2].isidentifier())
            remedy = did_you_mean(atom.relation, nameable, "Give it a rule or a fact.")
            raise OmniaError("invalid", f"the relation {atom.relation} is unknown. {remedy}", where)
        if len(atom.args) != arities[atom.relation]:
            problem = f"{atom.relation} takes {arities[atom.relation]} argument(s), not {len(atom.args)}."
            raise OmniaError("invalid", f"{problem} Write _ for one that does not matter.", where)


def check_variables(rule: Rule, remedies: Mapping[Var, str] | None = None) -> None:
    head = rule.head
    unbound = _unbound(rule.body, head.needs) or variables_in(head.args) - head.needs - body_variables(rule.body)
    if unbound:
        names = ", ".join(sorted({str(var) for var in in_order(unbound) if not var.name.startswith("=")}))
        remedy = "Use each variable in a condition outside `not` and `{ }`, or set it with `=`."
        remedy = next((text for var, text in (remedies or {}).items() if var in unbound), remedy)
        raise OmniaError("invalid", f"nothing gives {names} a value. {remedy}", rule.where)


def _unbound(body: Body, bound: frozenset[Var]) -> frozenset[Var]:
    try:
        order(body, bound, lambda _relation, _positions: True)
    except UnboundError as error:
        return error.unbound
    return frozenset().union(*(_unbound(each.body, each.group) for each in body if isinstance(each, Aggregate)))


def _check_strata(rules: Sequence[Rule]) -> None:
    uses = dependencies(rules)
    component_of = {relation: n for n, group in enumerate(components(uses, uses)) for relation in group}
    for rule in watched(rules):
        head = rule.head.relation
        for atom, positive in atoms(rule.body):
            if not positive and component_of[atom.relation] == component_of[head]:
                cycle = " -> ".join([head, *_path(uses, atom.relation, head)])
                raise OmniaError(
                    "invalid",
                    f"{head} depends on itself through `not` or an aggregate: {cycle}. "
                    f"Define {atom.relation} without {head}.",
                    Location(rule.where.file, atom.line),
                )


def _path(uses: Mapping[str, Sequence[str]], start: str, end: str) -> list[str]:
    came_from = {start: start}
    queue = deque([start])
    while end not in came_from:
        relation = queue.popleft()
        for used in uses.get(relation, ()):
            if used not in came_from:
                came_from[used] = relation
                queue.append(used)
    path = [end]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]
