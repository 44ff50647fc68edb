"""`upgrade`: carry a save to a new version of its source. docs/reference/upgrades.md describes it."""

from omnia.patch.files import upgrade
from omnia.patch.replies import Change, Had, Upgraded

__all__ = ["Change", "Had", "Upgraded", "upgrade"]
