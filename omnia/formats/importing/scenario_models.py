"""A JSON scenario, in either of its versions."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from omnia.formats.importing.base_models import Camel, WordList, Words
from omnia.text.words import words


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _iso(value: Any) -> Any:
    # Left to pydantic, 20260709 would be a count of seconds.
    with suppress(AttributeError, ValueError):
        return datetime.fromisoformat(value.strip())
    return value


Moment = Annotated[datetime, BeforeValidator(_iso), AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC))]
Strength = Annotated[float, Field(ge=0, le=10)]


class Attribute(Camel):
    name: Words
    value: Words = ""
    visibility: Annotated[Literal["public", "private"], BeforeValidator(_lower)] = "private"
    allowed_entities: WordList = Field(default_factory=list)

    @property
    def is_name(self) -> bool:
        return words(self.name) == ["name"]


class Described(Camel):
    attributes: list[Attribute] = Field(default_factory=list)


class Connection(Camel):
    target_id: Words
    portal_name: Words = ""
    portal_state_descriptor: Words = ""
    vision_prop: Strength
    sound_prop: Strength
    bidirectional: bool


class Location(Described):
    id: Words
    parent_id: Words = ""
    connections: list[Connection] = Field(default_factory=list)


class Intent(Camel):
    type: Annotated[Literal["dialogue", "action", "monologue", "thought"], BeforeValidator(_lower)]
    actor_id: Words
    target_ids: WordList = Field(default_factory=list)
    content: Words = ""
    description: Words = ""
    original_text: Words = ""
    self_description: Words = ""


class Outcome(Camel):
    is_valid: bool
    reason: Words = ""


class Memory(Camel):
    id: Words = ""
    timestamp: Moment | None = None
    location_id: Words = ""
    intent: Intent
    outcome: Outcome | None = None


class Entity(Described):
    id: Words
    location_id: Words = ""
    aliases: dict[Words, Words | None] = Field(default_factory=dict)
    initial_memories: list[Memory] = Field(default_factory=list)
    is_agent: bool = True


class Scenario(Camel):
    id: Words = ""
    name: Words = ""
    description: Words = ""
    start_time: Moment | None = None
    world: Described = Field(default_factory=Described)
    locations: list[Location] = Field(default_factory=list)
    entities: list[Entity] = Field(default_factory=list)
