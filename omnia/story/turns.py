"""One turn: the models propose, outside any write, and then code writes all of it as one version."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from omnia.knowledge.session import Session
from omnia.story import architect, clock, decoder, intents, offstage, script, stretches, voicing
from omnia.story.architect import Attempt, Ruling
from omnia.story.enacting import Enactment
from omnia.story.intents import Dropped, Intent
from omnia.story.journal import Journal
from omnia.story.outlook import Outlook
from omnia.story.reflecting import Reflection
from omnia.story.replies import Beat, Line
from omnia.story.voicing import Said
from omnia.text import english, sentences
from omnia.values import Name

TEMPLATE = """\
You are a character in a story. Go only by what stands below, and make up no facts. Write your next moment in one to \
four short sentences, in the first person. Put what you say aloud in "double quotes", what you try to do in \
*asterisks*, and what you only think in (parentheses). Write nothing for anyone else, and do not say how an action \
turns out.
---
$view

What do you say or do?"""
# One template of the user's serves her turns and her answers, so both fill the same fields.
FIELDS = {"conversation": "", "note": ""}
MOST_ACTIONS = 3


@dataclass
class Proposal:
    by_model: bool
    intents: list[Intent] = field(default_factory=list)
    # By an intent's position.
    speeches: dict[int, list[Said]] = field(default_factory=dict)
    deeds: dict[int, tuple[Attempt, Ruling]] = field(default_factory=dict)
    # The actions that are not done, since their words were cut.
    unsayable: dict[int, Line] = field(default_factory=dict)
    reflection: Reflection | None = None
    dropped: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[Line]:
        return [*(each.line for said in self.speeches.values() for each in said), *self.unsayable.values()]


def propose(
    session: Session, journal: Journal, outlook: Outlook, prose: str, *, by_model: bool, cuts: bool
) -> Proposal:
    proposal = Proposal(by_model)
    _Dialogue(session, journal, outlook, proposal, cuts).take(prose)
    earlier: list[Attempt] = []
    for n, intent in enumerate(proposal.intents):
        if n in proposal.unsayable:
            proposal.notes.append("not done: the action tells what she cannot say")
        elif intent.kind == "action" and len(earlier) == MOST_ACTIONS:
            proposal.dropped.append(Dropped(f"Not done, as a turn has {MOST_ACTIONS} actions at most", intent.text))
        elif intent.kind == "action":
            action = Attempt(*outlook.with_mentions(intent.text))
            proposal.deeds[n] = action, architect.rule_on(session, journal, outlook, action, earlier)
            earlier.append(action)
    # It comes last, so that under a limit on calls it is the first to go without.
    proposal.reflection = Reflection(session, journal, outlook)
    proposal.notes += journal.notes
    return proposal


class _Dialogue:
    """Adds her prose to a proposal with its lines checked, and has her speak again for what is cut."""

    def __init__(self, session: Session, journal: Journal, outlook: Outlook, proposal: Proposal, cuts: bool) -> None:
        self._session, self._journal, self._outlook = session, journal, outlook
        self._proposal, self._cuts = proposal, cuts

    def take(self, prose: str) -> None:
        proposal, outlook = self._proposal, self._outlook
        found, proposal.dropped = intents.of(self._journal, outlook, prose)
        to = list(dict.fromkeys(each for intent in found for each in intent.to)) or outlook.scene.present
        self._voice = voicing.Voice(self._session, self._journal, outlook, outlook.last_heard.text, to, cuts=self._cuts)
        self._add(found)
        if cut := [n for n, said in proposal.speeches.items() if not all(each.line.kept for each in said)]:
            # What she says instead may be the same thing in other words, so it goes no further than the quietest.
            n = max(cut, key=lambda each: (proposal.intents[each].volume == "whisper", each))
            said = list(proposal.speeches[n])
            self._voice.mend("It is your turn to speak.", said, lambda reply: self._again(n, reply))

    def _again(self, cut: int, reply: str) -> list[Said]:
        proposal, was = self._proposal, self._proposal.intents[cut]
        read = stretches.read(reply, self._outlook.speakers, is_answer=True)
        if {each.kind for each in read} - {"thought"} in ({"bare"}, {"line"}):
            said = self._voice.check(self._new(intents.spoken(self._outlook, reply, was.to)))
            proposal.speeches[cut] += said
            return said
        found, _ = intents.of(self._journal, self._outlook, reply)
        fresh = [each for each in found if each.kind == "dialogue" or each not in proposal.intents]
        return self._add([_no_louder(each, was) for each in fresh][: decoder.MOST_PARTS - len(proposal.intents)])

    def _new(self, text: str) -> list[str]:
        """Its sentences, less those that she has said already and those past the limit."""
        lines = [each.line for said in self._proposal.speeches.values() for each in said]
        stand = {line.text for line in lines if line.kept}
        return [each for each in sentences.of(text) if each not in stand][: max(voicing.MOST_SENTENCES - len(lines), 0)]

    def _add(self, found: list[Intent]) -> list[Said]:
        proposal, me = self._proposal, self._outlook.names[self._outlook.scene.face]
        numbered = list(enumerate(found, len(proposal.intents)))
        proposal.intents += found
        split = self._new if proposal.speeches else sentences.of
        spoken = [(n, each) for n, intent in numbered if intent.kind == "dialogue" for each in split(intent.text)]
        if unsaid := [each for _, each in spoken[voicing.MOST_SENTENCES :]]:
            why = f"Not said, as a turn has {voicing.MOST_SENTENCES} sentences at most"
            proposal.dropped.append(Dropped(why, sentences.joined(unsaid)))
            del spoken[voicing.MOST_SENTENCES :]
        wordy = {
            n: f"{me} {intent.text}."
            for n, intent in numbered
            if self._cuts and intent.kind == "action" and english.is_wordy(intent.text)
        }
        checked = self._voice.check([*(sentence for _, sentence in spoken), *wordy.values()])
        said, acted = checked[: len(spoken)], checked[len(spoken) :]
        proposal.unsayable |= {n: each.line for n, each in zip(wordy, acted, strict=True) if not each.line.kept}
        for (n, _), each in zip(spoken, said, strict=True):
            proposal.speeches.setdefault(n, []).append(each)
        return said


def _no_louder(intent: Intent, than: Intent) -> Intent:
    if intent.kind != "dialogue" or than.volume != "whisper":
        return intent
    return intent._replace(volume="whisper", to=[each for each in than.to if each in (intent.to or than.to)])


def enact(
    session: Session, outlook: Outlook, proposal: Proposal, cues: Sequence[script.Cue], player: Name | None
) -> tuple[clock.Now, list[Beat], list[str]]:
    """Needs a write. It gives the time after the turn, what happened, and what did not."""
    now, last = clock.now(session), clock.last_mark(session)
    if proposal.reflection is not None:
        proposal.notes += proposal.reflection.write(now.tick)
    enactment = Enactment(session, outlook, now, by_model=proposal.by_model)
    for n, intent in enumerate(proposal.intents):
        if intent.kind == "monologue":
            enactment.think(intent.text)
        elif n in proposal.speeches:
            enactment.speak(intent, proposal.speeches[n])
        elif n in proposal.deeds:
            enactment.act(intent, *proposal.deeds[n])
    enactment.drop(*proposal.dropped)
    after = clock.Now(now.turn + 1, clock.tick_at(session, enactment.ends), enactment.ends)
    scripted, skipped = script.run(session, cues, last.tick if last else now.tick, after.tick)
    offstage.live(session, after, outlook.agent, player)
    clock.mark(session, after.turn, outlook.agent, after.second)
    return after, [*enactment.beats, *scripted], [*proposal.notes, *enactment.notes, *skipped]
