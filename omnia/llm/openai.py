"""Any server with OpenAI's chat and embeddings API, such as llama.cpp, Ollama or OpenRouter."""

import logging
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from omnia.llm import reply_parsing
from omnia.llm.address import Address
from omnia.llm.config import Service, Settings
from omnia.llm.credentials import key_from
from omnia.llm.faults import BAD_SAMPLE, Fault
from omnia.llm.model import Completion, ModelError, Request
from omnia.llm.reasoning import without_reasoning
from omnia.llm.schemas import portable
from omnia.llm.streams import ChatChunks, Stream
from omnia.llm.transport import Connection

_URL = "https://api.openai.com/v1"
_KEY = "OPENAI_API_KEY"
_FINISHED = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete")
# What a call can do without, and how a server's error names each. "room" is the room to think in max_tokens.
_OPTIONAL = (
    ("response_format", rf"response.format|schema|grammar|structured.output|{BAD_SAMPLE}"),
    ("max_tokens", r"(?:unsupported|not supported).*max_completion_tokens"),
    ("stream_options", r"stream.options|include.usage"),
    ("stream", r"\bstream"),
    ("temperature", r"\btemperature\b"),
    ("seed", r"\bseed\b"),
    ("room", r"max\w*.tokens|context|too (?:large|long)"),
    # Gemini, behind this API, may say no more of a schema that it refuses.
    ("response_format", r"invalid.argument"),
)
# No context is this small, so a lower count of a prompt's tokens is a server that does not count.
_SMALLEST_CONTEXT = 256
# No word, and no four characters of a script without spaces, is less than a token.
_TOKEN_AT_LEAST = re.compile(r"[^\s\u2e80-\U0010ffff]+|\S{1,4}")


class _Api:
    def __init__(self, service: Service) -> None:
        address = Address.of(service.base_url or _URL)
        key = key_from(service.key_env, (_KEY,), needed=service.base_url is None)
        self.connection = Connection(service, address, key, service.key_env or _KEY)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._root = re.sub(r"/(chat/completions|embeddings)$", "", address.url)
        if self._root == address.url and not re.search(r"/v\d", urlsplit(address.url).path):
            self._root += "/v1"

    def post(self, path: str, body: dict[str, Any], stream: Stream | None = None) -> dict[str, Any]:
        return self.connection.post(f"{self._root}/{path}", self._headers, body, stream)


