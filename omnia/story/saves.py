"""Set a world up for play, and keep with it how it is played."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from omnia.datalog.engine import Limits
from omnia.errors import OmniaError, brief
from omnia.formats import open_world
from omnia.formats.ledger import file
from omnia.formats.open_world import StrPath
from omnia.formats.text_files import is_source
from omnia.graph import files, log
from omnia.graph.vocabulary import TYPE, O, word
from omnia.knowledge.core import own_rules
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.catalog import ENTITY, RECORD
from omnia.knowledge.core.session import EngineName, Session
from omnia.knowledge.requests.base import Flag, Id, Json, Natural, Shape
from omnia.knowledge.requests.declarations import Declare
from omnia.knowledge.requests.writes import Commit
from omnia.knowledge.write import transaction
from omnia.llm import Model, Models
from omnia.llm.address import Address
from omnia.llm.config import LOCAL
from omnia.llm.router import models_of
from omnia.story import clock, rules
from omnia.story.turn import next_actor, script
from omnia.story.view import viewpoint
from omnia.values import Name
from omnia.world import World

_STAGE = f"{clock.PREFIX}scene"


class Setup(Shape):
    player: Id | None = None
    # No model acts for these, nor for `player` if there are any.
    players: list[Id] = Field(default_factory=list, exclude_if=lambda ids: not ids)
    budget: Natural = viewpoint.BUDGET
    max_calls: Annotated[int, Field(strict=True, ge=1)] | None = None
    keep_unheld: Flag = False
    # The keywords of `Models`.
    models: Json = None

    @property
    def humans(self) -> list[str]:
        return list(dict.fromkeys([*self.players, *filter(None, [self.player])]))


def existing(save: StrPath) -> StrPath:
    """Play in a source would be lost, as that is only ever loaded into memory."""
    if is_source(open_world.located(save)[0]):
        raise OmniaError("invalid", f"{save} is a scenario, and no save. Start it (--scenario), and name a save.")
    _refuse_ledger(save)
    return save


def setup_of(session: Session) -> dict[str, Any]:
    entry = log.in_force(session.store, "setup")
    return {name: value for name, value in (entry.data if entry else {}).items() if name != "version"}


def models_for(session: Session, provider: str | Model | Models | None, **options: Any) -> Models:
    """The options are the keywords of `Models`. What is not given is as the world was last played."""
    if options.get("config") is None and not isinstance(provider, Models):
        with session.reading():
            options["config"] = _config_of(setup_of(session), is_overridden=bool(provider or options.get("base_url")))
        reader = (options["config"] or {}).get("roles", {}).get("extractor", {})
        if reader.get("provider") == LOCAL and "model" in reader and options.get("extractor") is None:
            problem = f"this save's lines were read by {brief(str(reader['model']))}"
            raise OmniaError(
                "invalid", f"{problem}. A save may not choose what is loaded, so give --extractor local:NAME."
            )
    return models_of(provider, **options)


def _config_of(setup: dict[str, Any], *, is_overridden: bool) -> dict[str, Any] | None:
    """How the models were set. A save may come from anyone, so it chooses no server for a key, and reads no file."""
    saved = setup.get("models") or {}
    config: dict[str, Any] = saved.get("config", saved)
    tables = [config, config.get("embeddings", {}), *config.get("roles", {}).values()]
    if any("template_file" in each for each in tables):
        raise OmniaError("invalid", "this save names a template file, as no save of Omnia's does. Give --config.")
    remote = [
        each["base_url"] for each in tables if "base_url" in each and not Address.of(each["base_url"]).is_loopback
    ]
    if not remote:
        return config or None
    if not is_overridden:
        problem = f"this save was played on {remote[0]}. To go on there, name it again (--base-url or --config)."
        raise OmniaError("invalid", problem)
    roles = {name: role for name, role in config.get("roles", {}).items() if _needs_no_trust(role)}
    if "extractor" in config.get("roles", {}) and "extractor" not in roles:
        problem = "this save's extractor has a server or key of its own, and no other model stands in. Give --config."
        raise OmniaError("invalid", problem)
    return {name: config[name] for name in ("provider", "model", "seed") if name in config} | {"roles": roles}


def _needs_no_trust(role: dict[str, Any]) -> bool:
    """It names no key, and neither names a distant server nor leans on the default one."""
    is_near = Address.of(role["base_url"]).is_loopback if "base_url" in role else role.get("provider") != "openai"
    return is_near and "key_env" not in role


def cues_of(session: Session) -> list[script.Cue]:
    return session.from_declarations(_cues)


def _cues(session: Session) -> list[script.Cue]:
    """They are logged as play is set up or upgraded, and both come with declarations."""
    entry = log.in_force(session.store, "script")
    return [script.Cue(**each) for each in (entry.data["cues"] if entry else ())]


def keep_cues(session: Session, cues: list[script.Cue], **fields: int) -> None:
    _require_free(id_ for cue in cues for id_ in script.ids_of(cue.request))
    spelt = [cue.model_dump(mode="json", by_alias=True, exclude_none=True) for cue in cues]
    log.append(session.store, "script", {"cues": spelt, **fields})
    session.note_declaration()


def new_world(scenario: StrPath, save: StrPath | None, setup: Setup, engine: EngineName, replace: bool) -> World:
    """The scenario as play opens, in a new file or in memory. The scenario itself is never changed."""
    source = open_world.source_at(scenario)
    if source is None:
        _refuse_ledger(scenario)
    with _new_database(save, replace) as connection:
        label = str(scenario if save is None else save)
        if source is None:
            store = open_world.copy_of(
                scenario, connection, label, is_replacing=save is not None and Path(save).exists()
            )
            session, opens = Session(store, engine, Limits()), 0
        else:
            session, opens = (
                Session(open_world.new_store(connection, label, source.namespace), engine, Limits()),
                source.opens,
            )
            source.load(session, opens)
        with session.writing():
            check(session, setup)
            begin(session, opens)
            log.append(session.store, "setup", setup.model_dump())
            if source is not None and (cues := script.cues_of(source, opens)):
                keep_cues(session, cues)
    return World(session) if save is None else World.open(save, engine=engine)


@contextmanager
def _new_database(save: StrPath | None, replace: bool) -> Iterator[Any]:
    if save is None:
        yield files.in_memory()
    else:
        with files.new_file(open_world.world_path(save), replace=replace) as connection:
            yield connection


def check(session: Session, setup: Setup) -> None:
    viewpoint.check_budget(setup.budget)
    if not session.store.subjects(TYPE, O.Agent, 1):
        _refuse_ledger(session.store.label)
        raise OmniaError("invalid", "the world has no agents, so nobody can play. Declare one.")
    placed = _placed(session) if setup.humans else set()
    for id_ in setup.humans:
        if session.catalog.agent(id_, "the player") not in placed and placed:
            problem = f"{id_} is in no place, so cannot be played. Give her a located-in, or play another."
            raise OmniaError("invalid", problem)


def parts(session: Session) -> tuple[list[Name], list[Name]]:
    """Those who can act: the ones whom the story expects to reach an ending, and the rest."""
    store, able = session.store, next_actor.on_stage(session)
    expecting = (each for each in store.subjects(TYPE, O.Expectation) if store.objects(each, O.reaches))
    meant = {holder for each in expecting for holder in store.objects(each, O.holder)}
    return [each for each in able if each in meant], [each for each in able if each not in meant]


def _refuse_ledger(path: StrPath) -> None:
    if file.is_ledger(Path(path)):
        remedy = "Name a scenario or a save, or read this with `omnia ledger show`."
        raise OmniaError("invalid", f"{path} is a ledger, and has no story to play. {remedy}")


def _placed(session: Session) -> set[object]:
    (rows,) = rules.solve(session, session.store.version.last_tick, "stands_in")
    return {agent for agent, _ in rows}


def _require_free(ids: Iterable[str]) -> None:
    """One of play's ids would stop the game for good at the turn that needs it."""
    if taken := min((id_ for id_ in ids if id_.startswith(clock.PREFIX)), default=None):
        raise OmniaError(
            "invalid",
            f"the world has the id {taken}, but those that start with {clock.PREFIX} are play's own. Rename it.",
        )


def require_playable(session: Session) -> None:
    own_rules.check_rulings(session)
    sorts = *ENTITY, *RECORD, "predicate", "guard"
    _require_free(name.id for sort in sorts for name in session.store.subjects(TYPE, word(sort)))


def begin(session: Session, opens: int) -> None:
    """Mark turn 0. A cast that is nowhere, as an imported one may be, is first put in one room."""
    if clock.last_mark(session) is not None:
        return
    store = session.store
    require_playable(session)
    declared = store.objects(Name(store.namespace), O.opens)
    tick = max(opens, store.version.last_tick, *(each for each in declared if isinstance(each, int)))
    script.Script(session).run(tick, tick)
    if not _placed(session):
        agents = sorted(store.subjects(TYPE, O.Agent))
        place = {"id": _STAGE, "kind": "place", "label": "this place"}
        facts = [{"kind": "fact", "claim": [agent.id, "located-in", _STAGE]} for agent in agents]
        transaction.as_step(session, Declare.model_validate({"entities": [place]}))
        transaction.as_step(session, Commit.model_validate({"tick": tick, "records": facts}))
    clock.mark(session, 0, None, tick * calendar_of(session).tick_seconds)
