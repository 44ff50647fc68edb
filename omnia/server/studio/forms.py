"""What each form shows. A field is the property of the same name."""

from typing import Literal

from omnia.knowledge.core.catalog import ENTITY, RECORD
from omnia.knowledge.requests.replies import Reply

Type = Literal["text", "long", "number", "flag", "word", "name", "claim", "conditions", "rule"]


class Field(Reply):
    name: str
    title: str
    type: Type
    hint: str
    # A word's choices, or the kinds that a name may be of. "everyone" is o:world.
    among: tuple[str, ...]
    many: bool
    is_required: bool = False


class Form(Reply):
    title: str
    one: str
    fields: list[Field]


def _one(name: str, title: str, type_: Type = "text", hint: str = "", among: tuple[str, ...] = ()) -> Field:
    return Field(name=name, title=title, type=type_, hint=hint, among=among, many=False)


def _many(name: str, title: str, type_: Type = "text", hint: str = "", among: tuple[str, ...] = ()) -> Field:
    return Field(name=name, title=title, type=type_, hint=hint, among=among, many=True)


def _needed(field: Field) -> Field:
    return field.model_copy(update={"is_required": True})


def _form(title: str, one: str, *fields: Field) -> Form:
    return Form(title=title, one=one, fields=list(fields))


_AGENT, _PLACE = ("agent",), ("place",)
_MENTIONS = "Write {:id} for a name, so that strangers do not read it."
_NAME = _one("label", "Name")
_STRANGER = _one("stranger", "To strangers", hint="What is read by those who hold no name.")
_STARTS_IN = _one("located-in", "Starts in", "name", among=("place", "thing", "agent"))
_TICK = _one("tick", "Tick", "number")
_AFTER = _many("after", "After", "name", "Steps of the same tick that go first.", (*RECORD, "transition"))
_GUARDS = _many("guard", "Under the guards", "name", "Out of its holder's prompt while one is shut.", ("guard",))
_CLAIM = _one("claim", "Claim", "claim")
_TEXT = _one("text", "Text", "long", _MENTIONS)
_HOLDER = _one("holder", "Holder", "name", among=_AGENT)
_FACULTIES = ("Sight", "Sound", "Action", "Passage")
_VISIBILITIES = ("Private", "Own", "Public")
_ATTITUDE = _one("attitude", "Attitude", "word", among=("Knows", "Remembers", "Believes", "Suspects", "Doubts"))
_CONFIDENCE = _one("confidence", "Confidence", "number", "From 0 to 1.")
_SCENE = (
    _one(
        "when", "Only when", "conditions", "With a condition it is a scene, which waits from its tick until all hold."
    ),
    _one("until", "No later than tick", "number", "For a scene. By default it waits for ever."),
)
_VARIABLES = "A word in ‹marks› stands for whoever fits, and is the same one throughout."
_CLASSES = ("Agent", "Thing", "Place", "Portal")

