"""The classes of moment. A model chooses among them, and never sees or gives a number."""

from typing import NamedTuple

from omnia.knowledge.requests.emotions import Moment, amounts_in


class Class(NamedTuple):
    # For the model that chooses, of "you".
    means: str
    feels: dict[str, float]
    # After so many turns it counts 1/e of what it did.
    fades: float


_TABLE: dict[Moment, tuple[str, str, float]] = {
    "kindness": ("someone helps you, or gives you something", "joy 2, gratitude 3", 30),
    "rescue": ("someone saves you, or one you love", "joy 3, gratitude 9, arousal 2, social drive 2", 500),
    "affection": ("someone shows you love or friendship", "joy 3, hope 1, social drive 3", 60),
    "praise": ("you are praised or honoured", "joy 2, pride 3, dominance 1", 15),
    "promise": ("someone makes you a promise", "hope 3, gratitude 1", 300),
    "apology": ("someone apologises to you", "anger -2, distress -1, gratitude 1", 20),
    "success": ("you get what you were after", "joy 3, pride 3, dominance 2", 20),
    "failure": ("you fail at something that matters to you", "distress 2, shame 2, dominance -2", 15),
    "quarrel": ("you have sharp words with someone", "anger 2, distress 1, arousal 2", 5),
    "insult": ("someone slights or mocks you", "anger 3, shame 1, arousal 1", 20),
    "threat": ("someone threatens you", "fear 4, anger 1, arousal 3, dominance -2", 40),
    "attack": ("someone harms you, or tries to", "fear 5, anger 6, distress 3, arousal 4", 200),
    "betrayal": ("someone you trusted deceives or betrays you", "anger 9, distress 5, social drive -3", 500),
    "loss": ("you lose someone or something dear", "distress 9, arousal -2, social drive -2", 500),
    "humiliation": ("you are shamed before others", "shame 6, anger 3, dominance -3, social drive -3", 150),
    "wrongdoing": ("you do what you hold to be wrong", "shame 4, fear 2, distress 1", 150),
    "alarm": ("something startles or frightens you", "fear 3, arousal 4", 5),
}
MOMENTS = {name: Class(means, amounts_in(feels), fades) for name, (means, feels, fades) in _TABLE.items()}
