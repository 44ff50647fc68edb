"""Omnia: who may know what, at which tick, in a story whose characters are played by language models."""

import importlib
from typing import TYPE_CHECKING, Any

from omnia.errors import OmniaError

if TYPE_CHECKING:
    from omnia.patch import upgrade
    from omnia.story import Game, ask, say, vet
    from omnia.world import World

__all__ = ["Game", "OmniaError", "World", "ask", "say", "upgrade", "vet"]

# Imported on first use, so that `omnia --help` loads no heavy library.
_HOMES = {
    "World": "omnia.world",
    "upgrade": "omnia.patch",
    **dict.fromkeys(("Game", "ask", "say", "vet"), "omnia.story"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'omnia' has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name]), name)
