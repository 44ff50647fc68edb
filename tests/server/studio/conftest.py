import shutil

import pytest

from omnia import bundled
from tests.support.browser import DESK, Served, browser, visit  # noqa: F401
from tests.support.studio import app_of


@pytest.fixture
def mill(tmp_path):
    return shutil.copytree(bundled.STARTER, tmp_path / "mill")


class _Studio(Served):
    def __init__(self, open_page, saves):
        super().__init__()
        self._open_page, self._saves = open_page, saves

    def serve(self, source, **models):
        self.stop()
        app = app_of(source, self._saves, **models)
        self.start(app, app.stop)

    def __call__(self, source, at="", size=DESK, **models):
        self.serve(source, **models)
        return self._open_page(f"{self.url}/{at}", size)


@pytest.fixture
def studio(visit, tmp_path):  # noqa: F811
    """Serve a source, and open its page."""
    served = _Studio(visit, tmp_path / "games")
    yield served
    served.stop()
