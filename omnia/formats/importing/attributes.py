"""A scenario's attributes, as predicates and as Facts with their access lists."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from omnia.formats.importing.cast import Cast
from omnia.formats.importing.names import text_of
from omnia.formats.importing.scenario_models import Attribute
from omnia.formats.importing.turtle_writer import Pair, Sheet, quoted, refs
from omnia.knowledge.core.wording import Passage
from omnia.values import Name

PORTAL_STATE = "portal-state"


def _words(name: str) -> str:
    return " ".join(re.sub(r"[-_{}]", " ", name).split())


class Attributes:
    def __init__(self, casts: Iterable[Cast], sheet: Sheet) -> None:
        self._sheet = sheet
        self._waiting: list[tuple[str, list[Pair]]] = []
        self._uses: defaultdict[str, list[tuple[object, Attribute]]] = defaultdict(list)
        for cast in casts:
            self._note("world", cast.scenario.world.attributes)
            for _, id_, each in cast.members():
                self._note(id_, [attribute for attribute in each.attributes if not attribute.is_name])
            for location in cast.scenario.locations:
                for each_way in location.connections:
                    self._note(object(), portal_state(each_way.portal_state_descriptor))
        self._ids = {name: sheet.new_id(name, "attribute") for name in self._uses}
        # One private use keeps the default private, so that a Fact written later is not seen by mistake.
        self._public = {name for name, uses in self._uses.items() if all(it.visibility == "public" for _, it in uses)}

    def _note(self, subject: object, attributes: Iterable[Attribute]) -> None:
        for attribute in attributes:
            if attribute.value:
                self._uses[attribute.name].append((subject, attribute))

    def write_predicates(self) -> None:
        self._sheet.heading("What can be said")
        for name, uses in self._uses.items():
            is_single = len({subject for subject, _ in uses}) == len(uses)
            pairs = [
                ("o:takes", "o:Value"),
                ("o:cardinality", "o:One" * is_single),
                ("o:changes", "true"),
                ("o:visibility", "o:Public" * (name in self._public)),
                ("o:reads", quoted(f"{{s}}'s {_words(name)}: {{o}}")),
            ]
            self._sheet.add(self._ids[name], "Predicate", pairs)

    def of(self, cast: Cast, subject: str, attributes: Sequence[Attribute], place: str) -> list[Pair]:
        """Those that have a short form. The others wait for `write_facts`."""
        short = []
        for n, attribute in enumerate(attributes):
            at, is_public = f"{place}[{n}]", attribute.visibility == "public"
            if not attribute.value:
                self._sheet.leave_out(cast.file, at, "empty")
            elif attribute.is_name and subject != "world":
                if not is_public:
                    self._wait(subject, "o:is-called", attribute, [("o:allow", refs(*cast.allowed(attribute, at)))])
            else:
                predicate, passage = refs(self._ids[attribute.name]), cast.passage(attribute.value, at, near=[subject])
                # A value is never scanned for mentions, so one that needs them is read through a text.
                lead: Passage = [Name(subject), "'s "] if subject != "world" else []
                text = text_of([*lead, _words(attribute.name), ": ", *passage]) if len(passage) > 1 else ""
                if attribute.name in self._public and not text:
                    short.append((predicate, quoted(attribute.value)))
                else:
                    allowed = refs(*cast.allowed(attribute, at))
                    self._wait(subject, predicate, attribute, [("o:allow", allowed), ("o:text", text)])
        return short

    def _wait(self, subject: str, predicate: str, attribute: Attribute, more: list[Pair]) -> None:
        claim = f"( {refs(subject)} {predicate} {quoted(attribute.value)} )"
        pairs = [("o:claim", claim), ("o:visibility", f"o:{attribute.visibility.capitalize()}"), *more]
        if attribute.visibility != "public" and not dict(more)["o:allow"]:
            pairs.append(("o:classification", quoted("narrator")))
        self._waiting.append((self._sheet.new_id(f"{subject}-{attribute.name}", "fact"), pairs))

    def write_facts(self) -> None:
        for id_, pairs in self._waiting:
            self._sheet.add(id_, "Fact", pairs)
        self._waiting.clear()


def portal_state(descriptor: str) -> list[Attribute]:
    return [Attribute(name=PORTAL_STATE, value=descriptor, visibility="public")] if descriptor else []
