"""The routes of Build. The page holds the texts, and sends them with each request."""

from pydantic import Field

from omnia.errors import OmniaError
from omnia.knowledge.requests.base import Flag, Json, Shape, Text
from omnia.server.studio import form_edits, merge, uses
from omnia.server.studio.disk import Disk, Saving
from omnia.server.studio.outline import Outline
from omnia.server.studio.preview import Builder


class Texts(Shape):
    texts: dict[Text, Text]


class Named(Texts):
    id: Text


class Change(Named):
    values: dict[Text, list[Json]] = Field(default_factory=dict)


class Add(Change):
    kind: Text
    label: Text | None = None


class Rename(Named):
    to: Text
    # Say what it was, so that saves can be upgraded.
    was: Flag = True


class Respell(Texts):
    old: Text
    new: Text


class Save(Shape):
    files: list[Saving]


class Merge(Shape):
    base: Text
    mine: Text
    theirs: Text
    choices: list[merge.Choice] = Field(default_factory=list)


class Build:
    """Each method is a route."""

    def __init__(self, disk: Disk, builder: Builder) -> None:
        self._disk, self._builder = disk, builder

    def files(self, _: Shape) -> object:
        return {"files": self._disk.read()}

    def save(self, body: Save) -> object:
        return {"stamps": self._disk.save(body.files)}

    def merge(self, body: Merge) -> object:
        return merge.merge(body.base, body.mine, body.theirs, body.choices)

    def outline(self, body: Texts) -> object:
        try:
            return {"things": Outline(body.texts).things(), "obstacle": None}
        except OmniaError as error:
            where = error.where._asdict() if error.where else {}
            return {"things": [], "obstacle": {"message": error.problem, **where}}

    def add(self, body: Add) -> object:
        return form_edits.added(Outline(body.texts), body.kind, body.id, body.label, body.values)

    def change(self, body: Change) -> object:
        return form_edits.changed(Outline(body.texts), body.id, body.values)

    def remove(self, body: Named) -> object:
        return {"texts": form_edits.remove(Outline(body.texts), body.id)}

    def rename(self, body: Rename) -> object:
        return {"texts": form_edits.rename(Outline(body.texts), body.id, body.to, was=body.was)}

    def uses(self, body: Named) -> object:
        outline = Outline(body.texts)
        return {"places": uses.naming(outline, body.id) if body.id in outline.entries else []}

    def leftovers(self, body: Respell) -> object:
        return {"leftovers": uses.leftovers(Outline(body.texts), body.old, body.new)}

    def respell(self, body: Respell) -> object:
        outline = Outline(body.texts)
        return {"texts": uses.replaced(outline, uses.of_words(outline, body.old, body.new))}

    def findings(self, body: Texts) -> object:
        with self._builder.built(body.texts) as build:
            return build.validation
