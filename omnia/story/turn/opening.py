"""The speech that opens a model's turn, given to a player sentence by sentence while the model goes on writing."""

from collections.abc import Callable, Collection, Sequence
from itertools import takewhile

from omnia.knowledge.core.guises import wearer_of
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.story.results import Sentence
from omnia.story.turn import early_lines
from omnia.story.turn.check_lines import MOST_SENTENCES, Said, Voice
from omnia.story.turn.intents import Intent
from omnia.story.view.outlook import Outlook
from omnia.story.view.surroundings import Surroundings
from omnia.text import sentences, words
from omnia.text.marks import QUOTE_MARKS
from omnia.values import Name

Listener = Callable[[Sentence], object]


def audience(session: Session, seen: Outlook, players: Collection[str]) -> tuple[str, str] | None:
    """The player who is alone with her, and his name for her. Among more, her last words may make it all a whisper."""
    here, point = seen.here, seen.viewpoint
    if len(here.present) != 1 or here.listeners != here.present:
        return None
    with session.reading(point.version):
        if (player := wearer_of(session, here.present[0].id, point.tick)) not in players:
            return None
        his = Reader(session, player, point.tick)
        return (player, his.render([[here.face]])[0]) if here.face in Surroundings(his).present else None


class Opening:
    def __init__(self, voice: Voice, face: Name, audience: tuple[str, str], listener: Listener) -> None:
        """`face` is as whom she sees the player."""
        self._voice, self._face, self._audience, self._listener = voice, face, audience, listener
        self.said: list[Said] = []

    def on_text(self, text: str) -> None:
        if text.lstrip().startswith(tuple(QUOTE_MARKS)):
            spoken = sentences.of(early_lines.finished(text))[:MOST_SENTENCES]
            self.give(self._voice.check(spoken, len(self.said)))

    def give(self, said: Sequence[Said]) -> None:
        holder, speaker = self._audience
        self.said += said
        for each in (each for each in said if each.line.kept):
            self._listener(Sentence(holder=holder, speaker=speaker, text=each.line.text))

    def leading(self, found: list[Intent]) -> list[Intent]:
        """Her turn, beginning with what he has heard. If it reads otherwise as a whole, nobody else hears that."""
        heard, spoken, volume = [each.line.text for each in self.said], list[str](), "normal"
        for n, intent in enumerate(takewhile(self._reaches_him, found), 1):
            spoken += sentences.of(intent.text)
            volume = "whisper" if volume == "whisper" else intent.volume
            if [*map(words.words, spoken[: len(heard)])] == [*map(words.words, heard)]:
                return [Intent("dialogue", sentences.joined(spoken), volume, [self._face]), *found[n:]]
        return [Intent("dialogue", sentences.joined(heard), "whisper", [self._face]), *found]

    def _reaches_him(self, intent: Intent) -> bool:
        return intent.kind == "dialogue" and (intent.volume != "whisper" or self._face in intent.to)
