"""The table at which `omnia play` is played: it shows turns, and reads the player's."""

import contextlib
import re
import shlex
import sys
from collections.abc import Callable, Iterator

import click
from rich.console import Console
from rich.text import Text

from omnia.cli import output
from omnia.errors import OmniaError, did_you_mean
from omnia.llm import ModelError
from omnia.story import Game, Move, Sentence, Turn, View
from omnia.story.call_log import OVER_THE_LIMIT
from omnia.story.failures import Failures
from omnia.story.view.surroundings import HEADINGS
from omnia.text import sentences

_WATCHED_TURNS = 20
_WIDEST = 100
_TALK, _MOST_TALK = ("ask", "tell"), 12
_HELP = """\
Write your turn as you like, or mark it:
  "Who is there?"          say it; or: I whisper to Ada, "Run."
  *open the door*          do it; or just: take the key, go to the hall, wait an hour
  (I do not trust him.)    only think it

  /moves [WORDS]  what you can try with no model, or those with these words. Type one, or its number
  /look           where you are, who is here, and the ways out
  /recall [WORDS] all that you have to go on, or your memories with those words
  /undo           take back your last turn
  /retry          have the others answer it again
  /help           this
  /quit           leave. A game with a save is kept after every turn"""


class Table:
    def __init__(self, game: Game, save: str | None, as_json: bool) -> None:
        self._game, self._save, self._as_json = game, save, as_json
        self._is_live = sys.stdin.isatty() and sys.stdout.isatty()
        # In a pipe nothing is wrapped, so that a line can be found with grep.
        self._console = Console(highlight=False, stderr=as_json, soft_wrap=not sys.stdout.isatty())
        self._console.width = min(self._console.width, _WIDEST)
        self._played = 0
        self._failures = Failures()
        self._is_over = False
        self._warned: set[str] = set()
        self._place: str | None = None
        # As /moves last numbered them, until the next turn.
        self._listed: list[Move] = []
        self._has_moved = False
        # What has been shown of the turn in progress.
        self._early: list[str] = []
        # Whose turn it is would tell the player who else there is.
        self._spinner = self._console.status("")
        self._commands: dict[str, Callable[[str], None]] = {
            "/moves": self._moves,
            "/look": self._look,
            "/recall": self._recall,
            "/undo": self._undo,
            "/retry": self._retry,
            "/help": lambda _: self._say(_HELP),
            "/quit": self._quit,
        }

    def run(self, turns: int | None) -> None:
        game = self._game
        most = _WATCHED_TURNS if turns is None and game.player is None else turns
        try:
            if game.player is not None:
                self._welcome()
            self._show_ending()
            while not self._is_over and (most is None or self._played < most):
                actor = game.next_actor
                # The mock's chatter would only get in the way of a game that is played by moves.
                if self._has_moved and game.models.is_default and game.player and game.can_act(game.player):
                    actor = game.player
                if game.player is not None and (actor == game.player or not game.can_act(game.player)):
                    self._hear(actor)
                elif actor is None:
                    self._say("" if game.ending else "Nobody can act any more. The story is over.", "dim")
                    break
                else:
                    self._attempt(self._models_turn)
        except KeyboardInterrupt:
            self._say()
            raise
        finally:
            if self._save is not None:
                click.echo(
                    output.printable(
                        f"Saved at turn {game.turn}. Go on with: omnia play --resume {shlex.quote(self._save)}"
                    ),
                    err=True,
                )

    def _welcome(self) -> None:
        if self._is_live:
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401  (importing it gives `input` line editing)
        self._say()
        if premise := self._game.premise:
            self._say(f"{premise}\n", "italic")
        view = self._game.view()
        self._say(view.text)
        self._place = view.place
        unsaved = "" if self._save else " This game is not being saved: --save FILE keeps one."
        self._say(
            f'\nType what you "say", *do* or (think). /moves lists what you can try, and /help the commands.{unsaved}',
            "dim",
        )

    def _hear(self, actor: str | None) -> None:
        game = self._game
        is_able = actor == game.player
        if game.ending:
            self._say("/undo takes your last turn back, and /quit leaves.", "dim")
        elif not is_able:
            self._say(
                f"You cannot act. {'Enter lets the story go on, and ' * bool(actor)}/undo takes your turn back.", "dim"
            )
        line = self._read()
        word, _, rest = line.partition(" ")
        if word.lower() in self._commands:
            self._guarded(lambda: self._commands[word.lower()](rest.strip()))
        elif re.fullmatch(r"/\w*", word):
            self._say(
                f"There is no command {word}. {did_you_mean(word, self._commands, '/help lists them.')}", "yellow"
            )
        elif line.isascii() and line.isdecimal() and is_able and self._listed:
            self._guarded(lambda: self._attempt(lambda: game.move(self._numbered(line))))
        elif line and is_able:
            self._guarded(lambda: self._attempt(lambda: game.play(line)))
        elif actor and not is_able:
            self._attempt(self._models_turn)

    def _read(self) -> str:
        try:
            if self._is_live:
                return input("\n> ").strip()
            raw = sys.stdin.buffer.readline()
            line = raw.decode("utf-8-sig", errors="replace").strip() if raw else "/quit"
            self._say(f"\n> {line}" if raw else "", "dim")
            return line
        except EOFError:
            self._say()
            return "/quit"
        except UnicodeDecodeError:
            self._say("That is not text in this terminal's encoding. Type it again.", "yellow")
            return ""

    def _guarded(self, do: Callable[[], None]) -> None:
        """A slip at the prompt ends no game, but a save that cannot be written does."""
        try:
            do()
        except OmniaError as error:
            if error.code in ("storage", "model"):
                raise
            self._say(_sentence(error.message), "yellow")

    def _attempt(self, play: Callable[[], Turn]) -> None:
        try:
            with self._waiting():
                turn = play()
        except ModelError as error:
            self._finish_early([])
            self._failures.add(error)
            if self._failures.are_too_many and not (self._is_live and self._game.player):
                raise
            click.echo(output.printable(f"That turn was not played: {error.message}"), err=True)
            return
        self._played += 1
        self._listed, self._has_moved = [], turn.move is not None
        self._failures.clear()
        self._show(turn)
        self._show_ending()

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[None]:
        with self._spinner if sys.stdout.isatty() else contextlib.nullcontext():
            yield

    def _models_turn(self) -> Turn:
        return self._game.play(on_sentence=None if self._as_json else self._show_early)

    def _show_early(self, sentence: Sentence) -> None:
        self._spinner.stop()
        lead = sentences.space_after(self._early[-1]) if self._early else f"{_sentence(sentence.speaker)} says: “"
        self._console.print(
            Text.assemble(output.printable(lead), (output.printable(sentence.text), "cyan")), end="", soft_wrap=True
        )
        self._early.append(sentence.text)

    def _finish_early(self, news: list[str]) -> list[str]:
        """End the speech that was begun, and give the rest of the news."""
        if not self._early:
            return news
        shown, self._early = f"“{sentences.joined(self._early)}", []
        whole = next((each for each in news if shown in each), f"{shown}”")
        self._console.print(Text(output.printable(whole.partition(shown)[2]), "cyan"), soft_wrap=True)
        return [each for each in news if each is not whole]

    def _show(self, turn: Turn) -> None:
        game = self._game
        for note in sorted({each for each in turn.notes if each.startswith(OVER_THE_LIMIT)} - self._warned):
            self._warned.add(note)
            click.echo(f"{_sentence(note)}. Raise --max-calls to prevent that.", err=True)
        if game.player is None and self._as_json:
            output.json_line(turn.model_dump())
        elif game.player is None:
            for beat in turn.beats:
                self._say(_sentence(beat.text), {"monologue": "dim italic", "script": "bold"}.get(beat.kind, ""))
            for note in (each for each in turn.notes if each.startswith(("skipped", "the scene"))):
                self._say(f"[{note}]", "dim")
        elif self._as_json:
            output.json_line({"number": turn.number, "news": game.news(since=turn.number - 1)})
        else:
            for text in self._finish_early(game.news(since=turn.number - 1)):
                self._say(_sentence(text), "dim italic" if text.startswith("You ") else "")
            if (view := game.view()).place != self._place:
                self._describe(view)

    def _show_ending(self) -> None:
        if (ending := self._game.ending) is None:
            return
        if self._as_json:
            output.json_line({"ending": ending.model_dump(exclude={"id"} if self._game.player else None)})
            return
        self._say(f"\n{_sentence(ending.label)}", "bold")
        if ending.text:
            self._say(_sentence(ending.text))
        self._say(f"The end.{f' You have {ending.outcome}.' if ending.outcome and self._game.player else ''}", "bold")

    def _moves(self, words: str) -> None:
        """Talk has many moves, so it is listed in full only when it is asked for."""
        self._listed, wanted = self._game.moves(), words.casefold().split()
        numbered = [
            (n, each) for n, each in enumerate(self._listed, 1) if all(w in each.text.casefold() for w in wanted)
        ]
        talk = [each for _, each in numbered if each.verb in _TALK]
        is_brief = not wanted and len(talk) > _MOST_TALK
        for n, move in (pair for pair in numbered if not is_brief or pair[1].verb not in _TALK):
            self._say(f"{n:>4}  {move.text}")
        if is_brief:
            self._say(
                f"And {len(talk)} ways to talk: /moves ask and /moves tell list them. Add a name for fewer.", "dim"
            )
        if not numbered:
            self._say("There is no such move now.", "dim")

    def _numbered(self, number: str) -> Move:
        if len(number) > 9 or not 1 <= int(number) <= len(self._listed):
            raise OmniaError("invalid", f"the moves are numbered 1 to {len(self._listed)}. Type one of those.")
        return self._listed[int(number) - 1]

    def _look(self, _: str) -> None:
        self._describe(self._game.view())

    def _describe(self, view: View) -> None:
        self._place = view.place
        self._say(f"\n{_sentence(view.place or 'somewhere')}, {view.when}", "bold")
        for field, heading in HEADINGS.items():
            if items := getattr(view, field):
                self._say(f"{heading}: {'; '.join(items)}.")

    def _recall(self, words: str) -> None:
        game = self._game
        if not words:
            self._say(game.view().text)
            return
        found = game.world.search(holder=game.player, tick=game.tick, text=words, limit=10).items
        self._say("\n".join(f"- {_sentence(item.text)}" for item in found) or "Nothing comes to mind.")

    def _undo(self, _: str) -> None:
        self._game.undo()
        self._listed = []
        self._say("Your last turn is taken back, with all that followed it.", "dim")
        self._look("")

    def _retry(self, _: str) -> None:
        self._attempt(self._game.retry)

    def _quit(self, _: str) -> None:
        self._is_over = True

    def _say(self, text: str = "", style: str = "") -> None:
        line = Text(output.printable(text), style)
        line.highlight_regex("“[^”]*”", "cyan")
        line.highlight_regex(r"(?m)^(?!- )[^\n.“]{1,60}:$", "bold")
        self._console.print(line)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
