"""Turns that are played as `Game.move` plays them, and taken back."""

from collections.abc import Collection, Sequence

from omnia.errors import OmniaError
from omnia.graph.savepoints import Savepoints
from omnia.knowledge.core.session import Session
from omnia.knowledge.reasoning import answers
from omnia.knowledge.reasoning.answers import Answers
from omnia.knowledge.scenes import plot
from omnia.story import saves
from omnia.story.failures import FATAL
from omnia.story.moves import doing
from omnia.story.moves.offers import Offer, Offers
from omnia.story.turn import next_actor
from omnia.values import Name

Path = tuple[Offer, ...]


class Rehearsal:
    """Needs a write, to a world that will be thrown away."""

    def __init__(self, session: Session, player: Name, without: Collection[Name]) -> None:
        self.session, self.player, self.without = session, player, without
        self.cues = saves.cues_of(session)
        self.path: Path = ()
        self.turns = 0
        self._savepoints = Savepoints(session.store)
        reached = plot.reached(session)
        self._endings = [reached and reached[0].id]
        self._offers: Offers | None = None
        # What the rules of mind had been found to give before each turn, so that a rollback need not void it.
        self._answers: list[Answers] = []

    @property
    def ending(self) -> str | None:
        return self._endings[-1]

    @property
    def offers(self) -> Offers:
        self._offers = self._offers or Offers(self.session, self.player, guarded=False)
        return self._offers

    @property
    def space(self) -> Name | None:
        """Where she is. None if she can make no move."""
        return None if self.ending else next_actor.on_stage(self.session).get(self.player)

    def may_try(self, offer: Offer) -> bool:
        return offer.entities.isdisjoint(self.without)

    def is_offered(self, offer: Offer) -> bool:
        hers = self.offers
        if self.space is None or not self.may_try(offer):
            return False
        if offer.claim is None and offer.about is None:
            return offer in hers.deeds
        return offer.whom in hers.here.listeners and (
            offer.claim in hers.claims if offer.claim else offer.about in hers.topics
        )

    def play(self, offer: Offer) -> bool:
        """It gives whether it succeeded. If not, it is for the caller to go back."""
        hers, self._offers = self.offers, None
        self._savepoints.push()
        answers.of(self.session).resume(self.session)
        self._answers.append(answers.of(self.session).copy())
        self.path, self.turns = (*self.path, offer), self.turns + 1
        self._endings.append(None)
        try:
            played = doing.play(hers, offer, self.cues, [self.player], self.without)
        except OmniaError as error:
            if error.code in FATAL:
                raise
            return False
        self._endings[-1] = played.ending
        return all(beat.success for beat in played.beats)

    def go_to(self, path: Sequence[Offer]) -> None:
        """By a path that has been played before."""
        shared = next((n for n, (a, b) in enumerate(zip(self.path, path, strict=False)) if a != b), len(path))
        if shared < len(self.path):
            self._savepoints.back_to(shared)
            self.session.terms.end_transaction(rolled_back_write=True)
            self.path, self._offers = self.path[: len(self._savepoints)], None
            self.session.kept[Answers] = self._answers[len(self.path)]
            answers.of(self.session).pause(self.session)
            del self._endings[len(self.path) + 1 :], self._answers[len(self.path) :]
        for offer in path[len(self.path) :]:
            self.play(offer)
