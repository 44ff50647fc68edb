"""What a server offers: a table of calls, from which its routes, its tools and their schemas are all made."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, cast

from pydantic import BaseModel

from omnia.dispatch import OPS
from omnia.errors import Code, OmniaError, brief, did_you_mean
from omnia.knowledge.requests import reads
from omnia.knowledge.requests.base import Shape, validated
from omnia.world import World

Fields = dict[str, Any]
Listener = Callable[[str], object]


class Harmless(OmniaError):
    """A refusal in fixed words, which tells a character of nothing but herself."""


class Forbidden(Harmless):
    """The request may be sound, but this server does not allow it."""

    def __init__(self, message: str) -> None:
        super().__init__(cast(Code, "forbidden"), message)


@dataclass(frozen=True)
class Call:
    summary: str
    request: type[Shape]
    reply: type[BaseModel]
    # From a request's fields, as they were sent, to the reply's. It raises OmniaError.
    run: Callable[[Fields], Fields]
    writes: bool = False


@dataclass(frozen=True)
class Service:
    """All that HTTP, chat and MCP can reach. None of them sees the world itself."""

    calls: Mapping[str, Call]
    # The labels, by id, of those whom chat may voice, and the `ask` by which it does, for a listener to her sentences.
    characters: Callable[[], dict[str, str]]
    voice: Callable[[Listener | None], Call]
    # It is one character's eyes.
    is_bound: bool = False
    is_read_only: bool = False
    # It has every round that is under way stop waiting for its models.
    stop_all: Callable[[], None] = lambda: None

    def lacks(self, name: str) -> OmniaError:
        offered = f"The ops are {', '.join(self.calls)}."
        if self.is_bound:
            return Forbidden(f"this server is one character's. {offered}")
        if self.is_read_only:
            return Forbidden(f"this server only reads. {offered}")
        return OmniaError("not-found", f"there is no op {brief(name)!r}. {did_you_mean(name, self.calls, offered)}")

    def answer(self, name: str, fields: object) -> Fields:
        if name not in self.calls:
            raise self.lacks(name)
        if not isinstance(fields, dict):
            raise OmniaError("invalid", 'a request is a JSON object of its fields, such as {"tick": 3}.')
        return {"ok": True, **self.calls[name].run(fields)}


def call_of(handler: Callable[[Any], BaseModel], *, writes: bool) -> Call:
    """The handler's docstring and annotations describe it."""
    types = inspect.get_annotations(handler)
    request = types["request"]

    def run(fields: Fields) -> Fields:
        return handler(validated(request, fields)).model_dump(mode="json")

    return Call(inspect.getdoc(handler) or "", request, types["return"], run, writes)


def ops(world: World) -> dict[str, Call]:
    """A call for each request of `omnia call`."""
    return {op: replace(call, run=partial(_run, world, op)) for op, call in _described().items()}


@cache
def _described() -> dict[str, Call]:
    calls = {}
    for op, (request, _) in OPS.items():
        method = getattr(World, op)
        calls[op] = Call(
            summary=inspect.getdoc(method) or op,
            request=request,
            reply=inspect.get_annotations(method, eval_str=True)["return"],
            run=dict,
            writes=not issubclass(request, reads.Read),
        )
    return calls


def _run(world: World, op: str, fields: Fields) -> Fields:
    if fields.get("op") not in (None, op):
        raise OmniaError("invalid", f"this is {op}, and the request's op is another. Leave its op out.")
    reply = world.call({**fields, "op": op})
    if not reply.pop("ok"):
        raise OmniaError(reply["error"]["code"], reply["error"]["message"])
    return reply
