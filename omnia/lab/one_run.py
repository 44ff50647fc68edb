"""Play one run, or a stretch of it. This is all that a worker does, and all that it needs comes in the `Job`."""

import functools
import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import Field

from omnia.errors import OmniaError
from omnia.graph import log
from omnia.knowledge.read.reader import cost_of
from omnia.knowledge.requests.replies import Reply
from omnia.lab import leaks, scores, spread, world_bytes
from omnia.lab.experiment import Condition, Tracked
from omnia.lab.leaks import Leak
from omnia.lab.scores import Scores
from omnia.lab.shared_context import shared_view
from omnia.lab.utterances import read_thoughts, utterances_of
from omnia.llm import Completion, ModelError, Models, Request
from omnia.llm.mock import Mock
from omnia.llm.model import Send
from omnia.story import Call, Game, Turn
from omnia.story.failures import Failures
from omnia.story.game import show_actors
from omnia.world import World, session_of

# A run comes back to be saved after so long, which bounds what a kill loses.
STRETCH_SECONDS = 20.0

# The recorded calls, by their prompts and seeds.
Tape = Mapping[tuple[str, int], Call]


class Spend(NamedTuple):
    calls: float = 0
    tokens: float = 0


UNLIMITED = Spend(float("inf"), float("inf"))


@dataclass(frozen=True)
class Job:
    condition: Condition
    number: int
    image: bytes = field(repr=False)
    track: dict[str, dict[str, Any]]
    allowance: Spend = UNLIMITED
    tape: Tape | None = field(default=None, repr=False)
    # The mock stands in for every model.
    is_dry: bool = False


class Outcome(Reply):
    status: Literal["done", "unfinished", "failed"]
    seed: int
    error: str | None = None
    scores: Scores = Field(default_factory=dict)
    curves: dict[str, list[float]] = Field(default_factory=dict)
    # What the narrator reads of each turn.
    transcript: list[list[str]] = Field(default_factory=list)
    leaks: list[Leak] = Field(default_factory=list)

    @property
    def spend(self) -> Spend:
        calls, sent, received = (self.scores.get(key) or 0 for key in ("calls", "input_tokens", "output_tokens"))
        return Spend(calls, sent + received)


class _Spent(Exception):
    """The allowance has run out. The turn takes up its replies when the run goes on."""


def seed_of(seed: int, number: int) -> int:
    """Run N has the same seed in every condition, so that runs part only where conditions make them."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{number}".encode()).digest()[:4]) >> 1


def tape_of(world: World) -> Tape:
    entries = (data for _, data in log.entries(session_of(world).store, "call"))
    return {(data["prompt"], data["seed"]): Call(**data) for data in entries}


def _tokens(prompt: str, reply: str, sent: int = 0, received: int = 0) -> tuple[int, int]:
    """Where a server counts none, four characters are a token."""
    return (sent, received) if sent or received else (cost_of(prompt), cost_of(reply))


class _Meter:
    """Every call passes here, to be counted, stopped or answered from the tape."""

    def __init__(self, job: Job) -> None:
        self._job, self._calls, self._tokens = job, 0, 0

    def __call__(self, request: Request, send: Send) -> Completion:
        job = self._job
        if self._calls >= job.allowance.calls or self._tokens >= job.allowance.tokens:
            raise _Spent
        self._calls += 1
        if job.tape is not None:
            return _replayed(job.tape, request)
        try:
            reply = Mock().complete(request) if job.is_dry else send(request)
        except ModelError as error:
            self._tokens += sum(_tokens(request.prompt, error.reply))
            raise
        self._tokens += sum(_tokens(request.prompt, reply.text, reply.input_tokens, reply.output_tokens))
        return reply


def _replayed(tape: Tape, request: Request) -> Completion:
    call = tape.get((request.prompt, request.seed))
    if call is None:
        remedy = "It ended here, or was made with another experiment, seed or Omnia."
        raise OmniaError("conflict", f"the recording has no reply to this prompt for the {request.role}. {remedy}")
    if call.error:
        raise ModelError(call.error, call.reply)
    return Completion(call.reply, call.model, call.input_tokens, call.output_tokens)


def _models(job: Job) -> Models:
    config = job.condition.models
    seed = seed_of(config.get("seed", 0), job.number)
    roles = {
        name: role | ({"seed": seed_of(role["seed"], job.number)} if "seed" in role else {})
        for name, role in config.get("roles", {}).items()
    }
    stand_in = {"embeddings": "mock"} if job.is_dry and "embeddings" in config else {}
    return Models(config=config | {"seed": seed, "roles": roles} | stand_in).through(_Meter(job))


def play(job: Job) -> tuple[Outcome, bytes]:
    """How the run stands, and its world."""
    condition, models = job.condition, _models(job)
    with world_bytes.opened(job.image, f"{condition.name} {job.number}") as world:
        game = Game(
            world,
            provider=models,
            budget=condition.view_budget,
            max_calls=condition.max_calls,
            keep_unheld=condition.keep_unheld,
        )
        if condition.context == "shared":
            show_actors(game, functools.partial(shared_view, session_of(world), condition.instruction))
        standing: dict[str, Any]
        try:
            standing = {"status": "done" if _played_out(game, job) else "unfinished"}
        except _Spent:
            standing = {"status": "unfinished"}
        except OmniaError as error:
            standing = {"status": "failed", "error": f"turn {game.turn + 1}: {error.message}"}
        turns, calls = list(game.transcript()), list(game.calls())
        track = {name: Tracked(**each) for name, each in job.track.items()}
        found, curves = _scored(game, track, turns, calls) if standing["status"] == "done" else ({}, {})
        outcome = Outcome(
            **standing,
            seed=models.seed,
            scores=found | _cost(world, turns, calls),
            curves=curves,
            transcript=leaks.transcript_of(turns),
            leaks=leaks.among(turns, track),
        )
        return outcome, world_bytes.image_of(world)


def _played_out(game: Game, job: Job) -> bool:
    ends, failures = time.monotonic() + STRETCH_SECONDS, Failures()
    while game.turn < job.condition.turns and game.next_actor is not None:
        try:
            game.play()
        except ModelError as error:
            failures.add(error)
            # A recording may go on past failures, if its run was tried again.
            if failures.are_too_many and job.tape is None:
                raise
        else:
            failures.clear()
            if time.monotonic() > ends and game.turn < job.condition.turns:
                return False
    read_thoughts(game.world, game.models, list(game.transcript()))
    return True


def _scored(
    game: Game, track: Mapping[str, Tracked], turns: list[Turn], calls: list[Call]
) -> tuple[Scores, dict[str, list[float]]]:
    world = game.world
    tracked, curves = spread.scored(world, turns, calls, track)
    utterances = list(utterances_of(world, turns))
    cast = sorted({turn.actor for turn in turns} | {agent.id for agent in spread.cast_of(world)})
    return tracked | scores.of_lines(utterances) | scores.of_minds(world, utterances, cast, game.tick), curves


def _cost(world: World, turns: list[Turn], calls: list[Call]) -> Scores:
    tokens = [_tokens(call.prompt, call.reply, call.input_tokens, call.output_tokens) for call in calls]
    return {
        "turns": len(turns),
        "failed_turns": sum(1 for _ in log.entries(session_of(world).store, "take")),
        "calls": len(calls),
        "input_tokens": sum(sent for sent, _ in tokens),
        "output_tokens": sum(received for _, received in tokens),
    }
