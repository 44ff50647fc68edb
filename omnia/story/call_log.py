"""The calls to models of one turn or one question. Each is in the save before its reply is used."""

import functools
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

from omnia.graph import log
from omnia.graph.store import Store
from omnia.llm import Completion, ModelError, Models, Request
from omnia.llm.entailment import Entailment
from omnia.llm.mock import Mock
from omnia.llm.model import Send
from omnia.story.results import Call, Turn
from omnia.story.view.outlook import Excerpt

T = TypeVar("T")
_MOST_IN_A_TURN = 64
OVER_THE_LIMIT = "over max_calls: "


class OutOfCallsError(ModelError):
    """The turn has no call left for the extractor, and nothing else may check a line in its place."""


class Journal:
    def __init__(
        self,
        store: Store | None,
        models: Models,
        version: int,
        *,
        turn: int | None = None,
        salt: str = "",
        most: int | None = None,
    ) -> None:
        """With no store, nothing is kept. Past `most` calls the mock stands in, and `notes` says so."""
        self._store, self._models, self._salt = store, models, salt
        self._stamp = {"turn": turn, "version": version, "salt": salt}
        self._asked = 0
        self.notes: list[str] = []
        self.left = float("inf") if most is None else most
        self._answered: list[dict[str, Any]] = []
        if store is not None and turn is not None:
            # A turn that was interrupted takes up the replies that it had, so it ends as it would have.
            with store.reading():
                found = log.latest_with(store, "call", _MOST_IN_A_TURN, self._stamp)
            self._answered = [each.data for each in found if not each.data["error"]]

    def prose(
        self,
        role: str,
        template: str,
        fields: Mapping[str, str],
        excerpt: Excerpt | None = None,
        *,
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        models, fields, salt = self._prepared(role, template, fields, excerpt, 0)
        return models.prose(role, template, fields, salt=salt, on_text=on_text)

    def typed(
        self,
        role: str,
        template: str,
        fields: Mapping[str, str],
        shape: type[T],
        excerpt: Excerpt | None = None,
        *,
        check: Callable[[T], None] | None = None,
        choices: Mapping[str, Sequence[str]] | None = None,
        spare: int = 0,
    ) -> T:
        """`spare` calls are left for the roles that follow."""
        models, fields, salt = self._prepared(role, template, fields, excerpt, spare)
        return models.typed(role, template, fields, shape, check=check, choices=choices, salt=salt)

    @property
    def entailment(self) -> Entailment | None:
        """The local reader's model, if that plays the extractor."""
        return self._models.entailment

    @property
    def decodes_by_marks(self) -> bool:
        return self._models.decodes_by_marks

    def scores(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The local reader's log-odds for each sentence and claim. It costs no call, and is logged as one."""
        found = cast(Entailment, self.entailment).scores(pairs)
        chances = [round((1 + math.tanh(each / 2)) / 2, 4) for each in found]
        prompt = "\n".join(json.dumps(each, ensure_ascii=False) for each in pairs)
        entry = {"role": "extractor", "holder": None, "prompt": prompt, "seed": None, "reply": json.dumps(chances)}
        usage = {"model": self._models.describe("extractor"), "input_tokens": 0, "output_tokens": 0, "error": None}
        self._keep({**self._stamp, **entry, **usage})
        return found

    def _prepared(
        self, role: str, template: str, own: Mapping[str, str], excerpt: Excerpt | None, spare: int
    ) -> tuple[Models, Mapping[str, str], str]:
        entry: dict[str, Any] = {**self._stamp, "role": role, "holder": None}
        fields = own
        if excerpt is not None:
            recipe = {
                "viewpoint": excerpt.viewpoint.model_dump(),
                "records": excerpt.records,
                "template": self._models.template(role, template),
                "fields": dict(own),
            }
            entry |= {"holder": excerpt.viewpoint.holder, "recipe": recipe}
            fields = {**excerpt.fields, **own}
        self._asked += 1
        return self._models.through(functools.partial(self._call, entry, spare)), fields, f"{self._salt}/{self._asked}"

    def _call(self, entry: dict[str, Any], spare: int, request: Request, send: Send) -> Completion:
        if self.left <= spare:
            return self._past_the_limit(request)
        self.left -= 1
        entry = {**entry, "prompt": request.prompt, "seed": request.seed}
        for each in self._answered:
            if (each["prompt"], each["seed"]) == (request.prompt, request.seed):
                return Completion(each["reply"], each["model"], each["input_tokens"], each["output_tokens"])
        try:
            completion = send(request)
        except ModelError as error:
            self._keep(
                {**entry, "reply": error.reply, "model": self._models.describe(request.role), "error": error.message}
            )
            raise
        usage = completion._asdict()
        self._keep({**entry, "reply": usage.pop("text"), **usage, "error": None})
        return completion

    def _past_the_limit(self, request: Request) -> Completion:
        if self._models.describe(request.role) == "mock":
            return Mock().complete(request)
        is_unchecked = request.role == "extractor"
        note = "no call was left to check her lines" if is_unchecked else f"the mock played the {request.role}"
        self.notes = list(dict.fromkeys([*self.notes, f"{OVER_THE_LIMIT}{note}"]))
        if is_unchecked:
            raise OutOfCallsError(note)
        return Mock().complete(request)

    def _keep(self, entry: dict[str, Any]) -> None:
        if self._store is not None:
            with self._store.writing():
                log.append(self._store, "call", entry)


def turn_entries(store: Store, *, undone: bool) -> Iterator[dict[str, Any]]:
    with store.reading():
        abandoned = store.versions.abandoned()
    return (data for _, data in log.entries(store, "turn") if (data["turn"]["version"] in abandoned) == undone)


def turns(store: Store) -> Iterator[Turn]:
    return (Turn(**each["turn"]) for each in turn_entries(store, undone=False))


def last_tried(store: Store) -> int:
    """The turn for which a model was last called, which after a failed retry is one that stands."""
    with store.reading():
        return next((entry.data["turn"] or 0 for entry in log.latest(store, "call")), 0)


def logged(store: Store) -> Iterator[tuple[Call, dict[str, Any] | None]]:
    """Every call in a save, oldest first. A character's comes with how its prompt was made."""
    undone = {(each["from"], each["salt"]) for each in turn_entries(store, undone=True)}
    # An upgrade leaves a turn behind, and writes it again.
    undone -= {(each["from"], each["salt"]) for each in turn_entries(store, undone=False)}
    for _, data in log.entries(store, "call"):
        fields = {name: data[name] for name in Call.model_fields if name in data}
        yield Call(**fields, undone=(data["version"], data["salt"]) in undone), data.get("recipe")
