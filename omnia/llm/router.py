"""`Models`: every call that Omnia makes to a model goes through one."""

import copy
import functools
import hashlib
import json
import logging
import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from omnia.errors import OmniaError, brief
from omnia.llm import entailment, reply_parsing, schemas
from omnia.llm.config import GEMINI_MODEL, LOCAL, ROLES, Config, Role, Settings, checked, read_config
from omnia.llm.embedding import Embedder, embedder_of
from omnia.llm.model import Completion, Message, Middleware, Model, ModelError, Request, Send
from omnia.llm.reasoning import without_reasoning
from omnia.llm.templates import messages_of, used_by

T = TypeVar("T")

MOCK_LOG = logging.getLogger("omnia.llm.mock")
_ATTEMPTS = 3
# Stands for every role that a config cannot name.
_OTHER = ""
# The default max_tokens.
_PROSE = 1024
_TYPED = 2048
_LONGEST_QUOTE = 4000
_REASONER = re.compile(r"\br1\b|qwq|think|reason", re.IGNORECASE)
_REPAIR = (
    "That reply cannot be used: {problem}\nSend the whole reply again, mended, as one JSON object and nothing else."
)


class Models:
    """The model for each role. With no provider anywhere, the mock plays."""

    def __init__(
        self,
        provider: str | Model | None = None,
        *,
        model: str | None = None,
        base_url: str | None = None,
        seed: int | None = None,
        config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        extractor: str | None = None,
    ) -> None:
        self._own: Model | None = None
        if not (provider is None or isinstance(provider, str)):
            if not callable(getattr(provider, "complete", None)):
                raise OmniaError("invalid", "provider should be a name, or an object with a method complete(request).")
            self._own, provider = provider, None
        options = {"provider": provider, "model": model, "base_url": base_url, "seed": seed, "extractor": extractor}
        self._config = read_config(config).under(checked(Config, options))
        embedding = self._config.embedding()
        self._embedder = None if embedding is None else embedder_of(embedding.given())
        self._roles = {name: self._config.role(name) for name in (*ROLES, _OTHER)}
        for name in ROLES:
            role = self._role(name)
            if role.provider == "openai" and not (role.model or role.base_url or self._own_for(name)):
                remedy = "Give --model, or --base-url for a local server."
                raise OmniaError("invalid", f"the provider openai has no default model for the {name}. {remedy}")
        reader = self._role("extractor")
        # Loaded now, so that a missing model stops a game before its first turn.
        self.entailment = entailment.load(reader.model) if reader.provider == LOCAL else None
        self._middleware: tuple[Middleware, ...] = ()
        # Copies share these.
        self._built: dict[Settings, Model] = {}
        self._seen_reasoning: set[str] = set()
        self._lock = threading.Lock()
        self._warned = threading.Event()

    @property
    def seed(self) -> int:
        return self._config.seed or 0

    @property
    def is_default(self) -> bool:
        """Nothing chose a provider, so the mock plays."""
        return self._own is None and not any(role.provider for role in self._roles.values())

    @property
    def decodes_by_marks(self) -> bool:
        """A turn with quotes or asterisks is split by those, and the decoder is not asked."""
        return bool(self._role("decoder").by_marks)

    def describe(self, role: str = "actor") -> str:
        settings = self._role(role)
        if (own := self._own_for(role)) is not None:
            return type(own).__name__.lower()
        if settings.provider in (None, "mock"):
            return "mock"
        model = settings.model or {"gemini": GEMINI_MODEL, LOCAL: entailment.MODEL}.get(settings.provider or "")
        server = f" at {settings.public()['base_url']}" if settings.base_url else ""
        return f"{settings.provider}: {model}{server}" if model else f"{settings.provider}{server}"

    def settings(self) -> dict[str, Any]:
        """The keywords that make the same `Models` again, as JSON. They hold no key and name no file."""
        return self.for_a_save() if self._own is None else {}

    def for_a_save(self) -> dict[str, Any]:
        """A `Model` object cannot be saved, but the config beside it is, or the mock would later play its roles."""
        rest = self._config.public()
        # The config repeats them, so that its key_env stays with its provider if another is chosen later.
        options = {name: rest[name] for name in ("provider", "model", "base_url", "seed") if name in rest}
        return options | ({"config": rest} if rest.keys() - options.keys() else {})

    def through(self, middleware: Middleware) -> "Models":
        """A copy whose every call passes the middleware. The one added last is outermost."""
        other = copy.copy(self)
        other._middleware = (*self._middleware, middleware)  # noqa: SLF001  (its own copy)
        return other

    def template(self, role: str, default: str) -> str:
        return self._role(role).template or default

    def prose(
        self,
        role: str,
        template: str,
        fields: Mapping[str, str],
        *,
        salt: str = "",
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        """`on_text` is given the reply as it grows, unless the model may reason in it with no opening tag."""
        request, settings = self._request(role, template, fields, None, salt), self._role(role)
        may_reason = role in self._seen_reasoning or _REASONER.search(settings.model or "")
        streams = not may_reason if settings.stream is None else settings.stream
        reply = self._send(replace(request, on_text=on_text if streams else None)).text
        if without_reasoning(start := reply[: reply_parsing.LONGEST_REPLY]) != start:
            self._seen_reasoning.add(role)
        return reply_parsing.usable(reply, role)

    def typed(
        self,
        role: str,
        template: str,
        fields: Mapping[str, str],
        shape: type[T],
        *,
        check: Callable[[T], None] | None = None,
        choices: Mapping[str, Sequence[str]] | None = None,
        salt: str = "",
    ) -> T:
        """A reply that fits the shape and passes `check`, which raises ValueError to send it back.

        `choices` offers the model the values of a property, at any depth, and enforces nothing.
        """
        schema = schemas.schema_of(shape, choices or {})
        request = first = self._request(role, template, fields, schema, salt)
        for attempt in range(_ATTEMPTS):
            reply = self._send(request).text
            text = reply_parsing.usable(reply, role, may_hold_error="error" in schema.get("properties", ()))
            try:
                value = schemas.read(text, shape)
                if check is not None:
                    check(value)
            except ValueError as error:
                repair = _REPAIR.format(problem=reply_parsing.fit(schemas.in_words(error)))
                messages = (*first.messages, Message("assistant", brief(text, _LONGEST_QUOTE)), Message("user", repair))
                request = replace(first, messages=messages, seed=self._seed(role, salt, attempt + 1))
            else:
                return value
        # What was wrong may quote a secret, and a player may read this.
        raise ModelError(
            f"the {role}'s model gave no valid reply in {_ATTEMPTS} attempts. Try again, or use a stronger model.",
            reply_parsing.fit(reply),
        )

    def embedder(self) -> Embedder | None:
        """The config's `embeddings` entry."""
        return self._embedder

    def _role(self, name: str) -> Role:
        return self._roles.get(name, self._roles[_OTHER])

    def _own_for(self, role: str) -> Model | None:
        """A `Model` object stands in for the default provider only."""
        return None if self._config.roles.get(role, Role()).implied().provider else self._own

    def _request(
        self, role: str, default: str, fields: Mapping[str, str], schema: Mapping[str, Any] | None, salt: str
    ) -> Request:
        settings, template = self._role(role), self.template(role, default)
        try:
            messages = messages_of(template, fields)
        except OmniaError as error:
            raise OmniaError(error.code, f"roles.{role}: {error.problem}") from None
        return Request(
            role,
            messages,
            schema,
            settings.temperature,
            settings.max_tokens or (_PROSE if schema is None else _TYPED),
            self._seed(role, salt, 0),
            used_by(template, fields),
        )

    def _seed(self, role: str, salt: str, attempt: int) -> int:
        digest = hashlib.sha256(json.dumps([self._role(role).seed or 0, salt, attempt]).encode()).digest()
        return int.from_bytes(digest[:4]) >> 1

    def _send(self, request: Request) -> Completion:
        send: Send = self._complete
        for middleware in self._middleware:
            send = functools.partial(_pass, middleware, send)
        return send(request)

    def _complete(self, request: Request) -> Completion:
        if self.describe(request.role) == "mock":
            self._warn_once()
        model = self._own_for(request.role)
        if model is None:
            settings = self._role(request.role)
            with self._lock:
                if settings not in self._built:
                    self._built[settings] = _build(settings)
                model = self._built[settings]
        completion = model.complete(request)
        # Middleware saves the text, so it must be text that can be saved.
        return completion._replace(
            text=reply_parsing.fit(completion.text), model=completion.model or self.describe(request.role)
        )

    def _warn_once(self) -> None:
        """Whoever named a model may think that it plays every role."""
        with self._lock:
            if self._warned.is_set():
                return
            self._warned.set()
        mocked = [role for role in ROLES if self.describe(role) == "mock"]
        if len(mocked) < len(ROLES) or any(role.model for role in self._roles.values()):
            MOCK_LOG.warning(mock_notice(mocked))


def models_of(provider: str | Model | Models | None, **options: Any) -> Models:
    if not isinstance(provider, Models):
        return Models(provider, **options)
    if given := [name for name, value in options.items() if value is not None]:
        raise OmniaError("invalid", f"the provider is a Models, which has its own {given[0]}. Give it there.")
    return provider


def mock_notice(roles: Sequence[str]) -> str:
    listed = " and the ".join(filter(None, (", the ".join(roles[:-1]), roles[-1])))
    return f"The mock plays the {listed}, by rule of thumb. Choose a model with --provider."


def _pass(middleware: Middleware, send: Send, request: Request) -> Completion:
    return middleware(request, send)


def _build(settings: Settings) -> Model:
    if settings.provider == "gemini":
        from omnia.llm.gemini import Gemini

        return Gemini(settings)
    if settings.provider == "openai":
        from omnia.llm.openai import OpenAI

        return OpenAI(settings)
    from omnia.llm.mock import Mock

    return Mock()
