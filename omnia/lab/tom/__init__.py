"""Published theory-of-mind stories, played through the engine. See docs/reference/theory-of-mind.md."""

from omnia.lab.tom.scoring import Score, score
from omnia.lab.tom.stories import read_stories

__all__ = ["Score", "read_stories", "score"]
