"""One upgrade: a new branch from version 0, with the new source's opening and then all that was played.

The old branch stays in the file, so its prompts can still be audited, and an undo takes the upgrade back.
"""

from collections.abc import Iterable

from omnia.errors import OmniaError
from omnia.formats.source.load import Source
from omnia.graph import log
from omnia.graph.versions import Write
from omnia.graph.vocabulary import O, spelt
from omnia.knowledge.core.calendar import calendar_of
from omnia.knowledge.core.session import Session
from omnia.knowledge.requests.writes import Advance, Commit
from omnia.knowledge.scenes import plot
from omnia.knowledge.write import transaction
from omnia.patch import changes, conflicts, history, logs, steps
from omnia.patch.carrying import Carrier
from omnia.patch.conflicts import Standing, Uses
from omnia.patch.counterparts import Counterparts
from omnia.patch.history import Graph, Stage
from omnia.patch.replies import Upgraded
from omnia.patch.thinking import Thinking
from omnia.story import clock, saves
from omnia.story.turn import script
from omnia.story.turn.script import Cue, Script
from omnia.values import Name, name_of


class Upgrade:
    """Needs `store.as_one()`, which a refusal rolls back."""

    def __init__(self, session: Session, source: Source) -> None:
        self._session, self._source, self._store = session, source, session.store
        self._notes: list[str] = []
        self._conflicts: list[str] = []
        with session.reading() as head:
            self._head = head
            self._read_the_save()
        with session.reading(self._opening[-1].id):
            self._stood, self._tick_seconds = Standing.of(session), calendar_of(session).tick_seconds
            self._steps = steps.authored(self._cues, plot.of(session).scenes.values())

    def _read_the_save(self) -> None:
        session, store, source = self._session, self._store, self._source
        stages = history.read(session)
        count = history.count_authored(stages, {*source.ids, *(each.id for each in source.renamed)})
        if not count:
            remedy = "Export it (omnia export), edit that, and build it."
            raise OmniaError("invalid", f"{store.label} was not built from a source, so has none to upgrade. {remedy}")
        if store.namespace != source.namespace:
            problem = f"{store.label} is of the world <{store.namespace}>, and this source is of <{source.namespace}>."
            raise OmniaError("invalid", f"{problem} Name its own source, or put the prefix back.", source.where)
        self._opening, self._played, self._saved = stages[:count], stages[count:], history.merged(stages)
        start, built = clock.mark_of(session, 0), log.in_force(store, "built")
        self._is_a_save = start is not None
        self._until = built.data["until"] if built else None
        is_opened = self._played and any(name_of(f"{clock.PREFIX}0") in each for each in self._played[0].graphs)
        self._opens = max(self._opening[-1].last_tick, start.tick if start and is_opened else 0)
        self._cues, self._setup = saves.cues_of(session), saves.setup_of(session)
        self._minds = changes.minds(session)
        self._happened = {*history.merged(self._played), *map(name_of, self._scenes_played())}
        renamed = {old: new for old, new in source.renamed.items() if self._has(old)}
        for old, new in sorted(renamed.items()):
            if self._has(new) or any(other != old and same == new for other, same in renamed.items()):
                problem = f"{spelt(new)} was {spelt(old)}, but the save has another that is or becomes {spelt(new)}."
                self._conflicts.append(f"{problem} Two cannot be joined, so give each an id of its own.")
        self._names = Counterparts(renamed)

    def _scenes_played(self) -> Iterable[str]:
        marked = (name for stage in self._played for name, node in stage.loose.items() if O.played in node)
        return (str(self._saved[name].one(O.id)) for name in marked)

    def _has(self, name: Name) -> bool:
        plotted = plot.of(self._session)
        ids = (each for cue in self._cues for each in (cue.name, *script.ids_of(cue.request)))
        written = (each.id for step in steps.authored((), plotted.scenes.values()).values() for each in step.records)
        return name in self._saved or name.id in {*plotted.scenes, *plotted.endings, *ids, *written}

    def run(self) -> Upgraded:
        session, names = self._session, self._names
        self._refuse_if_need_be()
        turns = logs.turns(self._store)
        self._open_anew()
        with session.reading():
            old, new = history.merged(self._opening), history.merged(history.read(session))
            names.pair_unnamed(old, new)
            cues = script.cues_of(self._source, self._opens) if self._played else []
            if not self._is_a_save and self._until is not None:
                cues = [each for each in cues if script.tick_of(each) <= self._until]
            ours = steps.authored(cues, plot.of(session).scenes.values())
            plan = steps.plan(self._steps, ours, names, self._happened, self._head.last_tick)
            self._uses = Uses(self._played, names)
            self._check(names.graph(old), new, plan)
        carried = self._carry(plan, old)
        with session.writing():
            to_come = [
                each for each in cues if each.name not in plan.done or script.tick_of(each) <= self._head.last_tick
            ]
            logs.carry(session, names, turns, self._setup, to_come, carried, self._head.id)
        with session.reading():
            gains, losses = changes.gained_and_lost(self._minds, changes.minds(session), names.graph(old), new, names)
        for each in (each for each in losses if self._is_a_played_memory(name_of(each.id))):
            problem = f"{each.holder} would lose {each.id}, which she came by in play."
            self._conflicts.append(f"{problem} Leave what it rests on as it was.")
        self._refuse_if_need_be()
        listed = [*changes.between(old, new, names), *plan.changes]
        return Upgraded(changes=listed, gains=gains, losses=losses, notes=self._notes, before=self._head.id)

    def _is_a_played_memory(self, record: Name) -> bool:
        return record in self._uses.written and not self._uses.written[record].is_drawn

    def _open_anew(self) -> None:
        session = self._session
        with session.writing():
            transaction.go_back(session, 0)
            # Some nodes are named by their order, and those of play keep their names.
            self._store.version.next_order = self._head.next_order
        self._source.load(session, self._opens if self._played else self._until)
        with session.reading() as version:
            is_behind = plot.heeds_time(session) and version.last_tick < self._opening[-1].last_tick
            if self._is_a_save and self._played and name_of(f"{clock.PREFIX}0") in self._happened:
                saves.require_playable(session)
        if is_behind and (self._played or self._opening[-1].writes[0][0].op == "advance"):
            transaction.write(session, Advance(tick=self._opening[-1].last_tick))

    def _check(self, old: Graph, new: Graph, plan: steps.Plan) -> None:
        session, uses, names = self._session, self._uses, self._names
        self._conflicts += (*conflicts.with_the_opening(old, new, uses), *plan.conflicts)
        self._conflicts += conflicts.with_the_rules(uses, [*names.renamed, *old.keys() - new.keys()])
        canon, spaces = self._stood.under(names)
        kept = Standing(
            {fact: claim for fact, claim in canon.items() if fact in new},
            {agent: space for agent, space in spaces.items() if agent in new},
        )
        self._conflicts += conflicts.with_canon(kept, Standing.of(session), uses, 0, "the new source")
        is_timed = any(node.number(O.second) for node in uses.written.values())
        if is_timed and calendar_of(session).tick_seconds != self._tick_seconds:
            self._conflicts.append(
                "play has kept time by the old o:timescale, and the new source has another. Put it back."
            )
        for player in (
            each for each in logs.players(self._setup) if name_of(names.id(each)) not in {*new, *uses.written}
        ):
            self._conflicts.append(f":{player} is a player, and the new source drops her. Put her back, or use o:was.")
        taken = {id_ for step in steps.authored(plan.late, ()).values() for each in step.records if (id_ := each.id)}
        for id_ in sorted(each for each in taken if name_of(each) in uses.written):
            self._conflicts.append(f":{id_} was written in play, and is a new step's id. Give the step another.")
        self._refuse_if_need_be()

    def _carry(self, plan: steps.Plan, old: Graph) -> dict[int, int]:
        """It gives the new version for each of play's."""
        session, late, carried = self._session, list(plan.late), {}
        thinking = Thinking(session, self._names, self._saved)
        carrier = Carrier(session, self._names, self._saved, plan.retold, thinking)
        with session.reading() as version:
            thinking.find(name for name, node in old.items() if node.sort == "conclusion")
            carried[self._opening[-1].id] = version.id
        for stage in self._played:
            with session.writing() as version:
                for write, graph in stage.writes:
                    while late and _comes_before(late[0], write):
                        self._take_late(late.pop(0), stage)
                    carrier.write(write, graph)
                    for name in sorted(graph.keys() & plan.added.keys()):
                        added = Commit(tick=write.tick or 0, records=plan.added[name], backdated=True)
                        self._take_late(Cue(name=self._names.name(name).id, needs=[], request=added), stage)
                    self._conflicts += thinking.conflicts
                    self._refuse_if_need_be()
                carrier.write_loose(stage.loose)
                self._mark_scenes(plan)
                self._store.versions.copy_attempts(stage.id, version.id)
                carried[stage.id] = version.id
        if self._played:
            self._finish(late)
        return carried

    def _mark_scenes(self, plan: steps.Plan) -> None:
        """A step that has happened may have become a scene."""
        session, store = self._session, self._store
        scenes = plot.of(session).scenes
        for id_ in sorted(plan.done & scenes.keys() - plot.played(session).keys()):
            if session.catalog.entries([name_of(id_)]):
                store.append([(plot.node_of(scenes[id_]), O.played, store.version.last_tick)])

    def _take_late(self, cue: Cue, stage: Stage | None) -> None:
        """A new step goes in where its tick was passed, unless it undoes what play went on from."""
        session, before = self._session, Standing.of(self._session)
        if self._is_a_save:
            author = Script(session)
            if author.take(cue):
                self._notes.append(f"{cue.name} has happened at tick {script.tick_of(cue)}, which play had passed.")
            self._notes += author.notes
        else:
            transaction.as_step(session, cue.request.model_copy(update={"backdated": True}))
        if stage is not None:
            self._conflicts += conflicts.with_canon(
                before, Standing.of(session), self._uses, stage.id, f"the step {cue.name}"
            )

    def _finish(self, late: list[Cue]) -> None:
        session, now = self._session, self._head.last_tick
        with session.writing():
            for cue in late:
                self._take_late(cue, None)
            transaction.look_again(session)
        if not self._is_a_save and any(now < each.tick for each in self._source.steps):
            self._source.go_on(session, now, self._until)

    def _refuse_if_need_be(self) -> None:
        if found := list(dict.fromkeys(self._conflicts)):
            listed = "".join(f"\n- {each[:1].upper()}{each[1:]}" for each in found)
            raise OmniaError(
                "conflict", f"{self._store.label} cannot take this source, so nothing was written.{listed}"
            )


def _comes_before(cue: Cue, write: Write) -> bool:
    return write.tick is not None and script.tick_of(cue) + (write.op == "advance") <= write.tick
