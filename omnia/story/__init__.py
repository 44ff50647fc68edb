"""Voicing and play: models act inside the world. docs/reference/turns.md describes them."""

from omnia.knowledge.requests.replies import Reached
from omnia.story.ask_character import ask
from omnia.story.game import Game
from omnia.story.results import Answer, Beat, Call, Claimed, Line, Move, Note, Notebook, Sentence, Turn, Vetted, View
from omnia.story.vet_speech import say, vet

__all__ = [
    "Answer",
    "Beat",
    "Call",
    "Claimed",
    "Game",
    "Line",
    "Move",
    "Note",
    "Notebook",
    "Reached",
    "Sentence",
    "Turn",
    "Vetted",
    "View",
    "ask",
    "say",
    "vet",
]
