"""The evidence ledger, and rule sets that guard a SQLite file. docs/guides/ledger.md describes them."""

from omnia.ledger.evidence import Ledger
from omnia.ledger.target import Target
from omnia.ledger.verdicts import Refused

__all__ = ["Ledger", "Refused", "Target"]
