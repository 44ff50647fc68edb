"""Names from `ontology/omnia.ttl`, and how ids and IRIs map to one another."""

import functools
import re
from urllib.parse import quote, unquote

from omnia import bundled, cache
from omnia.errors import brief
from omnia.values import NAMESPACE, PREFIXES, Name, name_of, nfc

DEFAULT_NAMESPACE = "urn:omnia-world:"
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^\s<>\"{}|\\^`]*\Z")
_NOT_IN_AN_IRI = re.compile(r"[\s<>\"{}|\\^`%]")


class _Vocabulary:
    """`O.seen_by` is o:seen-by, and `O.from_` is o:from."""

    def __getattr__(self, attribute: str) -> Name:
        name = Name(NAMESPACE + attribute.strip("_").replace("_", "-"))
        setattr(self, attribute, name)
        return name


O = _Vocabulary()  # noqa: E741 - as in Turtle and the rules
TYPE, FIRST, REST, NIL = (Name(PREFIXES["rdf"] + local) for local in ("type", "first", "rest", "nil"))
LABEL, SUBCLASS_OF = (Name(PREFIXES["rdfs"] + local) for local in ("label", "subClassOf"))
DOMAIN, RANGE = (Name(PREFIXES["rdfs"] + local) for local in ("domain", "range"))


@functools.cache
def word(fixed: str) -> Name:
    """The term for a request's fixed word: `suppressed` is o:Suppressed."""
    return Name(NAMESPACE + fixed.capitalize())


@functools.cache
def terms() -> frozenset[str]:
    """The local name of every term that the ontology defines."""
    ontology = bundled.ONTOLOGY.read_bytes()
    return cache.kept(lambda: _terms_of(ontology), "terms", ontology)


def _terms_of(ontology: bytes) -> frozenset[str]:
    from rdflib import Graph

    subjects = map(str, Graph().parse(data=ontology, format="turtle").subjects())
    return frozenset(iri.removeprefix(NAMESPACE) for iri in subjects if iri.startswith(NAMESPACE)) - {""}


def name_for(iri: str, namespace: str) -> Name:
    if iri.startswith(namespace) and iri != namespace and not iri.startswith(NAMESPACE):
        return name_of(nfc(unquote(iri.removeprefix(namespace))))
    return Name(nfc(iri))


def iri_for(name: Name, namespace: str) -> str:
    if _ABSOLUTE.match(name.text):
        return name.text
    return namespace + _NOT_IN_AN_IRI.sub(lambda match: quote(match[0]), name.text)


@functools.lru_cache(maxsize=4096)
def spelt(name: Name) -> str:
    """A name as a source spells it."""
    for prefix, namespace in PREFIXES.items():
        if name.text.startswith(namespace):
            return f"{prefix}:{brief(name.text.removeprefix(namespace))}"
    return f":{brief(name.text)}" if is_local(name) else f"<{name.text}>"


def is_local(name: Name) -> bool:
    return iri_for(name, "") != name.text or ":" not in name.text
