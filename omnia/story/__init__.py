"""Voicing and play: models act inside the world. docs/reference/turns.md describes them."""

from omnia.knowledge.requests.replies import Reached
from omnia.story.ask_character import ask
from omnia.story.game import Game
from omnia.story.results import Answer, Beat, Call, Claimed, Line, Move, Turn, View

__all__ = ["Answer", "Beat", "Call", "Claimed", "Game", "Line", "Move", "Reached", "Turn", "View", "ask"]
