"""A save's seats. Only hashes are stored; the host makes a token again from its own token and the seat's salt."""

import hashlib
import hmac
import secrets
from collections.abc import Callable, Sequence

from pydantic import BaseModel, ValidationError

from omnia.errors import OmniaError
from omnia.formats.text_files import save_text
from omnia.graph import files
from omnia.server.host.folder import Folder, is_an_id


class Seat(BaseModel, frozen=True):
    # Her id when the seat was made.
    agent: str
    salt: str
    # One for each token of the host's under which it has been given out.
    hashes: tuple[str, ...] = ()


class _File(BaseModel):
    format: int = 1
    seats: list[Seat]


class Seats:
    """Whoever changes a save's seats must be the only one doing so."""

    def __init__(self, folder: Folder, secret: str) -> None:
        self._folder, self._secret = folder, secret.encode()

    def opened_by(self, id_: str, token: bytes) -> Seat | None:
        try:
            seats = self._read(id_) if is_an_id(id_) else []
        except OmniaError:
            return None
        given = _hash(id_, token)
        return next((seat for seat in seats if any(hmac.compare_digest(given, each) for each in seat.hashes)), None)

    def has(self, id_: str, seat: Seat) -> bool:
        return any(each.salt == seat.salt for each in self._read(id_))

    def tokens(
        self, id_: str, players: Sequence[str], now_called: Callable[[str], str], replacing: str | None = None
    ) -> dict[str, str]:
        """Each player's, with a new seat for one who has none."""
        stored = self._read(id_)
        kept = {now_called(seat.agent): seat for seat in stored if now_called(seat.agent) != replacing}
        seats, tokens = [], {}
        for player in players:
            seat = kept.get(player) or Seat(agent=player, salt=secrets.token_hex(16))
            tokens[player] = hmac.new(self._secret, seat.salt.encode(), hashlib.sha256).hexdigest()
            hashes = dict.fromkeys([*seat.hashes, _hash(id_, tokens[player].encode())])
            seats.append(seat.model_copy(update={"hashes": tuple(hashes)}))
        if seats != stored:
            save_text(self._folder.seats(id_), _File(seats=seats).model_dump_json(), replace=True)
        return tokens

    def clear(self, id_: str) -> None:
        with files.explained(str(self._folder.path)):
            self._folder.seats(id_).unlink(missing_ok=True)

    def _read(self, id_: str) -> list[Seat]:
        path = self._folder.seats(id_)
        try:
            with files.explained(str(path)):
                found = _File.model_validate_json(path.read_bytes()) if path.exists() else _File(seats=[])
        except ValidationError:
            raise OmniaError(
                "storage", f"{path} is damaged. Delete it, and PUT the save again for new tokens."
            ) from None
        if found.format > 1:
            raise OmniaError("storage", f"{path} is of format version {found.format}. Upgrade Omnia to open it.")
        return found.seats


def _hash(id_: str, token: bytes) -> str:
    """With the id in it, a file that is copied under another name opens to no token."""
    return hashlib.sha256(f"{id_}\0".encode() + token).hexdigest()
