"""What a query may have meant, where it seeks a name or a string that is nowhere in the graph."""

import difflib
import json
from collections.abc import Collection, Iterable

from omnia.errors import brief
from omnia.graph import schema, vocabulary
from omnia.graph.store import Triple
from omnia.graph.vocabulary import LABEL, SUBCLASS_OF, TYPE, O
from omnia.knowledge.core.catalog import ENTITY, RECORD
from omnia.knowledge.core.session import Session
from omnia.values import BUILT_IN_IDS, NAMESPACE, Name, Value, name_of

Word = Name | str

_MOST_HINTS = 5
_MOST_STRINGS = 3000
_LONGEST_STRING = 60
_VERY_NEAR = 0.8


def spelt(word: Word) -> str:
    return vocabulary.spelt(word) if isinstance(word, Name) else json.dumps(brief(word), ensure_ascii=False)


def is_known(session: Session, word: Word) -> bool:
    """Whether any version has had it."""
    return session.terms.is_stored(session.terms.code(word))


def meant(session: Session, word: Word) -> str | None:
    """The nearest name or string of the world, as a query spells it."""
    return _nearest(word, _words_of(session))


def of_world(session: Session, sought: Iterable[Word], own: Collection[Word] = ()) -> list[str]:
    """`own` has what the query itself brings."""
    unknown = _unknown(word for word in sought if word not in own and not is_known(session, word))
    return _hints(unknown, [*_words_of(session), *own], "this world") if unknown else []


def within(triples: Iterable[Triple], sought: Iterable[Word]) -> list[str]:
    """Of one character's graph. What the rest of the world has makes no difference."""
    hers = set(_words(value for triple in triples for value in triple))
    unknown = _unknown(word for word in sought if word not in hers)
    return _hints(unknown, [*hers, *_vocabulary()], "her graph") if unknown else []


def _unknown(words: Iterable[Word]) -> list[Word]:
    """A term of the vocabulary is spelt right, whether or not it is used."""
    absent = [word for word in dict.fromkeys(words) if word not in (TYPE, LABEL)]
    if any(isinstance(word, Name) and word.text.startswith(NAMESPACE) for word in absent):
        terms = set(_vocabulary())
        absent = [word for word in absent if word not in terms]
    return absent[:_MOST_HINTS]


def _hints(unknown: Iterable[Word], known: Collection[Word], graph: str) -> list[str]:
    hints = []
    for word in unknown:
        if (close := _nearest(word, known)) is not None:
            hints.append(f"{spelt(word)} is not in {graph}. Did you mean {close}?")
        elif isinstance(word, Name):
            hints.append(f"{spelt(word)} is not in {graph}.")
    return hints


def _nearest(word: Word, known: Iterable[Word]) -> str | None:
    """By the letters alone, as a prefix or quotes are often what is wrong. One of another kind must be nearer."""
    alike: dict[str, list[Word]] = {}
    for each in sorted({each for each in known if len(_bare(each)) <= _LONGEST_STRING}, key=_precedence):
        alike.setdefault(_bare(each).casefold(), []).append(each)
    bare = _bare(word)[:200].casefold()
    close = difflib.get_close_matches(bare, alike, n=1, cutoff=_VERY_NEAR)
    if not close and isinstance(word, Name):
        kin = [key for key, (first, *_) in alike.items() if _precedence(first)[0] == _precedence(word)[0]]
        close = difflib.get_close_matches(bare, kin, n=1)
    return spelt(alike[close[0]][0]) if close else None


def _precedence(word: Word) -> tuple[int, str]:
    """Ids, then other names, then strings."""
    return (2, word) if isinstance(word, str) else (not vocabulary.is_local(word), word.text)


def _bare(word: Word) -> str:
    return word if isinstance(word, str) else word.id.rpartition("#")[2]


def _words(values: Iterable[Value]) -> list[Word]:
    return [value for value in values if isinstance(value, Name | str)]


def _vocabulary() -> list[Word]:
    return [TYPE, LABEL, *(Name(NAMESPACE + term) for term in (*vocabulary.terms(), *BUILT_IN_IDS))]


def _words_of(session: Session) -> list[Word]:
    ids = session.catalog.ids((*ENTITY, "predicate", "guard", *RECORD))
    classes = (each for by in (TYPE, SUBCLASS_OF) for each in _objects(session, by) if isinstance(each, Name))
    strings = (each for by in (O.object, LABEL) for each in _objects(session, by) if isinstance(each, str))
    return [*_vocabulary(), *map(name_of, ids), *filter(vocabulary.is_local, classes), *strings]


def _objects(session: Session, property_: Name) -> list[Value]:
    """Of the newest, so that a mistake is answered quickly in a world of any size."""
    visible = schema.VISIBLE.format(row="t")
    sql = f"SELECT DISTINCT o FROM triple t WHERE p = :p AND o < 0 AND {visible} ORDER BY o LIMIT {_MOST_STRINGS}"
    rows = session.store.connection.execute(
        sql, {"p": session.terms.code(property_), "as_of": session.store.version.id}
    )
    return list(session.terms.values([code for (code,) in rows]).values())
