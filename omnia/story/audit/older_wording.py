"""The audit's weaker check, for a view that was worded or chosen otherwise than it would be today.

Each line must be made of the words of one thing that was hers, and Omnia's own. No thing answers for two lines.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from omnia.knowledge.core import wording
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.prompt.layout import Lines, Occasion, covers_of, persona_of
from omnia.knowledge.prompt.reasons import regard_of
from omnia.knowledge.read.reader import Reader
from omnia.memory import affect, dossier
from omnia.story import rules
from omnia.story.prose import naming
from omnia.story.view import past
from omnia.story.view.surroundings import Surroundings
from omnia.story.view.viewpoint import Viewpoint, codes_of
from omnia.text import words
from omnia.values import Name, name_of

# Every word that a release has put in a view. Add to these when the wording changes, and never take one away.
_OWN = """
    a about above afternoon ago an and are as at awake believe believes by called carried carries carry changed closed
    concluded day days disguised does doubt doubted earlier eight eleven evening few five four from goal goes gone half
    happens have heard here hold hour in is it just know last little longer may member mind minutes moments month months
    more morning name night nine no not nothing now of on only or others out outdated read remember said saw says seeing
    seven short since six so someone something stands story sure suspect suspected ten than that the there things this
    three to today told tonight true two untrue view voice ways week weeks were what while whim with without wrote year
    years yesterday you your
"""
_OF_HER_OWN_TELLING = "lie was"
_OF_MINDS = """
    afraid alert angry ashamed asleep clashed command company cowed deeply eager edge elated embarrassed feel for
    frantic full furious glad grateful has helpless hope hopeful hungry hurt irritable irritated listless masterful met
    mortified numb once open pleased proud quiet reserved sick terrified thankful their them times triumphant
    troubled twice uneasy unsure wary withdrawn word wretched yourself
"""
# An indented line goes on from the one before.
_LINE_BREAK = re.compile(r"\n(?!  )")
_COUNT = re.compile(r"\d+(?=%| \w+ ago| times)")


def fault_in(reader: Reader, point: Viewpoint, records: Sequence[str], text: str, today: str) -> str | None:
    """What in `text` nothing of hers answers for. `records` are hers. `today` is her view as it now reads."""
    import networkx as nx

    own, known = set(_OWN.split()), set(_LINE_BREAK.split(today))
    sources = [set(words.words(each)) for each in _sources(reader, point, records)]
    lines = list(dict.fromkeys(_LINE_BREAK.split(text)))
    fits: nx.Graph[int] = nx.Graph()
    for n, line in enumerate(lines):
        found = words.words(_COUNT.sub("", line))
        stump = found.pop() if found and line.endswith("…") else ""
        if (needed := set(found) - own) or stump:
            able = [m for m, has in enumerate(sources) if needed <= has and any(w.startswith(stump) for w in has | own)]
            if not able and line not in known:
                return not_hers(line)
            fits.add_edges_from((n, -1 - m) for m in able)
    asking = sorted(n for n in fits if n >= 0)
    matched = nx.bipartite.maximum_matching(fits, asking)
    spare = next((lines[n] for n in asking if n not in matched), None)
    return spare and f"it has more lines than her view answers for, this or one like it: {spare[:200]}"


def not_hers(line: str) -> str:
    return f"this is not from her view: {line[:200]}"


def _sources(reader: Reader, point: Viewpoint, records: Sequence[str]) -> list[str]:
    readings, _ = reader.read(codes_of(reader.session, records))
    lines = Lines(reader, readings, (), Occasion(point.second, spells_claims=True))
    found = reader.render([[reader.name]])
    for record, reading in readings.items():
        line = "" if point.focus else lines[record].text
        found.append(" ".join([reading.text, line, _OF_HER_OWN_TELLING if "gist" in reading.parts else ""]))
    if point.focus:
        return found
    here = Surroundings(reader)
    found += [*persona_of(reader).splitlines(), *(line.text for line in covers_of(reader))]
    found += [*_thoughts(reader, point, here), *regard_of(reader), *past.recalled(reader, point.then, point.topic)]
    return [*found, *_surroundings(reader, point, here, "\n".join(found))]


def _surroundings(reader: Reader, point: Viewpoint, here: Surroundings, read: str) -> list[str]:
    def named(entities: Iterable[Name | None]) -> str:
        return " ".join(reader.render([[each] for each in entities if each is not None]))

    # What lies behind a closed door has a name only if she has read of it.
    ends = [end for portal, end in here.exits.items() if portal not in here.closed or named([end]) in read]
    time = f"{calendar_of(reader.session).unit} {point.tick}" if point.second is None else ""
    lists = here.present, here.things, here.carried, [*here.exits, *ends]
    return [f"{named([reader.name, here.place])} {time}", *map(named, lists)]


def _thoughts(reader: Reader, point: Viewpoint, here: Surroundings) -> Iterator[str]:
    session = reader.session
    for head in ("goal", "whim"):
        for (text,) in rules.world_says(session, point.tick, head, reader.name):
            yield from reader.render(
                [wording.scan(naming.mention(text) if isinstance(text, Name) else wording.plain(text))]
            )
    objects = {entry.toward for entry in affect.ledger(reader) if entry.toward}
    yield " ".join([_OF_MINDS, *reader.render([[each] for each in objects])])
    for other in [name_of(id_) for id_ in point.listeners or ()] or here.present:
        profile = dossier.dossier(reader, other.id)
        if held := [*filter(None, [profile.text]), *dossier.all_held(reader, other)]:
            tellers = reader.render([[name_of(each.teller)] for each in profile.beliefs if each.teller])
            yield " ".join([_OF_MINDS, *held, *tellers])
