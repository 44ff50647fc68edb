"""Check what she says, sentence by sentence, and cut what she cannot say."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, cast

from omnia.datalog.sources import Row
from omnia.graph.vocabulary import O
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import claim_rows, own_rules, wording
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.llm import ModelError
from omnia.story import rules
from omnia.story.call_log import Journal, OutOfCallsError
from omnia.story.prose import naming
from omnia.story.prose.times import Span
from omnia.story.results import Claimed, Line
from omnia.story.roles import extractor
from omnia.story.roles.actor import ANSWER, without_echo
from omnia.story.turn import early_lines, hearers, intents
from omnia.story.turn.dating import Dating, When
from omnia.story.view import past
from omnia.story.view.outlook import Outlook
from omnia.text import sentences, words
from omnia.values import Name, Value

# The cut lines are not repeated, since one may be a secret that she guessed.
_AGAIN = "Part of your answer went beyond what you can say, and nobody heard it. "
_MOST_RETRIES = 2
MOST_SENTENCES = 40
# At which one claim about the past is tried.
_MOST_TICKS = 24
SILENCE = "…"


class Told(NamedTuple):
    """A claim that her hearers may take from a line."""

    claim: Claim
    # The record on which she says it, if she has one.
    source: Name | None
    is_lie: bool
    when: When | None


class Said(NamedTuple):
    line: Line
    told: list[Told]


class Voice:
    """One character, at one moment."""

    def __init__(
        self, session: Session, journal: Journal, outlook: Outlook, question: str, to: Sequence[Name], *, cuts: bool
    ) -> None:
        self._session, self._journal, self._outlook = session, journal, outlook
        self._question, self._to = question, to
        point = outlook.viewpoint
        with session.reading(point.version):
            uncut = (session.terms.code(outlook.agent),) in own_rules.in_play(session, point.tick, "uncut")
        self._cuts = cuts and not uncut
        self._on_text: Callable[[str], None] | None = None

    def answer(self, conversation: str, on_sentence: Callable[[str], object] | None = None) -> list[Said]:
        """With `on_sentence`, her reply is checked as it comes. What has been given out stands."""
        said: list[Said] = []
        latest: list[Said] = []

        def take(reply: str) -> None:
            heard = [each.line.text for each in latest]
            # The whole reply may give a sentence other marks than its start did.
            had = [words.words(each) for each in (*heard, *(it.line.text for it in said if it.line.kept))]
            spoken = sentences.of(intents.spoken(self._outlook, reply, self._to))
            spoken = [each for each in spoken if words.words(each) not in had]
            for each in self.check([*heard, *spoken][:MOST_SENTENCES], len(heard)):
                latest.append(each)
                said.append(each)
                if on_sentence is not None and each.line.kept:
                    on_sentence(each.line.text)

        def hear(reply: str) -> list[Said]:
            take(reply)
            whole = latest[:]
            latest.clear()
            return whole

        if on_sentence is not None:
            self._on_text = lambda text: take(early) if (early := early_lines.finished(text)) else None
        self.mend(conversation, hear(self._ask(conversation, "")), hear)
        return said

    def mend(self, conversation: str, earlier: Sequence[Said], hear: Callable[[str], list[Said]]) -> None:
        """Ask again for what was cut, and `hear` each reply. What she is told is the same whatever the verdict was."""
        latest, kept = earlier, list[str]()
        for attempt in range(_MOST_RETRIES):
            kept += [each.line.text for each in latest if each.line.kept]
            if all(each.line.kept for each in latest) or (attempt and kept) or self._journal.left < 2:
                break
            so_far = f"So far you have said: “{sentences.joined(kept)}” Finish" if kept else "Answer again"
            try:
                latest = hear(self._ask(conversation, f"{_AGAIN}{so_far}, going only by what stands above. "))
            except ModelError:
                if not kept:
                    raise
                break

    def _ask(self, conversation: str, note: str) -> str:
        fields = {"conversation": conversation, "note": note}
        reply = self._journal.prose("actor", ANSWER, fields, self._outlook, on_text=self._on_text)
        return without_echo(reply, self._outlook.view.text)

    def check(self, spoken: Sequence[str], start: int = 0) -> list[Said]:
        """Those before `start` have been checked, and tell whom the rest refer to."""
        if not spoken[start:]:
            return []
        session, outlook = self._session, self._outlook
        try:
            found = extractor.extract(session, self._journal, outlook, spoken, self._question, self._to, start)
        except OutOfCallsError:
            return [Said(Line(text=sentence, kept=not self._cuts), []) for sentence in spoken[start:]]
        with session.reading(outlook.viewpoint.version):
            dating = Dating(self._reader, outlook.viewpoint.second, self._question, spoken)
            spoken_claims = [
                list(dict.fromkeys((self._respelt(claim), dating.of(n, claim, when)) for claim, when in each.claims))
                for n, each in enumerate(found, start)
            ]
            judged = iter(self._judge([claim for each in spoken_claims for claim in each]))
            return [
                self._said(sentence, [next(judged) for _ in claims], each.is_stray)
                for sentence, claims, each in zip(spoken[start:], spoken_claims, found, strict=True)
            ]

    @cached_property
    def _reader(self) -> Reader:
        """Needs a read of her version."""
        return self._outlook.viewpoint.reader(self._session)

    def _said(self, sentence: str, judged: list["_Judged"], is_stray: bool) -> Said:
        kept = not self._cuts or not (is_stray or any(each.is_cut for each in judged))
        told = [each.told for each in judged if kept and each.told and self._is_worded(each.told.claim, sentence)]
        worded = [each._replace(claim=hearers.as_worded(self._outlook, each.claim, sentence)) for each in told]
        claims = [each.claimed for each in judged if not each.is_undated]
        undated = [each.claimed.claim for each in judged if each.is_undated]
        return Said(Line(text=sentence, kept=kept, claims=claims, undated=undated), worded)

    def _is_worded(self, claim: Claim, sentence: str) -> bool:
        """A hearer gets no value that he did not hear. A number may have been spelt out."""
        if not isinstance(claim.object, str):
            return True
        spelling = naming.Spelling(f"{self._question} {sentence}")
        return all(map(spelling.has, naming.keywords(claim.object)))

    def _is_her_name_for(self, claim: Claim) -> bool:
        said, name = naming.keywords(wording.plain(claim.object)), self._outlook.names.get(claim.subject, "")
        return claim.predicate == O.is_called and claim.affirms and bool(said) and set(said) <= {*words.words(name)}

    def _respelt(self, claim: Claim) -> Claim:
        """Her "The Rum" is the "rum" that she holds, and her "14" is 14."""
        if not isinstance(claim.object, str | int | float):
            return claim
        given: dict[str, list[rules.Values]] = {
            "viewer": [(self._outlook.agent,)],
            "slot": [(claim.subject, claim.predicate)],
        }
        (rows,) = rules.solve(self._session, self._outlook.viewpoint.tick, "her_value", **given)
        values = sorted({row[2] for row in rows}, key=lambda value: (value != claim.object, wording.plain(value)))
        said = naming.keywords(wording.plain(claim.object))
        same = (value for value in values if said and naming.keywords(wording.plain(value)) == said)
        return claim._replace(object=next(same, claim.object))

    def _judge(self, spoken: list[tuple[Claim, When | None]]) -> list["_Judged"]:
        """One about the past is tried at several ticks, and taken at the likeliest that the rules favour."""
        if not spoken:
            return []
        session, outlook = self._session, self._outlook
        claims, tries, given = self._tries(spoken)
        given |= claim_rows.rows_of(session, [(outlook.agent, claim) for claim in claims])
        given["familiar"] = [(n,) for n, claim in enumerate(claims) if self._is_her_name_for(claim)]
        given["viewer"] = [(self._reader.code,)]
        wanted = "verdict", "judgement", "ground", "leak", "cut", "untold", "untruthful", "meant"
        rows = rules.solve_as(self._reader, wanted, given)
        verdicts, canon = (claim_rows.words(session, each) for each in rows[:2])
        grounds = sorted(cast(list[tuple[int, int, Name]], rules.decoded(session, rows[2])), reverse=True)
        sources = {item: record for item, _, record in grounds}
        leaks, cut, untold, lies, meant = ({item for (item,) in each} for each in rows[3:])
        judged = []
        for (claim, when), items in zip(spoken, tries, strict=True):
            n = min(items, key=lambda item: (item in cut, item in untold, item not in meant))
            is_undated = when is not None and when.span is None
            fields = {"verdict": verdicts[n], "canon": canon[n], "leak": n in leaks}
            spelt = session.catalog.spelt(claim if is_undated else claims[n])
            told = None if n in untold else Told(claims[n], sources.get(n), n in lies, when)
            judged.append(_Judged(Claimed.model_validate({"claim": spelt, **fields}), told, n in cut, is_undated))
        return judged

    def _tries(self, spoken: list[tuple[Claim, When | None]]) -> tuple[list[Claim], list[range], dict[str, list[Row]]]:
        """The items to put to her, those of each claim, and the rows that say how they were dated."""
        now, claims, tries = self._outlook.viewpoint.tick, list[Claim](), list[range]()
        given: dict[str, list[Row]] = {"tried": [], "undated": []}
        for n, (claim, when) in enumerate(spoken):
            start = len(claims)
            if when is None:
                claims.append(claim)
            else:
                span = when.span or Span(0, now, now)
                ticks = past.turning_points(self._reader, span, claim, _MOST_TICKS)
                claims += (claim._replace(at=tick) for tick in ticks)
                given["tried"] += ((item, n, span.first, span.last) for item in range(start, len(claims)))
                given["undated"] += ((item,) for item in range(start, len(claims)) if when.span is None)
            tries.append(range(start, len(claims)))
        return claims, tries, given


class _Judged(NamedTuple):
    claimed: Claimed
    told: Told | None
    is_cut: bool
    is_undated: bool


def is_in(value: Value, text: str) -> bool:
    return words.has_phrase(words.words(text), words.words(wording.plain(value)))


def text_of(said: Sequence[Said]) -> str:
    return sentences.joined(each.line.text for each in said if each.line.kept)


def lines_of(said: Sequence[Said]) -> list[hearers.Line]:
    return [(each.line.text, [(told.claim, told.when) for told in each.told]) for each in said if each.line.kept]
