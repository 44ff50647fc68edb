"""What an upgrade reports. All of it is the narrator's."""

from typing import Literal

from pydantic import Field

from omnia.knowledge.requests.replies import Reply


class Change(Reply):
    change: Literal["added", "removed", "changed", "renamed"]
    # Such as "agent", "fact", "scene" or "rules".
    kind: str
    id: str
    # As a source writes it, for a record that has no name of its own.
    claim: str | None = None
    was: str | None = None
    fields: list[str] = Field(default_factory=list)


class Had(Reply):
    """Something that an agent comes to have, or ceases to, with how she reads it."""

    holder: str
    # A record or, for a name, its entity.
    id: str
    text: str


class Upgraded(Reply):
    changes: list[Change]
    gains: list[Had]
    losses: list[Had]
    # What became of the new steps whose tick had passed.
    notes: list[str]
    # An undo to this version takes the upgrade back.
    before: int

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.gains or self.losses or self.notes)