# The kind of a rule, by its head.
RULE_KINDS = dict.fromkeys(("o:concludes", "o:doubts", "o:trusts"), "thought") | {"released": "release", "goal": "goal"}
RULE_FORMS = {
    "thought": _form(
        "Rules of mind",
        "rule of mind",
        _one("rule", "Rule", "rule", f"Each condition reads the thinker's own mind. {_VARIABLES}"),
    ),
    "release": _form(
        "Releases", "release", _one("rule", "Rule", "rule", f"It must hold of everyone who listens. {_VARIABLES}")
    ),
    "goal": _form(
        "Goals", "goal", _one("rule", "Rule", "rule", f"The character, or her player, reads it. {_MENTIONS}")
    ),
    "rule": _form("Other rules", "rule", _one("rule", "Rule", "rule", "One rule, in Datalog.")),
}
FORMS = {
    "world": _form(
        "World",
        "world",
        _NAME,
        _one("premise", "Premise", "long", "What every player is told as the game begins, so keep secrets out of it."),
        _one("timescale", "One tick is", hint='Such as "day" or "10 minutes".'),
        _one("starts", "Starts", hint='The date and time of tick 0, such as "1871-11-02 21:30".'),
        _one("opens", "Play opens at tick", "number", "By default, the last."),
    ),
    "agent": _form(
        "Characters",
        "character",
        _NAME,
        _STRANGER,
        _one("persona", "Persona", "long", 'Said to the character: "You are…". No other prompt carries it.'),
        _one("voice", "Voice", "long", "A manner of speaking."),
        _STARTS_IN,
        _one("is-called", "Goes by", hint="The name that those who learn it will read."),
        _many("member-of", "Member of", "name", among=("group",)),
        _one("appears-as", "Disguised as", "name", "The guise that is worn at the start.", ("guise",)),
        _one("is-asleep", "Asleep at the start", "flag"),
    ),
    "group": _form("Groups", "group", _NAME, _STRANGER),
    "guise": _form("Guises", "guise", _NAME, _STRANGER),
    "place": _form(
        "Places",
        "place",
        _NAME,
        _STRANGER,
        _one("parent", "Within", "name", among=_PLACE),
        _one("level", "Level", "word", "A room is a location, the default.", ("World", "Region", "Location", "Poi")),
    ),
    "portal": _form(
        "Portals",
        "portal",
        _needed(_one("from", "From", "name", among=_PLACE)),
        _needed(_one("to", "To", "name", among=_PLACE)),
        _needed(_one("sound", "Sound", "number", "How much it passes when open, from 0 to 10.")),
        _needed(_one("sight", "Sight", "number", "How much it passes when open, from 0 to 10.")),
        _one("is-open", "Open at the start", "flag", "It is open by default."),
        _one("one-way", "One way", "flag"),
        _one("walkable", "Can be walked through", "flag", "By default, if it passes any sight."),
        _NAME,
    ),
    "thing": _form(
        "Things",
        "thing",
        _NAME,
        _STRANGER,
        _STARTS_IN,
        _one("is-open", "Open at the start", "flag", "What is in a closed thing is out of sight."),
        _one("document", "Is a document", "flag", "A telling to it writes, and one from it reads."),
    ),
    "predicate": _form(
        "Predicates",
        "predicate",
        _one("label", "Words", hint='Between subject and object, such as "was poisoned by".'),
        _one("reads", "Or its whole sentence", hint="With {s} for the subject and {o} for the object."),
        _needed(_one("takes", "Takes", "word", among=("Entity", "Value", "Nothing"))),
        _one("cardinality", "Objects at once", "word", "Many by default.", ("Many", "One")),
        _one("visibility", "Its Facts are", "word", "Private by default.", _VISIBILITIES),
        _one("changes", "Can change", "flag", "If so, later news outranks what was seen."),
        _many("blocks", "Blocks", "word", "What its subject lacks while it is true.", _FACULTIES),
        _one("verb", "As a move", hint='Such as "accuse {o}". A player may then make it true of herself.'),
        _one("domain", "Its subject is", "word", among=_CLASSES),
        _one("range", "Its object is", "word", among=_CLASSES),
    ),
    "fact": _form(
        "Facts",
        "Fact",
        _CLAIM,
        _many("allow", "Access list", "name", "Who is granted it.", ("everyone", "agent", "group")),
        _TEXT,
        _one("visibility", "Visibility", "word", "By default its predicate's.", _VISIBILITIES),
        _TICK,
        _one("event", "Or in the event", "name", among=("event",)),
        _one("classification", "Classification", hint='A tag, such as "spoiler", by which a read can leave it out.'),
        _many("keyword", "Keywords", hint="They bring it into a prompt first."),
        _GUARDS,
    ),
    "event": _form(
        "Events",
        "event",
        _one("label", "What is seen", "long", _MENTIONS),
        _TICK,
        *_SCENE,
        _one("at", "Place", "name", "With one, those in reach perceive it.", _PLACE),
        _one("actor", "Actor", "name", among=_AGENT),
        _one("volume", "Volume", "word", among=("Whisper", "Normal", "Shout")),
        _one("speech", "What is said", "long"),
        _many("to", "Said to", "name", among=_AGENT),
        _many("says", "Says", "claim", "Believed by those who hear it clearly."),
        _many("lies", "Lies", "claim", "The same, but the speaker knows better."),
        _many("does", "Does", "claim", "Made true, and known to those who see it clearly."),
        _many("sets", "Sets", "claim", "Made true, and not shown."),
        _many("shows", "Shows", "claim", "Known to those who see it clearly, true or not."),
        _many("participant", "Participants", "name", "Taking part grants nothing.", ENTITY),
        _GUARDS,
        _AFTER,
    ),
    "holding": _form(
        "Holdings",
        "holding",
        _needed(_HOLDER),
        _TICK,
        _CLAIM,
        _TEXT,
        _ATTITUDE,
        _CONFIDENCE,
        _one("via", "Came by it", "word", among=("Authored", "Inferred", "Evidence", "Witnessed")),
        _one("witnessed", "Witnessed at", "name", among=("event",)),
        _one("accessibility", "Accessibility", "word", among=("Available", "Suppressed")),
        _GUARDS,
    ),
    "telling": _form(
        "Tellings",
        "telling",
        _needed(_one("from", "From", "name", "A character, or a document.", (*_AGENT, "thing"))),
        _needed(_one("to", "To", "name", among=(*_AGENT, "thing"))),
        _TICK,
        *_SCENE,
        _one("intent", "Intent", "word", among=("Honest", "Deceptive")),
        _one("source", "Source", "name", "The record by which an honest teller knows.", RECORD),
        _ATTITUDE,
        _one("claim", "Claim", "claim", "For a lie or a distortion."),
        _TEXT,
        _GUARDS,
        _AFTER,
    ),
    "transition": _form(
        "Transitions",
        "transition",
        _needed(_one("record", "Record", "name", among=RECORD)),
        _needed(
            _one("to", "Becomes", "word", among=("Forgotten", "Suppressed", "Recalled", "Retracted", "Superseded"))
        ),
        _TICK,
        *_SCENE,
        _HOLDER,
        _one("by", "Superseded by", "name", among=RECORD),
        _AFTER,
    ),
    "guard": _form(
        "Guards",
        "guard",
        _needed(_HOLDER),
        _many("keeps", "Keeps back", "claim", "Out of the prompt until the guard is released."),
        _one("cover", "Cover story", "long", _MENTIONS),
        _many("pretends", "Pretends", "claim", "May be said without being held."),
    ),
    "ending": _form(
        "Endings",
        "ending",
        _NAME,
        _one("outcome", "Outcome", "word", among=("Won", "Lost")),
        _needed(_one("when", "Reached when", "conditions", "Where several are reached at once, the least id wins.")),
        _TEXT,
    ),
    "expectation": _form(
        "Expectations",
        "expectation",
        _needed(_HOLDER),
        _many("never", "Never holds", "claim"),
        _many("ever", "Holds at some tick", "claim"),
        _many("always", "Always holds", "claim"),
        _one("attitude", "In this way", "word", among=("Knows", "Believes", "Suspects", "Doubts", "Concludes")),
        _many("never-reads", "Never reads"),
        _one("since", "From tick", "number"),
        _one("until", "Until tick", "number"),
        _one("reaches", "Can reach", "name", "Solve, under See, tries this.", ("ending",)),
        _many("needs", "But only with", "name", among=("thing",)),
    ),
    **RULE_FORMS,
}
