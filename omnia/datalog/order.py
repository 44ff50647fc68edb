"""Choose the order in which a body is solved. Both engines go left to right, passing bindings on."""

from collections.abc import Callable, Container

from omnia import deadline
from omnia.datalog.syntax import Aggregate, Atom, Body, Calculate, Compare, Const, Literal, Var, variables, variables_in

# Whether a relation can be searched, rather than scanned, with the arguments at these positions bound.
Seekable = Callable[[str, frozenset[int]], bool]


class UnboundError(Exception):
    def __init__(self, unbound: frozenset[Var]) -> None:
        self.unbound = unbound


def bound_positions(atom: Atom, bound: Container[Var]) -> frozenset[int]:
    return frozenset([n for n, arg in enumerate(atom.args) if isinstance(arg, Const) or arg in bound])


def order(body: Body, bound: frozenset[Var], seekable: Seekable) -> Body:
    """Each test as soon as it can run; otherwise the first atom that can seek from what is bound, as written."""
    waiting = list(body)
    ordered: list[Literal] = []
    while waiting:
        deadline.check()
        rank, chosen = _NOT_YET, 0
        for n, literal in enumerate(waiting):
            if (its := _rank(literal, bound, seekable)) < rank:
                rank, chosen = its, n
            if rank == _AT_ONCE:
                break
        if rank == _NOT_YET:
            raise UnboundError(frozenset().union(*(_needs(literal) for literal in waiting)) - bound)
        ordered.append(waiting.pop(chosen))
        bound |= variables(ordered[-1])
    return tuple(ordered)


_AT_ONCE, _SEEK_BY_VARIABLE, _SEEK_BY_CONSTANT, _SCAN, _NOT_YET = range(5)


def _rank(literal: Literal, bound: frozenset[Var], seekable: Seekable) -> int:
    unbound = variables(literal) - bound
    if isinstance(literal, Atom):
        if literal.inputs and not literal.needs <= bound:
            return _NOT_YET
        if all(var.is_wildcard for var in unbound):
            return _AT_ONCE
        if not seekable(literal.relation, bound_positions(literal, bound)):
            return _SCAN
        return _SEEK_BY_VARIABLE if variables(literal) & bound else _SEEK_BY_CONSTANT
    if isinstance(literal, Compare) and literal.operator == "=":
        has_a_side = any(isinstance(side, Const) or side in bound for side in (literal.left, literal.right))
        return _AT_ONCE if has_a_side else _NOT_YET
    return _AT_ONCE if _needs(literal) <= bound else _NOT_YET


def _needs(literal: Literal) -> frozenset[Var]:
    if isinstance(literal, Atom):
        return literal.needs
    if isinstance(literal, Calculate):
        return variables_in((literal.left, literal.right))
    return literal.group if isinstance(literal, Aggregate) else variables(literal)
