"""Write a turn: each intent becomes records, as steps of the one version."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from omnia.errors import OmniaError
from omnia.knowledge.claims import Claim
from omnia.knowledge.core import guises, wording
from omnia.knowledge.core.calendar import DAY
from omnia.knowledge.core.reach import reach_from
from omnia.knowledge.core.session import Session
from omnia.knowledge.read.reader import Reader
from omnia.knowledge.requests.writes import Commit, Event, Fact, Holding, Perusal
from omnia.knowledge.write import transaction
from omnia.story import clock, rules
from omnia.story.failures import FATAL
from omnia.story.prose import naming
from omnia.story.results import Beat
from omnia.story.roles.architect import Attempt, Ruling
from omnia.story.roles.decoder import Volume
from omnia.story.turn import check_lines, constraints, faint_events, hearers
from omnia.story.turn.intents import Dropped, Intent
from omnia.story.view.outlook import Outlook
from omnia.story.view.presence import Presence
from omnia.text import english
from omnia.values import Name

_VERBS = {"whisper": "whispers", "normal": "says", "shout": "shouts"}
_CHARACTERS_A_SECOND = 15
_SHORTEST_TURN = 5
_ONLY_A_DAY = "A day has passed, which is the most that one action may take."


class Speech(NamedTuple):
    # With mentions.
    words: str
    volume: Volume
    to: Sequence[Name]
    # Each claim that they make, with the hearers on whom it is lost.
    lost: Mapping[Claim, Collection[Name]]
    lies: Collection[Claim] = ()


class Enactment:
    """Needs a write. All of a turn happens at the tick at which it starts, and its time passes after."""

    def __init__(self, session: Session, actor: Presence, now: clock.Now, *, by_model: bool, ids: str = "") -> None:
        """`ids` begins the ids of its records, where it is no turn of play."""
        self._session, self._actor, self._now, self._ids = session, actor, now, ids
        self._agent, self._me = actor.agent, naming.mention(actor.face)
        self._written = 0
        self._elapsed = 0
        self._by_model, self._has_left = by_model, False
        # What her actions so far have shown that she means.
        self._shown: list[Name] = []
        self.beats: list[Beat] = []
        self.notes: list[str] = []

    @property
    def tick(self) -> int:
        return self._now.tick

    @property
    def ends(self) -> int:
        return self._now.second + max(self._elapsed, _SHORTEST_TURN)

    def think(self, text: str) -> None:
        (id_,) = self._commit(None, [self._memory(f"You thought: {wording.escaped(text)}")])
        self._beat("monologue", f"{self._me} thinks: {wording.escaped(text)}", id_)

    def drop(self, *dropped: Dropped) -> None:
        """A player is told what came to nothing. A model is not, since her words may not have been checked."""
        self.notes += map(str, dropped)
        by_reason = {each.why: " … ".join(it.text for it in dropped if it.why == each.why) for each in dropped}
        if dropped and not self._by_model:
            self._commit(None, [self._memory(wording.escaped(str(Dropped(*each)))) for each in by_reason.items()])

    def note(self, text: str) -> None:
        """Something for her alone to read, with mentions."""
        self._commit(None, [self._memory(text)])

    def speak(self, outlook: Outlook, intent: Intent, said: Sequence[check_lines.Said]) -> None:
        words, stand = check_lines.text_of(said), self._stand(self._agent)
        if not words or self._is_for_others():
            return
        if stand is None:
            self.drop(Dropped("Not said, as you can no longer act", words))
            return
        to, lies = (
            [] if self._has_left else intent.to,
            {told.claim for each in said for told in each.told if told.is_lie},
        )
        lost = self._lost(outlook, said, intent, stand[0])
        self.utter(self._actor, Speech(wording.escaped(words), intent.volume, to, lost, lies))
        if intent.volume == "whisper" and not set(to) & set(outlook.here.listeners):
            self.drop(Dropped("Nobody heard your whisper. Say which of those who are listening it is for", words))

    def utter(self, speaker: Presence, speech: Speech) -> None:
        """Her words, or those of one who answers her. The speaker must be able to act."""
        (place, is_exposed), lost = cast(tuple[Name, bool], self._stand(speaker.agent)), speech.lost
        whom = f" to {' and '.join(map(naming.mention, speech.to))}" if speech.to else ""
        # Those who only watch a whisper read the label alone.
        verb, end = _VERBS[speech.volume], "." if speech.volume == "whisper" else ":"
        label, words = f"{naming.mention(speaker.face)} {verb}{whom}{end}", f"“{speech.words}”"
        # An event puts its lies last. One that came before a truth is in `says` too, or the order would give it away.
        says = list(lost)[: max((n + 1 for n, each in enumerate(lost) if each not in speech.lies), default=0)]
        id_ = self._happen(
            place,
            label if is_exposed else f"Someone out of sight {verb}{end}",
            actor=speaker.agent,
            type="dialogue" if is_exposed else "hidden voice",
            speech=words,
            says=self._spelt(says),
            lies=self._spelt(each for each in lost if each in speech.lies),
            lost_on=[{"agent": on.id, "claim": self._spelt([each])[0]} for each in lost for on in sorted(lost[each])],
            volume=speech.volume,
            to=[guises.wearer_of(self._session, each.id, self._now.tick) for each in speech.to],
            guards=speaker.open_guards,
        )
        if not is_exposed and speaker.agent == self._agent:
            self.note("The one out of sight was you.")
        self._beat("dialogue", f"{label} {words}", id_)
        self._elapsed += 1 + len(speech.words) // _CHARACTERS_A_SECOND

    def _lost(
        self, outlook: Outlook, said: Sequence[check_lines.Said], intent: Intent, place: Name
    ) -> dict[Claim, set[Name]]:
        session, tick, heard = self._session, self._now.tick, outlook.last_heard
        if not any(each.told for each in said):
            return {}
        reach = reach_from(session, session.terms.code(place), tick, shouted=intent.volume == "shout")
        return hearers.lost(
            session,
            tick,
            outlook,
            check_lines.lines_of(said),
            question=(heard.speech, heard.event),
            to=intent.to,
            shown=self._shown,
            reach=rules.decoded(session, reach),
        )

    def act(self, text: str, action: Attempt, ruling: Ruling) -> None:
        """`text` is the action as she wrote it."""
        if self._stand(self._agent) is None:
            self.drop(Dropped("Not done, as you can no longer act", text))
        elif not (english.is_wordy(action.text) and self._is_for_others()):
            outcome = constraints.settle(self._session, self._now.tick, self._actor, action, ruling)
            self.do(action, outcome, ruling.seconds)

    def do(self, action: Attempt, outcome: constraints.Outcome, seconds: int) -> None:
        """A deed that has been settled. She must be able to act."""
        stand = cast(tuple[Name, bool], self._stand(self._agent))
        try:
            self._do(action, outcome, *stand, seconds)
        except OmniaError as error:
            if error.code in FATAL:
                raise
            # The world refused the changes. Its words tell of canon, so they are not for her.
            failed = constraints.failure(constraints.NO_WAY, [f"constraint: {error.message}"])
            failed = failed._replace(is_covert=outcome.is_covert, noticed_by=outcome.noticed_by)
            self._do(action, failed, *stand, seconds)

    def _do(self, action: Attempt, outcome: constraints.Outcome, place: Name, is_exposed: bool, seconds: int) -> None:
        self.notes += outcome.notes
        deed = action.text.removeprefix(self._me).strip().rstrip(".")
        label = f"{self._me} {deed}." if outcome.success else f"{self._me} {english.as_failure(deed)}"
        goes_to = constraints.goes_to(self._agent, outcome.sets)
        is_seen = is_exposed or goes_to is not None
        changes = [*outcome.unearthed, *outcome.sets]
        facts, ids = [self._fact(claim) for claim in changes], []
        stealth: dict[str, Any] = {"covert": outcome.is_covert, "noticed_by": [each.id for each in outcome.noticed_by]}
        if is_seen:
            seen = (claim for claim in changes if constraints.is_seen_done(self._session, claim))
            fields = {
                **stealth,
                "shows": self._as_they_seem([*seen, *outcome.displays]),
                "participants": [each.id for each in outcome.handled],
                "guards": self._actor.open_guards if english.is_wordy(deed) else [],
            }
            ids.append(self._happen(place, label, facts, type="action", is_noisy=bool(facts), **fields))
        elif facts:
            ids.append(self._happen(place, "Something stirs, out of sight.", facts, type="action", **stealth))
        own = label * (not is_seen), outcome.reason, _ONLY_A_DAY * (seconds > DAY)
        memories = [self._memory(text) for text in own if text]
        memories += [
            self._memory(None, claim=each, via="evidence", attitude="knows")
            for each in self._as_they_seem(outcome.finds)
        ]
        if memories:
            ids += self._commit(None, memories)
        for document in outcome.reads:
            self.read(self._agent, document)
        self._beat("action", f"{label} {outcome.reason}".strip(), ids[0], outcome.success)
        self._elapsed += min(seconds, DAY)
        self._shown = action.named if is_seen and not outcome.is_covert else self._shown
        if outcome.through is not None and goes_to is not None:
            self._has_left = True
            arrival = f"{self._me} comes in by {naming.mention(outcome.through)}."
            self._happen(goes_to, arrival, type="arrival", covert=outcome.is_covert)

    def read(self, agent: Name, document: Name) -> None:
        reading = Perusal(holder=agent.id, document=document.id, tick=self._now.tick, second=self._second)
        transaction.as_step(self._session, reading)

    def _is_for_others(self) -> bool:
        """A guard opened to those whom she has left is not open to those whom she has come to."""
        is_stale = self._has_left and bool(self._actor.open_guards) and self._actor.is_guarded
        if is_stale:
            self.notes.append("not said: she wrote it for other listeners, before she left")
        return is_stale

    def _stand(self, agent: Name) -> tuple[Name, bool] | None:
        """Her space, and whether she is in plain sight there."""
        given = {"viewer": [(agent,)]}
        spaces, exposed = rules.solve(self._session, self._now.tick, "acts_in", "in_the_open", **given)
        return (cast(Name, spaces[0][0]), bool(exposed)) if spaces else None

    def _fact(self, claim: Claim) -> Fact:
        allow = [] if constraints.is_public(self._session, claim) else [self._agent.id]
        return Fact(id=self._id(), claim=self._spelt([claim])[0], allow=allow, second=self._second)

    def _as_they_seem(self, claims: Iterable[Claim]) -> list[Any]:
        worn = guises.worn(self._session, self._now.tick)
        return self._spelt(naming.swapped(claim, worn) for claim in claims)

    @property
    def _second(self) -> int:
        return self._now.second + self._elapsed

    def _id(self) -> str:
        self._written += 1
        return f"{self._ids}.{self._written}" if self._ids else clock.record_id(self._now.turn + 1, self._written)

    def _spelt(self, claims: Iterable[Claim]) -> list[Any]:
        return [self._session.catalog.spelt(claim) for claim in claims]

    def _memory(self, text: str | None, **fields: Any) -> Holding:
        fields = {"attitude": "remembers", **fields}
        # A claim that she finds is no secret of her guard's, whatever she had in mind.
        guards = self._actor.open_guards if text else []
        return Holding(id=self._id(), holder=self._agent.id, text=text, second=self._second, guards=guards, **fields)

    def _happen(
        self,
        place: Name,
        label: str,
        facts: Sequence[Fact] = (),
        *,
        actor: Name | None = None,
        is_noisy: bool = True,
        **fields: Any,
    ) -> str:
        event = Event(
            id=self._id(), at=place.id, actor=(actor or self._agent).id, label=label, second=self._second, **fields
        )
        self._commit(event, facts)
        faint_events.leave(self._session, self._now.tick, self._second, event, is_noisy=is_noisy)
        return event.id

    def _commit(self, event: Event | None, records: Sequence[Fact | Holding]) -> list[str]:
        return transaction.as_step(self._session, Commit(tick=self._now.tick, event=event, records=list(records)))

    def _beat(self, kind: Any, text: str, record: str, success: bool = True) -> None:
        (read,) = Reader(self._session, None, self._now.tick).render([wording.scan(text)])
        self.beats.append(Beat(kind=kind, text=read, record=record, success=success))
