"""The one interface between Omnia and a language model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from omnia.errors import OmniaError


class Message(NamedTuple):
    speaker: Literal["system", "user", "assistant"]
    text: str


@dataclass(frozen=True)
class Request:
    # The job, such as "actor" or "extractor".
    role: str
    messages: tuple[Message, ...]
    # The JSON schema of the reply, or None for prose.
    schema: Mapping[str, Any] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    seed: int = 0
    # What the template was filled with. All of it is in the messages too.
    fields: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    # A model that streams calls it with all of its reply so far, each time that grows.
    on_text: Callable[[str], None] | None = field(default=None, compare=False, repr=False)

    @property
    def prompt(self) -> str:
        """Every message, as one string."""
        return "\n\n".join(message.text for message in self.messages)


class Completion(NamedTuple):
    text: str
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class ModelError(OmniaError):
    """The model gave nothing that may be used. `reply` is what it did give, which is for the log alone."""

    def __init__(self, message: str, reply: str = "") -> None:
        super().__init__("model", message)
        self.reply = reply


class Model(Protocol):
    def complete(self, request: Request) -> Completion:
        """A whole reply. One that is cut off or blocked raises `ModelError`."""


Send = Callable[[Request], Completion]
# Stands between a caller and its model, to log, count or replay each call.
Middleware = Callable[[Request, Send], Completion]
