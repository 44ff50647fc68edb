"""`--holder`: a service narrowed to one character's eyes. HTTP, chat and MCP all get it from here.

Calls, fields of requests and fields of replies are allowed by name, so whatever the engine gains stays out until it is
named here. A refusal depends on the request and the present tick alone, or has fixed words.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal

from pydantic import create_model

from omnia.errors import Code, OmniaError
from omnia.knowledge.requests.base import Id, Natural, Shape, Text, field_names, validated
from omnia.knowledge.requests.replies import Reply
from omnia.server.play_routes import Shown, Stopped
from omnia.server.service import Call, Fields, Forbidden, Harmless, Listener, Service
from omnia.story.ask_character import checked_text
from omnia.story.results import Notebook

_log = logging.getLogger(__name__)


class Words(Reply):
    text: str


class Memories(Reply):
    items: list[Words]


class HerPrompt(Words):
    items: list[Words]


class HerEnding(Reply):
    label: str
    text: str | None
    outcome: Literal["won", "lost"] | None
    tick: int


class Scene(Shown):
    ending: HerEnding | None
    may_undo: bool = False


class HerMove(Shape):
    """With no id, since one can give a name away."""

    verb: Text | None = None
    text: Text | None = None
    handle: Text | None = None


class Offered(Reply):
    verb: str
    text: str
    handle: str


class HerMoves(Reply):
    moves: list[Offered]


# Each call that she may make, with the fields that she may send besides her own `holder`, and the reply that she gets.
_ALLOWED: dict[str, tuple[tuple[str, ...], type[Reply]]] = {
    "context": (("op", "tick", "text", "budget", "exclude"), HerPrompt),
    "search": (("op", "tick", "text", "limit"), Memories),
    "view": ((), Scene),
    "notebook": ((), Notebook),
    "play": (("prose", "after"), Scene),
    "moves": ((), HerMoves),
    "move": (("verb", "text", "handle", "move", "after"), Scene),
    "stop": ((), Stopped),
}
_UNDOING: dict[str, tuple[tuple[str, ...], type[Reply]]] = {"undo_turn": (("after",), Scene)}
# Chat has no asker and shows her nothing, so no guard of hers can open.
_IN_CHAT = ("tick", "question", "history", "overheard")
_FAILURES: dict[Code, str] = {
    "model": "the model gave nothing that may be used. Try again.",
    "storage": "the world cannot be used just now. The server's log says why.",
    "too-large": "the request is too large. Shorten it.",
}
_OTHERWISE = "that cannot be done now. The server's log says why."


def bound(service: Service, holder: str, now: Callable[[], int], *, may_undo: bool = False) -> Service:
    """The service's player must be the holder."""

    def narrowed(call: Call, allowed: tuple[str, ...], reply: type[Reply]) -> Call:
        request = _with_only(call.request, allowed)
        return replace(
            call, request=request, reply=reply, run=partial(_run, call, request, reply, holder, now, may_undo)
        )

    offered = {**_ALLOWED, **(_UNDOING if may_undo else {})}
    calls = {name: narrowed(service.calls[name], *allowed) for name, allowed in offered.items()}

    def voice(listener: Listener | None) -> Call:
        return narrowed(service.voice(listener), _IN_CHAT, Words)

    return Service(calls, lambda: {holder: service.characters().get(holder, holder)}, voice, is_bound=True)


@cache
def _with_only(request: type[Shape], allowed: tuple[str, ...]) -> type[Shape]:
    fields: dict[str, Any] = {name: (each.annotation, each) for name, each in request.model_fields.items()}
    fields |= {"holder": (Id | None, None), "tick": (Natural | None, None), "move": (HerMove | Text | None, None)}
    fields = {name: fields[name] for name in (*allowed, "holder")}
    return create_model(f"Her{request.__name__}", __base__=Shape, **fields)


def _run(
    call: Call,
    request: type[Shape],
    reply: type[Reply],
    holder: str,
    now: Callable[[], int],
    may_undo: bool,
    sent: Fields,
) -> Fields:
    allowed = field_names(request)
    if not sent.keys() <= allowed:
        listed = ", ".join(sorted(allowed - {"op"}))
        raise Forbidden(f"this server is one character's. The only fields here are {listed}.")
    fields = validated(request, sent).model_dump(exclude_none=True)
    if fields.pop("holder", holder) != holder:
        raise Forbidden("this server is one character's, and speaks for no other.")
    if "holder" in call.request.model_fields:
        fields["holder"] = holder
    for name in fields.keys() & {"question", "prose"}:
        checked_text(fields[name], name)
    try:
        if "tick" in allowed:
            present = now()
            if fields.setdefault("tick", present) > present:
                raise Forbidden("that tick has not come. Leave it out for the present.")
            # An earlier tick must not give back what she has lost since.
            fields["still_at"] = present
        return reply.model_validate({**call.run(fields), "may_undo": may_undo}).model_dump()
    except Harmless:
        raise
    except OmniaError as error:
        # The engine's and a provider's messages may name anything.
        _log.warning("%s: %a", error.code, error.message)
        code = error.code if error.code in _FAILURES else "conflict"
        raise OmniaError(code, _FAILURES.get(code, _OTHERWISE)) from None
    except Exception:
        # So may a fault's, and MCP would pass it on.
        _log.exception("a request failed")
        raise OmniaError("storage", _FAILURES["storage"]) from None
