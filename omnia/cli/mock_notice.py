"""Every command that uses models starts by saying which roles the mock plays."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from omnia.cli import output

if TYPE_CHECKING:
    from omnia.llm import Models

_OF_A_STORY = ("actor", "decoder", "extractor", "architect", "appraiser", "summariser")
_NO_PROVIDER = (
    "No provider is set, so the mock plays every role: rules of thumb, and no language model. See --provider."
)


def of_story(models: "Models", roles: Sequence[str] = _OF_A_STORY) -> None:
    if models.is_default:
        _take_over()
        output.note(_NO_PROVIDER)
    else:
        of_roles(models.describe, roles)


def of_roles(describe: Callable[[str], str], roles: Sequence[str], where: str = "") -> None:
    from omnia.llm.router import mock_notice

    _take_over()
    mocked = [role for role in roles if describe(role) == "mock"]
    was_asked_for = len(mocked) == len(roles) and click.get_current_context().params.get("provider") == "mock"
    if mocked and not was_asked_for:
        output.note(where + mock_notice(mocked))


def _take_over() -> None:
    """The library's own warning would say it again, and name roles that this command does not use."""
    from omnia.llm.router import MOCK_LOG

    MOCK_LOG.disabled = True
    click.get_current_context().call_on_close(lambda: setattr(MOCK_LOG, "disabled", False))