class OpenAI:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._api = _Api(settings)
        # By role, since a server may refuse one schema and take another.
        self._refused: dict[str, frozenset[str]] = {}
        # A small local model would ramble through its room for an hour, so it gets none until it is seen to think.
        self._may_think = not self._api.connection.is_loopback

    def complete(self, request: Request) -> Completion:
        refused = known = self._refused.get(request.role, frozenset())
        while True:
            can_grow = self._settings.max_tokens is None and "room" not in refused
            has_room = can_grow and (self._may_think or "max_tokens" in refused)
            body = self._body(request, refused, has_room)
            try:
                stream = (ChatChunks, request.on_text) if request.on_text and "stream" in body else None
                answer = self._api.post("chat/completions", body, stream)
            except Fault as fault:
                field = _blamed(fault, [*body, *["room"] * has_room])
                if field is None:
                    raise
                refused |= {field}
                continue
            if refused != known:
                for field in sorted((refused - known) & {"temperature", "seed"}):
                    logging.getLogger(__name__).warning(
                        "The %s's model refuses %s, so it is left out.", request.role, field
                    )
                self._refused[request.role] = known = refused
            text, finish, has_thought = self._read(answer)
            self._may_think |= has_thought
            if not (finish == "length" and has_thought and can_grow and not has_room):
                return self._completion(request, answer, text, finish)

    def _body(self, request: Request, refused: frozenset[str], has_room: bool) -> dict[str, Any]:
        is_renamed = "max_tokens" in refused
        room = reply_parsing.ROOM_TO_THINK if has_room or (is_renamed and "room" not in refused) else 0
        body: dict[str, Any] = {
            "model": self._settings.model,
            "messages": [{"role": speaker, "content": reply_parsing.fit(text)} for speaker, text in request.messages],
            "temperature": request.temperature,
            "max_completion_tokens" if is_renamed else "max_tokens": request.max_tokens and request.max_tokens + room,
            # Unseeded games should differ from one another.
            "seed": None if self._settings.seed is None else request.seed,
        }
        if request.on_text is not None and "stream" not in refused:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if request.schema is not None:
            # OpenAI's "strict" would refuse every schema that has an optional property.
            named = {"name": "reply", "schema": portable(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return {field: value for field, value in body.items() if value is not None and field not in refused}

    def _read(self, answer: dict[str, Any]) -> tuple[str, str, bool]:
        """The text, why it ended, and whether the model spent tokens on anything else."""
        connection = self._api.connection
        try:
            choice = answer["choices"][0]
            message, finish = choice["message"], str(choice.get("finish_reason") or "").lower()
            content = message.get("content") or ""
            parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
            said = [p["text"] for p in parts if p.get("type") in ("text", "output_text") and not p.get("thought")]
            text = connection.credentials.out_of_reply("".join(said))
        except (LookupError, TypeError, AttributeError):
            raise connection.faults.malformed("no chat completion", answer) from None
        has_thought = (
            len(said) < len(parts)
            or any(value for field, value in message.items() if re.match("reason|think|thought", field))
            or not text.strip()
            # A token is at least a byte, and a few may end the reply.
            or reply_parsing.token_count(answer.get("usage"), "completion_tokens") > len(text.encode()) + 8
            or without_reasoning(start := text[: reply_parsing.LONGEST_REPLY]) != start
        )
        return text, "content_filter" if message.get("refusal") else finish, has_thought

    def _completion(self, request: Request, answer: dict[str, Any], text: str, finish: str) -> Completion:
        model, usage = answer.get("model"), answer.get("usage", {})
        if _was_cut(request.prompt, usage):
            remedy = "Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or lower --budget."
            problem = f"the server read only {usage['prompt_tokens']:,} tokens of the {request.role}'s prompt"
            raise ModelError(f"{problem}. {remedy}", text[: reply_parsing.LONGEST_REPLY])
        if finish == "length":
            raise reply_parsing.cut_off(request, text)
        if finish == "content_filter":
            raise reply_parsing.blocked(request, text)
        if finish not in _FINISHED:
            raise reply_parsing.unfinished(request, text)
        credentials = self._api.connection.credentials
        return Completion(
            text,
            credentials.out_of_reply(model)[:200] if isinstance(model, str) else self._settings.model or "",
            reply_parsing.token_count(usage, "prompt_tokens"),
            reply_parsing.token_count(usage, "completion_tokens"),
        )


def _was_cut(prompt: str, usage: Any) -> bool:
    """Ollama drops what does not fit its context, and only its count of tokens shows it."""
    read = reply_parsing.token_count(usage, "prompt_tokens")
    if read < _SMALLEST_CONTEXT:
        return False
    # Some servers count what they had cached apart.
    cached = reply_parsing.token_count(usage.get("prompt_tokens_details"), "cached_tokens")
    cached += sum(reply_parsing.token_count(usage, name) for name in usage if "cache" in name)
    return read + cached < len(_TOKEN_AT_LEAST.findall(prompt))


def _blamed(fault: Fault, sent: list[str]) -> str | None:
    if fault.status not in (400, 402, 413, 422, 500, 501):
        return None
    named = (field for field, words in _OPTIONAL if re.search(words, fault.reply, re.IGNORECASE))
    return next((field for field in named if field in sent), None)


class OpenAIVectors:
    def __init__(self, service: Service, model: str) -> None:
        self._model = model
        self._api = _Api(service)

    def __call__(self, texts: Sequence[str], query: bool) -> list[Any]:
        answer = self._api.post("embeddings", {"model": self._model, "input": list(texts)})
        try:
            by_index = {row.get("index", n): row["embedding"] for n, row in enumerate(answer["data"])}
            return [by_index[n] for n in range(len(answer["data"]))]
        except (LookupError, TypeError, AttributeError):
            raise self._api.connection.faults.malformed("no embeddings", answer) from None
