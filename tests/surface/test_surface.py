"""Nothing public goes. Additions pass, and `python -m tests.surface` records them."""

import pytest

from tests import surface


@pytest.mark.parametrize("part", surface.PARTS)
def test_all_that_was_public_still_is(part):
    promised = {line for line in surface.recorded() if line.startswith(f"{part} ")}
    assert promised
    assert sorted(promised - surface.lines_of(part)) == []
