"""The first half of a turn: the models propose, outside any write."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from omnia.knowledge.core.session import Session
from omnia.story.call_log import Journal
from omnia.story.prose import stretches
from omnia.story.results import Line
from omnia.story.roles import architect, decoder
from omnia.story.roles.architect import Attempt, Ruling
from omnia.story.roles.reflection import Reflection
from omnia.story.turn import by_marks, check_lines, intents
from omnia.story.turn.check_lines import Said
from omnia.story.turn.intents import Dropped, Intent
from omnia.story.turn.opening import Opening
from omnia.story.view.outlook import Outlook
from omnia.text import english, sentences

MOST_ACTIONS = 3
# The ruling on a gesture.
_DONE = Ruling(success=True, sets=[], shows=[], reads=[], seconds=2)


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
    session: Session,
    journal: Journal,
    outlook: Outlook,
    prose: str,
    *,
    by_model: bool,
    cuts: bool,
    opening: Opening | None = None,
) -> Proposal:
    proposal = Proposal(by_model)
    _Dialogue(session, journal, outlook, proposal, cuts).take(prose, opening if opening and opening.said else None)
    earlier: list[Attempt] = []
    for n, intent in enumerate(proposal.intents):
        if n in proposal.unsayable:
            proposal.notes.append("not done: the action tells what she cannot say")
        elif intent.kind == "action" and len(earlier) == MOST_ACTIONS:
            proposal.dropped.append(Dropped(f"Not done, as a turn has {MOST_ACTIONS} actions at most", intent.text))
        elif intent.kind == "action":
            action = Attempt(*outlook.with_mentions(intent.text))
            is_idle = (
                journal.decodes_by_marks
                and by_marks.is_a_gesture(intent.text)
                and {*action.named} <= {*outlook.figures}
            )
            proposal.deeds[n] = (
                action,
                _DONE if is_idle else architect.rule_on(session, journal, outlook, action, earlier),
            )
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

    def take(self, prose: str, opening: Opening | None) -> None:
        proposal, outlook = self._proposal, self._outlook
        found, proposal.dropped = intents.of(self._journal, outlook, prose)
        to = list(dict.fromkeys(each for intent in found for each in intent.to)) or outlook.here.present
        self._voice = check_lines.Voice(
            self._session, self._journal, outlook, outlook.last_heard.text, to, cuts=self._cuts
        )
        if opening is None:
            self._add(found)
        else:
            self._add(opening.leading(found), opening.said)
            opening.give(proposal.speeches[0][len(opening.said) :])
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
        return [each for each in sentences.of(text) if each not in stand][
            : max(check_lines.MOST_SENTENCES - len(lines), 0)
        ]

    def _add(self, found: list[Intent], heard: Sequence[Said] = ()) -> list[Said]:
        """Her first sentences may have been `heard`, and are not checked again."""
        proposal, me = self._proposal, self._outlook.names[self._outlook.here.face]
        numbered = list(enumerate(found, len(proposal.intents)))
        proposal.intents += found
        split = self._new if proposal.speeches else sentences.of
        spoken = [(n, each) for n, intent in numbered if intent.kind == "dialogue" for each in split(intent.text)]
        if unsaid := [each for _, each in spoken[check_lines.MOST_SENTENCES :]]:
            why = f"Not said, as a turn has {check_lines.MOST_SENTENCES} sentences at most"
            proposal.dropped.append(Dropped(why, sentences.joined(unsaid)))
            del spoken[check_lines.MOST_SENTENCES :]
        wordy = {
            n: f"{me} {intent.text}."
            for n, intent in numbered
            if self._cuts and intent.kind == "action" and english.is_wordy(intent.text)
        }
        checked = [*heard, *self._voice.check([*(sentence for _, sentence in spoken), *wordy.values()], len(heard))]
        said, acted = checked[: len(spoken)], checked[len(spoken) :]
        proposal.unsayable |= {n: each.line for n, each in zip(wordy, acted, strict=True) if not each.line.kept}
        for (n, _), each in zip(spoken, said, strict=True):
            proposal.speeches.setdefault(n, []).append(each)
        return said


def _no_louder(intent: Intent, than: Intent) -> Intent:
    if intent.kind != "dialogue" or than.volume != "whisper":
        return intent
    return intent._replace(volume="whisper", to=[each for each in than.to if each in (intent.to or than.to)])
