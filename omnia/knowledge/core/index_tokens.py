"""The search index's tokens. Every token belongs to one reader, so her search never touches what others hold."""

from collections.abc import Collection

from omnia.graph.vocabulary import O
from omnia.knowledge.core import wording
from omnia.knowledge.core.session import Session
from omnia.knowledge.core.wording import Contents, Passage
from omnia.values import Name

WORD, NAME, KEYWORD = "w", "n", "k"
# Listed where a mention touches a letter or another mention, so that a name may be only part of a word.
# No word has a middle dot, and SQLite's tokenizer keeps it.
RUN_TOGETHER = "·"
# Listed where a word has Hangul in it, which may be a particle.
HAS_HANGUL = "··"


def mention_key(entity: int) -> str:
    return f"·{-entity:x}"


def tokens_for(reader: int, kind: str, keys: Collection[str]) -> str:
    prefix = f" {-reader:x}{kind}"
    return prefix + prefix.join(keys)


def keywords_of(session: Session, records: Collection[int]) -> dict[int, list[Passage]]:
    keywords: dict[int, list[Passage]] = {}
    for record, _, keyword in session.store.about(records, (O.keyword,)):
        keywords.setdefault(record, []).append(wording.scan(str(keyword)))
    return keywords


def labels_of_claims(session: Session, contents: Contents, record: int) -> Passage:
    """What the narrator also finds a record by."""
    passage: Passage = []
    for claim in contents.claims(record):
        named: Passage = [*claim.believers, claim.subject, wording.predicate_words(session, claim.predicate)]
        if session.catalog.entry(claim.predicate).values[O.takes] != O.Nothing:
            named.append(claim.object if isinstance(claim.object, Name) else wording.plain(claim.object))
        passage += [part for each in named for part in (each, " ")]
    return passage
