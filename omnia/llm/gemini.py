"""Gemini, through its REST API."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from omnia.llm import reply_parsing
from omnia.llm.address import Address
from omnia.llm.config import GEMINI_MODEL, Service, Settings
from omnia.llm.credentials import key_from
from omnia.llm.faults import Fault
from omnia.llm.model import Completion, Request
from omnia.llm.schemas import portable
from omnia.llm.streams import GeminiChunks, Stream
from omnia.llm.transport import Connection

_URL = "https://generativelanguage.googleapis.com"
# In the order of Google's own library.
_KEYS = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
_BLOCKED = re.compile(r"SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE|ESCALATION|PUP_|MODEL_ARMOR")


class _Api:
    def __init__(self, service: Service, model: str) -> None:
        address = Address.of(service.base_url or _URL)
        key = key_from(service.key_env, _KEYS, needed=True)
        self.connection = Connection(service, address, key, service.key_env or " or ".join(_KEYS))
        self.model = model if model.startswith(("models/", "tunedModels/")) else f"models/{model}"
        self._headers = {"x-goog-api-key": key or ""}
        self._root = address.url if re.search(r"(?<!/)/v1(alpha|beta)?$", address.url) else f"{address.url}/v1"

    def post(self, method: str, body: dict[str, Any], stream: Stream | None = None) -> dict[str, Any]:
        return self.connection.post(
            f"{self._root}/{quote(reply_parsing.fit(self.model))}:{method}", self._headers, body, stream
        )


class Gemini:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model = settings.model or GEMINI_MODEL
        self._api = _Api(settings, self._model)

    def complete(self, request: Request) -> Completion:
        # Bounds on arrays multiply the states of Gemini's grammar, until it refuses the schema.
        schema = None if request.schema is None else portable(request.schema, without=("minItems", "maxItems"))
        stream = (GeminiChunks, request.on_text) if request.on_text else None
        method = "streamGenerateContent?alt=sse" if stream else "generateContent"
        try:
            answer = self._api.post(method, self._body(request, schema), stream)
        except Fault as fault:
            # It need not say that the schema is what it refuses. The prompt describes the JSON too.
            if fault.status != 400 or schema is None:
                raise
            answer = self._api.post("generateContent", self._body(request, None))
        try:
            return self._completion(request, answer)
        except (LookupError, TypeError, AttributeError):
            raise self._api.connection.faults.malformed("a reply that Omnia cannot read", answer) from None

    def _body(self, request: Request, schema: dict[str, Any] | None) -> dict[str, Any]:
        config = {
            "temperature": request.temperature,
            "maxOutputTokens": request.max_tokens and request.max_tokens + reply_parsing.ROOM_TO_THINK,
            "seed": None if self._settings.seed is None else request.seed,
            "responseMimeType": None if request.schema is None else "application/json",
            "responseJsonSchema": schema,
        }
        system = "\n\n".join(text for speaker, text in request.messages if speaker == "system")
        return {
            "contents": [_content(text, speaker) for speaker, text in request.messages if speaker != "system"],
            "generationConfig": {name: value for name, value in config.items() if value is not None},
        } | ({"systemInstruction": _content(system, "user")} if system else {})

    def _completion(self, request: Request, answer: dict[str, Any]) -> Completion:
        if (answer.get("promptFeedback") or {}).get("blockReason"):
            raise reply_parsing.blocked(request, "")
        candidate = (answer.get("candidates") or [{}])[0]
        parts, finish = (candidate.get("content") or {}).get("parts") or [], candidate.get("finishReason") or ""
        credentials = self._api.connection.credentials
        text = credentials.out_of_reply("".join(part.get("text") or "" for part in parts if not part.get("thought")))
        if finish in ("MAX_TOKENS", "CONTINUATION"):
            raise reply_parsing.cut_off(request, text)
        if _BLOCKED.search(finish):
            raise reply_parsing.blocked(request, text)
        if finish != "STOP":
            raise reply_parsing.unfinished(request, text)
        usage = answer.get("usageMetadata")
        return Completion(
            text,
            credentials.out_of_reply(answer.get("modelVersion") or self._model)[:200],
            reply_parsing.token_count(usage, "promptTokenCount"),
            reply_parsing.token_count(usage, "candidatesTokenCount")
            + reply_parsing.token_count(usage, "thoughtsTokenCount"),
        )


def _content(text: str, speaker: str) -> dict[str, Any]:
    return {"role": "user" if speaker == "user" else "model", "parts": [{"text": reply_parsing.fit(text)}]}


class GeminiVectors:
    def __init__(self, service: Service, model: str) -> None:
        self._api = _Api(service, model)

    def __call__(self, texts: Sequence[str], query: bool) -> list[Any]:
        task, prefix = {"taskType": "RETRIEVAL_QUERY" if query else "RETRIEVAL_DOCUMENT"}, ""
        if "gemini-embedding-2" in self._api.model:
            # This model takes its task in the text.
            task, prefix = {}, "task: search result | query: " if query else "title: none | text: "
        requests = [{"model": self._api.model, "content": {"parts": [{"text": prefix + t}]}, **task} for t in texts]
        answer = self._api.post("batchEmbedContents", {"requests": requests})
        try:
            return [embedding["values"] for embedding in answer["embeddings"]]
        except (LookupError, TypeError):
            raise self._api.connection.faults.malformed("no embeddings", answer) from None
