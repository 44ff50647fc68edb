"""Where the rules, the ontology and the scenarios are: inside the wheel, or beside the package in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

RULES = _ROOT / "rules"
_SCENARIOS = _ROOT / "scenarios"
STARTER = _SCENARIOS / "starter"
ONTOLOGY = _ROOT / "ontology" / "omnia.ttl"


def scenarios() -> dict[str, Path]:
    """Each is a file or a folder."""
    folders = (path.parent for path in _SCENARIOS.glob("*/world.ttl") if path.parent != STARTER)
    return {path.stem: path for path in sorted((*_SCENARIOS.glob("*.ttl"), *folders))}
