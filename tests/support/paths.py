from pathlib import Path

ROOT = Path(__file__).parents[2]
OLD_FILES = ROOT / "tests" / "old_files"
# Other people's data, which is not in the repository. Its tests are skipped without it.
SHARED = ROOT.parent / "shared"
