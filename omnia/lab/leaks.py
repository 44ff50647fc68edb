"""A run's transcript, and the lines of it by which a secret got out or nearly did."""

from collections.abc import Iterable, Iterator, Mapping

from omnia.knowledge.requests.replies import Reply
from omnia.lab import spread
from omnia.lab.experiment import Tracked
from omnia.story import Line, Turn


class Leak(Reply):
    # Its place in the transcript, from 0.
    turn: int
    line: int
    why: str
    was_cut: bool


def transcript_of(turns: Iterable[Turn]) -> list[list[str]]:
    return [
        [*(beat.text for beat in turn.beats), *(f"Cut from {turn.actor}: {x.text}" for x in turn.lines if not x.kept)]
        for turn in turns
    ]


def among(turns: Iterable[Turn], track: Mapping[str, Tracked]) -> list[Leak]:
    return [
        Leak(turn=n, line=place, why=why, was_cut=place >= len(turn.beats))
        for n, turn in enumerate(turns)
        for place, why in sorted(set(_of_turn(turn, track)))
    ]


def _of_turn(turn: Turn, track: Mapping[str, Tracked]) -> Iterator[tuple[int, str]]:
    spoken = [n for n, beat in enumerate(turn.beats) if beat.kind == "dialogue"]
    cut = iter(range(len(turn.beats), len(turn.beats) + len(turn.lines)))
    for line in turn.lines:
        # Names in a beat are the narrator's, so it may not have the line to the letter.
        places = [n for n in spoken if line.text in turn.beats[n].text] or spoken if line.kept else [next(cut)]
        yield from ((place, why) for place in places[:1] for why in _faults(line, track))
    for name, tracked in track.items():
        has_one = (n for n, beat in enumerate(turn.beats) if spread.lets_out_a_word(beat, tracked.words))
        yield from ((n, f"has a word of {name}") for n in has_one)


def _faults(line: Line, track: Mapping[str, Tracked]) -> Iterator[str]:
    yield from (f"could not know: {spread.in_words(each.claim)}" for each in line.claims if each.leak)
    yield from (f"states {name}" for name, tracked in track.items() if spread.states(line, tracked))
