"""A reply that comes in pieces: each provider's events, gathered into the answer that it would have sent whole."""

from collections.abc import Callable
from typing import Any, Protocol

Json = dict[str, Any]


class Gathering(Protocol):
    # What the model has said so far.
    text: str

    def add(self, event: Json) -> None: ...

    def answer(self) -> Json: ...


# Makes a gathering for one try, with the listener who is given its text as it grows.
Stream = tuple[Callable[[], Gathering], Callable[[str], None]]


class ChatChunks:
    """OpenAI's. A stream that breaks off has no finish_reason, and is then no whole reply."""

    def __init__(self) -> None:
        self.text = ""
        self._rest: Json = {}
        self._others: Json = {}
        self._finish = "unfinished"

    def add(self, event: Json) -> None:
        self._rest |= {name: event[name] for name in ("model", "usage") if event.get(name)}
        for choice in (event.get("choices") or ())[:1]:
            delta = dict(choice.get("delta") or {})
            content = delta.pop("content", None) or ""
            parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
            self.text += "".join(it["text"] for it in parts if it.get("type") == "text" and not it.get("thought"))
            self._others |= {name: value for name, value in delta.items() if value}
            self._finish = choice.get("finish_reason") or self._finish

    def answer(self) -> Json:
        choice = {"message": {**self._others, "content": self.text}, "finish_reason": self._finish}
        return {**self._rest, "choices": [choice]}


class GeminiChunks:
    def __init__(self) -> None:
        self.text = ""
        self._rest: Json = {}
        self._finish = ""

    def add(self, event: Json) -> None:
        self._rest |= event
        for candidate in (event.get("candidates") or ())[:1]:
            parts = (candidate.get("content") or {}).get("parts") or []
            self.text += "".join(part.get("text") or "" for part in parts if not part.get("thought"))
            self._finish = candidate.get("finishReason") or self._finish

    def answer(self) -> Json:
        return {
            **self._rest,
            "candidates": [{"content": {"parts": [{"text": self.text}]}, "finishReason": self._finish}],
        }
