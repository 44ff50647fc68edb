"""What a form does to a source's texts: add a thing, change some of its fields, rename it or remove it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from omnia.errors import OmniaError, brief, did_you_mean
from omnia.graph.vocabulary import LABEL, TYPE, O, word
from omnia.knowledge.requests.replies import Reply
from omnia.server.studio import rule_edits, uses
from omnia.server.studio.forms import FORMS, RULE_FORMS, Field
from omnia.server.studio.outline import Entry, Outline, Spot
from omnia.server.studio.turtle import edits, spans
from omnia.server.studio.turtle.spans import Block
from omnia.server.studio.turtle.values import iri, is_same, property_of
from omnia.values import BUILT_IN_IDS, nfc

_ID = re.compile(r"\w([\w\u0300-\u1fff.-]{0,198}[\w\u0300-\u1fff-])?")


class _Step(NamedTuple):
    """Replace the value at a spot or, with no text, drop it."""

    spot: Spot
    written: str | None


class _Addition(NamedTuple):
    file: str
    block: Block
    # The pair that it joins, if the property is there already.
    pair: int | None
    property: str
    written: list[str]


class Edited(Reply):
    # The files that changed.
    texts: dict[str, str]
    # That of the thing, which for one with no name changes with its text.
    id: str


def added(outline: Outline, kind: str, id_: str, label: str | None, values: Mapping[str, Sequence[Any]]) -> Edited:
    if kind in RULE_FORMS:
        texts, place = rule_edits.add(outline, _rule_text(values))
        if len(rules := list(_after(outline, texts).rules)) != len(outline.rules) + 1:
            raise OmniaError("invalid", "the rules beside it do not parse. Mend them first: the findings say where.")
        return Edited(texts=texts, id=rules[place])
    texts = add(outline, kind, id_, label)
    return Edited(texts=texts | (change(_after(outline, texts), nfc(id_), values) if values else {}), id=nfc(id_))


def changed(outline: Outline, id_: str, values: Mapping[str, Sequence[Any]]) -> Edited:
    """What rests on the name that someone goes by follows it."""
    if id_ in outline.rules:
        texts = rule_edits.change(outline, outline.rules[id_], _rule_text(values))
        return Edited(texts=texts, id=list(_after(outline, texts).rules)[list(outline.rules).index(id_)])
    texts, entry = change(outline, id_, values), _entry(outline, id_)
    if id_.startswith("_:"):
        file, block = entry.blocks[0]
        return Edited(texts=texts, id=_after(outline, texts).id_at(file, outline.layouts[file].blocks.index(block)))
    for new in values.get("is-called", ()):
        for _, old in outline.shown(entry, _field(entry.kind, "is-called")):
            after = _after(outline, texts)
            texts |= uses.replaced(after, uses.of_called(after, id_, old, new))
    return Edited(texts=texts, id=id_)


def rename(outline: Outline, id_: str, new: str, *, was: bool) -> dict[str, str]:
    """Give it another id, in every use."""
    if _entry(outline, id_).kind == "world" or id_.startswith("_:"):
        raise OmniaError("invalid", "that has no id to change.")
    _require_free(outline, new := nfc(new))
    texts = uses.replaced(outline, uses.of_id(outline, id_, new))
    after = _after(outline, texts)
    entry, spelling = after.entries[new], after.spelling
    file, block = entry.blocks[0]
    if undone := [each for each in entry.spots(O.was.text) if spelling.id(each.node.text) == new]:
        file, block = undone[0][:2]
    former = [_Addition(file, block, None, O.was.text, [spelling.name(id_, block.scope)])] * was
    return texts | {file: _applied(after.texts[file], block, [_Step(each, None) for each in undone[:1]], former)}


def _after(outline: Outline, texts: Mapping[str, str]) -> Outline:
    return Outline({**outline.texts, **texts})


def _rule_text(values: Mapping[str, Sequence[Any]]) -> str:
    match values:
        case {"rule": [{"text": str(text)}]}:
            return text
    raise OmniaError("invalid", "a rule is given by its text.")


def _require_free(outline: Outline, id_: str) -> None:
    if not _ID.fullmatch(id_):
        raise OmniaError("invalid", "an id is letters, digits and hyphens, as in old-mill. Choose another.")
    if nfc(id_) in {*outline.taken, *BUILT_IN_IDS, "not", "believes"}:
        raise OmniaError("conflict", f"the id {id_} is taken. Choose another.")


def add(outline: Outline, kind: str, id_: str, label: str | None) -> dict[str, str]:
    """Gives the files that changed, as `change` and `remove` do."""
    if kind not in FORMS or kind == "world":
        raise OmniaError("invalid", f"a form cannot add a {brief(kind)}. Choose one of {', '.join([*FORMS][1:])}.")
    _require_free(outline, id_)
    if not outline.layouts:
        raise OmniaError("invalid", "forms write Turtle, and this source has none. Edit it as text.")
    alike = [entry.blocks[0] for entry in outline.entries.values() if entry.kind == kind and entry.blocks]
    homes = [name for name, _ in outline.entries["world"].blocks] or list(outline.layouts)
    file, after = alike[-1] if alike else (homes[0], None)
    scope = after.scope if after else outline.layouts[file].scope
    written = f"{outline.spelling.name(id_, scope)} a {iri(word(kind).text, scope)}"
    if label:
        written += f" ; {iri(LABEL.text, scope)} {outline.spelling.write(_field(kind, 'label'), label, scope)}"
    return {file: edits.add_block(outline.texts[file], outline.layouts[file].blocks, after, f"{written} .")}


def remove(outline: Outline, id_: str) -> dict[str, str]:
    """What others say of it stays, and shows among the findings."""
    if id_ in outline.rules:
        return rule_edits.remove(outline, outline.rules[id_])
    entry, texts = _entry(outline, id_), dict[str, str]()
    if entry.kind == "world":
        raise OmniaError("invalid", "a source needs its world. Remove something else.")
    for file, block in reversed(entry.blocks):
        texts[file] = edits.drop_block(texts.get(file, outline.texts[file]), block)
    return texts


def change(outline: Outline, id_: str, values: Mapping[str, Sequence[Any]]) -> dict[str, str]:
    """Give each field that is named these values. One that it has already is not touched."""
    entry, steps, additions = _entry(outline, id_), list[_Step](), list[_Addition]()
    for name, wanted in values.items():
        field = _field(entry.kind, name)
        if len(wanted) > 1 and not field.many:
            raise OmniaError("invalid", f"{name} takes one value. Keep one.")
        if name == "level" and (classes := outline.level_classes(entry)):
            # A level that is written as a class stays one, but for the widest, which has no class.
            is_class = bool(wanted) and wanted[0] != "World"
            scope = classes[0].block.scope
            written = outline.spelling.write(field, wanted[0], scope) if is_class else iri(O.Place.text, scope)
            steps += [_Step(classes[0], written), *(_Step(spot, None) for spot in classes[1:])]
            wanted = [] if is_class else wanted
        _plan(outline, entry, field, list(wanted), steps, additions)
    texts: dict[str, str] = {}
    # From the end, so that the blocks above stay where they were found.
    for file, block in reversed(entry.blocks):
        own = [step for step in steps if step.spot.block is block], [new for new in additions if new.block is block]
        texts[file] = _applied(texts.get(file, outline.texts[file]), block, *own)
    return {file: text for file, text in texts.items() if text != outline.texts[file]}


def _plan(
    outline: Outline, entry: Entry, field: Field, wanted: list[Any], steps: list[_Step], additions: list[_Addition]
) -> None:
    write, shown, spare = outline.spelling.write, outline.shown(entry, field), []
    for spot, value in shown:
        same = next((n for n, each in enumerate(wanted) if is_same(each, value)), None)
        if same is None:
            spare.append(spot)
        else:
            del wanted[same]
    for spot in spare:
        steps.append(_Step(spot, write(field, wanted.pop(0), spot.block.scope, spot.node) if wanted else None))
    if wanted:
        # With more wanted, none is dropped, so the last one shown is still there to follow.
        declared = (*entry.spots(TYPE.text), Spot(*entry.blocks[0], 0, 0))[0]
        file, block, pair, _ = shown[-1][0] if shown else declared
        written = [write(field, value, block.scope) for value in wanted]
        additions.append(_Addition(file, block, pair if shown else None, property_of(field), written))


def _applied(text: str, block: Block, steps: list[_Step], additions: list[_Addition]) -> str:
    # Additions go at the ends, and the other steps from the last to the first, so no step moves another's spot.
    for new in additions:
        if new.pair is None:
            text = edits.add_pair(text, block, f"{iri(new.property, block.scope)} {', '.join(new.written)}")
        else:
            text = edits.add_object(text, block.pairs[new.pair], ", ".join(new.written))
        block = spans.again(text, block)
    for spot, written in sorted(steps, key=lambda step: step.spot[2:], reverse=True):
        objects = block.pairs[spot.pair].objects
        if written is not None:
            text = edits.splice(text, objects[spot.nth].start, objects[spot.nth].end, written)
        elif len(objects) > 1:
            text = edits.drop(text, objects, spot.nth)
        elif len(block.pairs) > 1:
            text = edits.drop(text, block.pairs, spot.pair)
        else:
            return edits.drop_block(text, block)
        block = spans.again(text, block)
    return text


def _entry(outline: Outline, id_: str) -> Entry:
    entry = outline.entries.get(id_)
    if entry is None or not entry.blocks:
        raise OmniaError("not-found", f"no Turtle file declares {brief(id_)}. Edit it as text.")
    return entry


def _field(kind: str, name: str) -> Field:
    fields = {field.name: field for field in FORMS[kind].fields}
    if name not in fields:
        remedy = did_you_mean(name, fields, f"It has {', '.join(fields)}.")
        raise OmniaError("invalid", f"the form of a {FORMS[kind].one} has no field {brief(name)}. {remedy}")
    return fields[name]
