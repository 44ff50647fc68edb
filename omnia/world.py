"""`World`: one method a request. docs/reference/requests.md gives the fields and their meaning."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from omnia import dispatch
from omnia.author import pictures
from omnia.author.replies import Changed, Clashes, Comparison, Held, Holders, Solutions, Trail, Truths
from omnia.author.why import Explanation
from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.formats import open_world
from omnia.formats.open_world import StrPath
from omnia.formats.source.report import Report
from omnia.graph import damage, files, log
from omnia.graph.vocabulary import DEFAULT_NAMESPACE
from omnia.knowledge.core.session import EngineName, Session
from omnia.knowledge.requests.reads import Mode
from omnia.knowledge.requests.replies import (
    Admission,
    Diagnosis,
    Ended,
    Feelings,
    Findings,
    Found,
    LogEntry,
    Perception,
    Profile,
    Prompt,
    Reply,
    Rows,
    Written,
)
from omnia.knowledge.requests.writes import Attitude, Intent, State
from omnia.knowledge.upkeep import doctor
from omnia.knowledge.write import transaction
from omnia.memory.service import Embeddings, embed_with

if TYPE_CHECKING:
    import rdflib

    from omnia.author.validation.inspection import Validation

Fields = Mapping[str, Any]
# ["albatross", "sank-on", "reef"], ["not", claim] or ["bram", "believes", claim]
Claim = Sequence[Any]


class World:
    """A story's state. It may be shared between threads, and its file between processes."""

    def __init__(self, session: Session, embeddings: Embeddings | None = None) -> None:
        """Use `World.open` or `World.create`."""
        self._session = session
        self._store = session.store
        embed_with(session, embeddings)

    @classmethod
    def open(
        cls,
        path: StrPath,
        *,
        engine: EngineName = "sql",
        max_rows: int = Limits.rows,
        max_rounds: int = Limits.rounds,
        max_seconds: float = Limits.seconds,
        skip_errors: bool = False,
        embeddings: Embeddings | None = None,
    ) -> Self:
        """Open a world file. A source, or a bundled scenario by name, is loaded in memory and never changed.

        `skip_errors` leaves out what is wrong in a source. That is for mending it, and never for play.
        `embeddings` names the model for search by meaning.
        """
        limits = Limits(max_rows, max_rounds, max_seconds)
        return cls(open_world.named(path, engine, limits, skip_errors=skip_errors), embeddings)

    @classmethod
    def create(
        cls,
        path: StrPath,
        *,
        engine: EngineName = "sql",
        max_rows: int = Limits.rows,
        max_rounds: int = Limits.rounds,
        max_seconds: float = Limits.seconds,
        embeddings: Embeddings | None = None,
    ) -> Self:
        """Make an empty world file, where there is no file yet."""
        limits = Limits(max_rows, max_rounds, max_seconds)
        with files.new_file(open_world.world_path(path)) as connection:
            Session(open_world.new_store(connection, os.fspath(path), DEFAULT_NAMESPACE), engine, Limits())
        return cls(open_world.opened(path, None, engine, limits), embeddings)

    @classmethod
    def build(
        cls,
        source: StrPath,
        path: StrPath,
        *,
        until: int | None = None,
        replace: bool = False,
        engine: EngineName = "sql",
        progress: Callable[[int, int], None] | None = None,
    ) -> Self:
        """Make a world file from a source's steps, up to the tick `until`. `progress` gets records done and in all."""
        with files.new_file(open_world.world_path(path), replace=replace) as connection:
            parsed = open_world.source_at(source)
            if parsed is None:
                raise OmniaError("invalid", f"{os.fspath(source)} is no source. Name a Turtle file ending in .ttl.")
            store = open_world.new_store(connection, os.fspath(path), parsed.namespace)
            parsed.load(Session(store, engine, Limits()), until, progress)
            if until is not None:
                with store.writing():
                    log.append(store, "built", {"until": until})
        return cls.open(path, engine=engine)

    @classmethod
    def validate(cls, path: StrPath, *, engine: EngineName = "sql") -> "Validation":
        """Find every slip and plot hole in a source, or the plot holes in a world file."""
        from omnia.author.validation import findings

        report = Report(collecting=True)
        try:
            source = open_world.source_at(path, report)
        except OmniaError as error:
            if error.where is None:
                raise
            report.add(error)
            return findings.summarise(report, [])
        with cls(open_world.opened(path, source, engine, Limits())) as world:
            flaws = findings.inspect(session_of(world), source, report)
            if not report.errors and findings.expects_play(session_of(world)):
                from omnia.solve import fairness

                flaws += fairness.flaws(session_of(world), path, report.paths)
            return findings.summarise(report, flaws)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    @property
    def graph(self) -> "rdflib.Graph":
        """The newest version's triples, read-only."""
        from omnia.graph.rdf import graph_of

        return graph_of(self._store)

    @property
    def version(self) -> int:
        with self._session.reading() as version:
            return version.id

    def last_tick(self, *, as_of: int | None = None) -> int:
        """The greatest tick written, or 0."""
        with self._session.reading(as_of) as version:
            return version.last_tick

    def call(self, request: object) -> dict[str, Any]:
        """Answer a request as `omnia call` does: a refusal is a reply, and is not raised."""
        try:
            return {"ok": True, **dispatch.answer(self._session, request).model_dump()}
        except OmniaError as error:
            return error.to_reply()

    def _answer(self, op: str, fields: dict[str, Any]) -> Reply:
        return dispatch.answer(
            self._session, {"op": op, **{k.rstrip("_"): v for k, v in fields.items() if k != "self"}}
        )

    def declare(
        self,
        *,
        entities: Sequence[Fields] | None = None,
        predicates: Sequence[Fields] | None = None,
        portals: Sequence[Fields] | None = None,
        guards: Sequence[Fields] | None = None,
        rules: str | None = None,
        scenes: Sequence[Fields] | None = None,
        endings: Sequence[Fields] | None = None,
        expectations: Sequence[Fields] | None = None,
        annotations: Sequence[Fields] | None = None,
        label: str | None = None,
        premise: str | None = None,
        timescale: str | None = None,
        starts: str | None = None,
        opens: int | None = None,
        fades: Mapping[str, float] | str | None = None,
        provenance: Any = None,
    ) -> Written:
        """Add entities, predicates, portals, rules, scenes and endings. Declaring the same again changes nothing."""
        return cast(Written, self._answer("declare", locals()))

    def commit(
        self,
        *,
        tick: int,
        event: Fields | None = None,
        records: Sequence[Fields] | None = None,
        attempt: str | None = None,
        backdated: bool = False,
    ) -> Written:
        """Write an event, Facts, holdings and feelings."""
        return cast(Written, self._answer("commit", locals()))

    def transmit(
        self,
        *,
        tick: int,
        from_: str,
        to: str,
        id: str | None = None,
        intent: Intent = "honest",
        source: str | None = None,
        concluded: Claim | None = None,
        claim: Claim | None = None,
        attitude: Attitude = "believes",
        confidence: float | None = None,
        text: str | None = None,
        keywords: Sequence[str] | None = None,
        classification: str | None = None,
        guards: Sequence[str] | None = None,
        second: int | None = None,
        provenance: Any = None,
        attempt: str | None = None,
    ) -> Written:
        """Have one agent tell another something that she holds, or a lie."""
        return cast(Written, self._answer("transmit", locals()))

    def transition(
        self,
        *,
        record: str,
        tick: int,
        to: State,
        by: str | None = None,
        holder: str | None = None,
        until_seen: bool = False,
        provenance: Any = None,
        attempt: str | None = None,
        backdated: bool = False,
    ) -> Written:
        """Retract or supersede a record, or have one holder forget, suppress or recall it."""
        return cast(Written, self._answer("transition", locals()))

    def amnesia(
        self,
        *,
        holder: str,
        tick: int,
        since: int = 0,
        until: int | None = None,
        to: Literal["suppressed", "recalled"] = "suppressed",
        provenance: Any = None,
        attempt: str | None = None,
    ) -> Written:
        """Suppress, or recall, all that she came to hold in a span of ticks."""
        return cast(Written, self._answer("amnesia", locals()))

    def read(
        self,
        *,
        holder: str,
        document: str,
        tick: int,
        attitude: Attitude = "believes",
        second: int | None = None,
        provenance: Any = None,
        attempt: str | None = None,
    ) -> Written:
        """Have her read what is written in a document."""
        return cast(Written, self._answer("read", locals()))

    def advance(self, *, tick: int, attempt: str | None = None) -> Written:
        """Let time pass: everyone reasons, and the scenes that fall due are played."""
        return cast(Written, self._answer("advance", locals()))

    def batch(self, *, requests: Sequence[Fields], attempt: str | None = None) -> Written:
        """Do several writes, each with its `op`, as one version: all or nothing."""
        return cast(Written, self._answer("batch", locals()))

    def undo(self, *, version: int) -> Written:
        """Add a version that reads as that one did. Nothing is erased."""
        return cast(Written, self._answer("undo", locals()))

    def undo_last(self) -> Written:
        """Undo the newest write that still counts. Called again, it goes further back."""
        return transaction.undo_last(self._session)

    def admit(
        self,
        *,
        tick: int,
        candidates: Sequence[Fields],
        holder: str | None = None,
        budget: int | None = None,
        exclude: Sequence[str] | None = None,
        as_of: int | None = None,
    ) -> Admission:
        """Say which candidates may enter the holder's prompt, and why the others may not."""
        return cast(Admission, self._answer("admit", locals()))

    def check(self, *, holder: str, tick: int, claims: Sequence[Claim], as_of: int | None = None) -> Findings:
        """Say whether she could have said each claim."""
        return cast(Findings, self._answer("check", locals()))

    def ending(self, *, as_of: int | None = None) -> Ended:
        """Give the ending that has been reached, if any."""
        return cast(Ended, self._answer("ending", locals()))

    def changes(self, *, since: int, holder: str | None = None, as_of: int | None = None) -> Changed:
        """List the claims that agents have come to hold, or ceased to, since a version."""
        return cast(Changed, self._answer("changes", locals()))

    def perceivers(self, *, event: str, as_of: int | None = None) -> Perception:
        """Say who saw and heard an event, and how clearly."""
        return cast(Perception, self._answer("perceivers", locals()))

    def search(
        self,
        *,
        text: str,
        tick: int,
        holder: str | None = None,
        limit: int = 20,
        mode: Mode = "words",
        exclude: Sequence[str] | None = None,
        still_at: int | None = None,
        as_of: int | None = None,
    ) -> Found:
        """Find her available records that have every word, that are nearest in meaning, or both."""
        return cast(Found, self._answer("search", locals()))

    def context(
        self,
        *,
        tick: int,
        holder: str | None = None,
        text: str | None = None,
        budget: int | None = None,
        exclude: Sequence[str] | None = None,
        listeners: Sequence[str] | None = None,
        second: int | None = None,
        still_at: int | None = None,
        as_of: int | None = None,
    ) -> Prompt:
        """Make her prompt, from what is available to her alone."""
        return cast(Prompt, self._answer("context", locals()))

    def mood(
        self,
        *,
        holder: str,
        text: str | None = None,
        tick: int | None = None,
        exclude: Sequence[str] | None = None,
        as_of: int | None = None,
    ) -> Feelings:
        """Say what she feels, in words and in numbers, while `text` is being talked about."""
        return cast(Feelings, self._answer("mood", locals()))

    def dossier(
        self,
        *,
        holder: str,
        other: str,
        tick: int | None = None,
        exclude: Sequence[str] | None = None,
        as_of: int | None = None,
    ) -> Profile:
        """Gather what she believes and feels of another, and how far his word has held."""
        return cast(Profile, self._answer("dossier", locals()))

    def query(self, *, goal: str, rules: str | None = None, tick: int | None = None, as_of: int | None = None) -> Rows:
        """Answer a Datalog goal."""
        return cast(Rows, self._answer("query", locals()))

    def holdings(self, *, holder: str, tick: int | None = None, as_of: int | None = None) -> Held:
        """List what one agent holds."""
        return cast(Held, self._answer("holdings", locals()))

    def who_holds(self, *, claim: Claim, tick: int | None = None, as_of: int | None = None) -> Holders:
        """List who holds a claim, or something against it."""
        return cast(Holders, self._answer("who_holds", locals()))

    def canon(
        self,
        *,
        subject: str | None = None,
        predicate: str | None = None,
        tick: int | None = None,
        as_of: int | None = None,
    ) -> Truths:
        """List what is true."""
        return cast(Truths, self._answer("canon", locals()))

    def trace(
        self,
        *,
        holder: str | None = None,
        claim: Claim | None = None,
        record: str | None = None,
        tick: int | None = None,
        as_of: int | None = None,
    ) -> Trail:
        """Follow a rumour back to its origin."""
        return cast(Trail, self._answer("trace", locals()))

    def contradictions(
        self, *, holder: str | None = None, tick: int | None = None, as_of: int | None = None
    ) -> Clashes:
        """List the clashes within canon, or within one mind."""
        return cast(Clashes, self._answer("contradictions", locals()))

    def compare(self, *, holder: str, other: str, tick: int | None = None, as_of: int | None = None) -> Comparison:
        """Set two minds side by side."""
        return cast(Comparison, self._answer("compare", locals()))

    def why(
        self,
        *,
        holder: str | None = None,
        claim: Claim | None = None,
        record: str | None = None,
        goal: str | None = None,
        rules: str | None = None,
        scene: str | None = None,
        ending: str | None = None,
        tick: int | None = None,
        as_of: int | None = None,
    ) -> Explanation:
        """Give a proof, or the step at which each way fails."""
        return cast(Explanation, self._answer("why", locals()))

    def sparql(
        self, *, query: str, holder: str | None = None, tick: int | None = None, as_of: int | None = None
    ) -> Solutions:
        """Answer a SPARQL query; with a holder, over only what she holds."""
        return cast(Solutions, self._answer("sparql", locals()))

    def map(self, *, event: str | None = None, tick: int | None = None, as_of: int | None = None) -> pictures.Picture:
        """Draw the places and portals, and how far an event carried."""
        return cast(pictures.Picture, self._answer("map", locals()))

    def timeline(
        self, *, claims: Sequence[Claim] | None = None, holders: Sequence[str] | None = None, as_of: int | None = None
    ) -> pictures.Chart:
        """Draw who holds which secret when."""
        return cast(pictures.Chart, self._answer("timeline", locals()))

    def log(self, *, limit: int | None = None) -> list[LogEntry]:
        """The versions, oldest first; with a `limit`, only the newest so many."""
        with self._session.reading() as head:
            abandoned = self._store.versions.abandoned()
            return [
                LogEntry(
                    version=each.id,
                    parent=each.parent,
                    ops=[write.op for write in each.writes],
                    tick=max((write.tick for write in each.writes if write.tick is not None), default=None),
                    written_at=datetime.fromtimestamp(each.written_at, UTC).isoformat(),
                    undone=each.id in abandoned,
                )
                for each in self._store.versions.listed(0 if limit is None else max(head.id + 1 - limit, 0), head.id)
            ]

    def export(self, path: StrPath, *, as_of: int | None = None, replace: bool = False) -> None:
        """Write Turtle that builds this world again or, to a name that ends in .jsonl, the requests that do."""
        from omnia.formats import text_files
        from omnia.formats.export import turtle

        write = {".ttl": turtle.as_turtle, ".jsonl": turtle.as_json_lines}.get(Path(path).suffix.lower())
        if write is None:
            raise OmniaError("invalid", f"{os.fspath(path)} names no format. End it in .ttl or .jsonl.")
        if replace:
            damage.require_none(self._store.original)
        with self._session.reading(as_of):
            text = write(self._session)
        text_files.save_text(Path(path), text, replace=replace)

    def backup(self, path: StrPath, *, replace: bool = False) -> None:
        """Copy the world, with all its versions, to a new file. Others may write meanwhile."""
        open_world.backup(self._store, open_world.world_path(path), replace=replace)

    def doctor(self, *, rebuild: bool = False) -> Diagnosis:
        """Check the file, and that what is derived matches the triples. With `rebuild`, derive it all again."""
        return doctor.doctor(self._session, rebuild=rebuild)


def session_of(world: World) -> Session:
    """The way in for Omnia's own upper layers. It is no part of the public surface."""
    return world._session  # noqa: SLF001  (this is the door)
