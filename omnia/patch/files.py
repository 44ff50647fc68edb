"""Where an upgrade is written: in the save itself, in a new file, or nowhere."""

from contextlib import closing, suppress
from pathlib import Path

from omnia.datalog.engine import Limits
from omnia.errors import OmniaError
from omnia.formats import open_world
from omnia.formats.open_world import StrPath
from omnia.formats.source.load import Source
from omnia.graph import damage, files
from omnia.graph.store import Store
from omnia.knowledge.core.session import EngineName, Session
from omnia.knowledge.upkeep import upgrade as format_upgrade
from omnia.patch.replies import Upgraded
from omnia.patch.upgrading import Upgrade
from omnia.story import saves


class _NoChangeError(Exception):
    pass


def upgrade(
    save: StrPath,
    source: StrPath,
    *,
    output: StrPath | None = None,
    dry_run: bool = False,
    replace: bool = False,
    engine: EngineName = "sql",
) -> Upgraded:
    """Carry a save or a world file to a new version of its source. With `output`, the save stays as it is."""
    if open_world.source_at(save) is not None:
        raise OmniaError("invalid", f"{save} is a source. Name the save first, and then the new source.")
    if (parsed := open_world.source_at(source)) is None:
        raise OmniaError("invalid", f"{source} is no source. Name a Turtle file ending in .ttl, or a folder of them.")
    target = None if output is None else open_world.world_path(output)
    return to_source(Path(saves.existing(save)), parsed, target, dry_run=dry_run, replace=replace, engine=engine)


def to_source(
    save: Path, source: Source, output: Path | None, *, dry_run: bool, replace: bool, engine: EngineName
) -> Upgraded:
    if output is not None and files.real(output) == files.real(save):
        raise OmniaError("invalid", f"{output} is the save itself. To upgrade it in place, leave -o out.")
    if dry_run or output is not None:
        with closing(files.temporary()) if dry_run or not output else files.new_file(output, replace=replace) as copy:
            is_replacing = not dry_run and bool(output and output.exists())
            return _in(open_world.copy_of(save, copy, str(save), is_replacing=is_replacing), source, engine)
    with closing(Store.open(save)) as store:
        files.require_writable(save)
        damage.require_none(store)
        return _in(store, source, engine)


def _in(store: Store, source: Source, engine: EngineName) -> Upgraded:
    with suppress(_NoChangeError), store.as_one():
        done = Upgrade(Session(format_upgrade.in_place(store), engine, Limits()), source).run()
        if done.is_empty:
            raise _NoChangeError
    return done
