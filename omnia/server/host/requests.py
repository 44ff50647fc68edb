"""What the host's own routes take and give."""

from typing import Annotated

from pydantic import Field

from omnia.knowledge.requests.base import Flag, Id, Shape
from omnia.knowledge.requests.replies import Reply
from omnia.server.host.folder import ID

MOST_PLAYERS, MOST_LISTED, USUALLY_LISTED = 64, 1000, 100


class NewSave(Shape):
    players: list[Id] = Field(min_length=1, max_length=MOST_PLAYERS)


class CopySave(Shape):
    to: Annotated[str, Field(pattern=f"^{ID}$")]


class UpgradeSave(Shape):
    dry_run: Flag = False


class ReplaceToken(Shape):
    agent: Id


class Seated(Reply):
    id: str
    # Each player's token.
    seats: dict[str, str]
    # The address of each player's page, which has her token in it.
    links: dict[str, str] = Field(default_factory=dict)


class Listed(Reply):
    id: str
    bytes: int
    written_at: str


class Page(Reply):
    saves: list[Listed]
    # To give as `after` for the next page. None on the last.
    next: str | None


class About(Listed):
    players: list[str]
    turn: int
    tick: int
    ending: str | None


class Deleted(Reply):
    id: str
