"""`tell` and `ask`: speech that is made of claims, and needs no model to write it or to read it."""

from collections.abc import Callable, Collection, Mapping, Sequence

from omnia.knowledge.claims import Claim
from omnia.knowledge.core import guises, wording
from omnia.knowledge.core.reach import reach_from
from omnia.knowledge.core.wording import Passage
from omnia.story import rules
from omnia.story.moves.offers import Offer, Offers, sayable
from omnia.story.prose import naming
from omnia.story.turn import hearers, next_actor
from omnia.story.turn.enactment import Enactment, Speech
from omnia.values import Name, name_of

# A speech of more would be cut short in prose too.
_MOST_IN_AN_ANSWER = 40


def tell(hers: Offers, enactment: Enactment, whom: Name, claim: Claim) -> None:
    speech = _speech(hers, whom, [wording.sentence(hers.session, claim)], {claim: False})
    enactment.utter(hers.presence(Offer("tell")), speech)


def ask(hers: Offers, enactment: Enactment, whom: Name, about: Name) -> None:
    """He is silent alike if he holds nothing, guards it, cannot tell what she means or cannot hear."""
    names, lost = _naming(hers, [about])
    words = wording.written(["What do you know of ", "me" if about == hers.here.face else names.get(about, about), "?"])
    enactment.utter(hers.presence(Offer("ask")), Speech(words, "normal", [whom], {}))
    his = informant(hers, whom)
    told = answers(his, [about]).get(about, {}) if his and his.agent not in lost.get(about, ()) else {}
    if his is None or not told:
        enactment.note(f"{naming.mention(whom)} tells you nothing of that.")
        return
    speaker = his.presence(Offer("tell"))
    speech = _speech(his, hers.here.face, [wording.sentence(his.session, claim) for claim in told], told)
    # A guard that has opened to her has not opened to whoever else may hear.
    enactment.utter(speaker, speech._replace(volume="whisper") if speaker.open_guards else speech)


def informant(hers: Offers, whom: Name) -> Offers | None:
    """The one whom she takes for that figure, if he can hear her and answer."""
    session = hers.session
    agent = name_of(guises.wearer_of(session, whom.id, hers.tick))
    if not rules.solve(session, hers.tick, "can_answer", asker=[(hers.agent,)], viewer=[(agent,)])[0]:
        return None
    return Offers(session, agent, guarded=True, before=[hers.here.face])


def answers(
    his: Offers, topics: Collection[Name], is_wanted: Callable[[Claim], object] = bool
) -> dict[Name, dict[Claim, bool]]:
    """What he would say of each, and whether as a lie."""
    aliases = his.reader.aliases
    about = [(each, claim) for claim in his.held for each in hearers.entities_of(claim)]
    about += [(aliases[each], claim) for each, claim in about if each in aliases]
    about = [pair for pair in (*about, *his.covers) if pair[0] in topics and is_wanted(pair[1])]
    is_lie = dict(sayable(his.reader, list(dict.fromkeys(claim for _, claim in about))))
    found: dict[Name, dict[Claim, bool]] = {}
    # In the order of his words, so that a cover story does not stand apart.
    sentences = his.reader.render([wording.sentence(his.session, claim) for _, claim in about])
    for _, (topic, claim) in sorted(zip(sentences, about, strict=True), key=lambda each: each[0].casefold()):
        if claim in is_lie and len(found.setdefault(topic, {})) < _MOST_IN_AN_ANSWER:
            found[topic][claim] = is_lie[claim]
    return found


def _speech(hers: Offers, whom: Name, sentences: Sequence[Passage], told: Mapping[Claim, bool]) -> Speech:
    names, lost = _naming(hers, {each for claim in told for each in hearers.entities_of(claim)})
    named = ([names.get(part, part) if isinstance(part, Name) else part for part in each] for each in sentences)
    words = " ".join(text[:1].upper() + text[1:] for text in map(wording.written, named))
    lost_on = {claim: {on for each in hearers.entities_of(claim) for on in lost.get(each, ())} for claim in told}
    return Speech(words, "normal", [whom], lost_on, [claim for claim, is_lie in told.items() if is_lie])


def _naming(hers: Offers, entities: Collection[Name]) -> tuple[dict[Name, str], dict[Name, set[Name]]]:
    """She points at what is here. The rest gets her own name for it, with the hearers to whom that means nothing."""
    session, here = hers.session, hers.here
    names = hers.reader.own_names(set(entities) - {here.face, *here.near})
    if not names:
        return {}, {}
    space = next_actor.on_stage(session, hers.tick)[hers.agent]
    reach = rules.decoded(session, reach_from(session, session.terms.code(space), hers.tick, shouted=False))
    return names, hearers.lost_by_name(session, hers.tick, hers.agent, names, reach)
