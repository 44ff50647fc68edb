"""The properties that each sort of subject in a source may have."""

_DECLARED = ("label", "provenance", "write")
_ENTITY = (*_DECLARED, "stranger")
_ORDERED = ("tick", "after", "write")
_SOURCES = ("summarises", "quotes")
_RECORD = (*_ORDERED, "classification", "guard", "second", "provenance")
_STATEMENT = (*_RECORD, "claim", "text", "keyword")
_SCENE = ("when", "until")
_IN_A_COMMIT = (*_STATEMENT, "position", "event")
PROPERTIES = {
    "world": ("label", "premise", "rules", "timescale", "starts", "opens", "fades"),
    "agent": (*_ENTITY, "persona", "voice", "baseline", "susceptibility"),
    "group": _ENTITY,
    "guise": _ENTITY,
    "thing": (*_ENTITY, "document"),
    "place": (*_ENTITY, "parent", "level"),
    "rules": ("rules", "write"),
    "portal": (*_DECLARED, "from", "to", "sound", "sight", "one-way", "walkable"),
    "guard": ("holder", "keeps", "cover", "pretends", "provenance", "write"),
    "predicate": (*_DECLARED, "takes", "cardinality", "changes", "visibility", "blocks", "reads", "inverse", "verb"),
    "event": (
        *_RECORD,
        *_SCENE,
        "label",
        "type",
        "participant",
        "at",
        "actor",
        "shows",
        "says",
        "lies",
        "speech",
        "lost-on",
        "volume",
        "to",
        "sets",
        "does",
        "noticed-by",
        "unnoticed-by",
        "covert",
        "turn",
        "turn-of",
    ),
    "fact": (*_IN_A_COMMIT, "visibility", "allow"),
    "holding": (*_IN_A_COMMIT, "witnessed", "holder", "via", "attitude", "confidence", "accessibility", *_SOURCES),
    "feeling": (*_ORDERED, "position", "event", "holder", "about", "toward", "moment", "feels", "provenance"),
    "telling": (*_STATEMENT, *_SCENE, "from", "to", "intent", "source", "concluded", "attitude", "confidence"),
    "advance": ("tick", "write"),
    "transition": (*_ORDERED, *_SCENE, "record", "to", "by", "holder", "until-seen", "provenance"),
    "scene": ("id", *_SCENE, "since", "after", "requests", "played", "provenance", "write"),
    "ending": (*_DECLARED, "id", "when", "text", "outcome", "reached"),
    "expectation": (
        "holder",
        "never",
        "ever",
        "always",
        "never-reads",
        "attitude",
        "since",
        "until",
        "reaches",
        "needs",
        "provenance",
    ),
}
