"""The docs site: it builds, breaks on a broken link, and needs no network."""

import re
import shutil

import pytest
from click.testing import CliRunner
from mkdocs.__main__ import cli

from tests.support.browser import browser, needs_chromium  # noqa: F401
from tests.support.paths import ROOT


def build(root, site):
    return CliRunner().invoke(cli, ["build", "--config-file", str(root / ".mkdocs.yml"), "--site-dir", str(site)])


def test_every_page_is_built_listed_and_searchable_with_nothing_from_the_network(tmp_path):
    result = build(ROOT, tmp_path)
    assert result.exit_code == 0, result.output
    home, index = (tmp_path / "index.html").read_text("utf-8"), (tmp_path / "search/pages.js").read_text("utf-8")
    menu = home[: home.index('role="main"')]
    for page in (ROOT / "docs").rglob("*.md"):
        address = page.relative_to(ROOT / "docs").with_suffix(".html").as_posix()
        assert f'href="{address}"' in menu
        assert f'"{address}"' in index
    for page in tmp_path.rglob("*.html"):
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="(https?:)?//', page.read_text("utf-8"))


@pytest.mark.parametrize(("link", "builds"), [("two.md#there", True), ("gone.md", False), ("two.md#gone", False)])
def test_a_broken_link_or_anchor_fails_the_build(link, builds, tmp_path):
    shutil.copy(ROOT / ".mkdocs.yml", tmp_path)
    shutil.copytree(ROOT / "docs/site", tmp_path / "docs/site")
    (tmp_path / "README.md").write_text("# Home\n\n[One](docs/one.md)")
    (tmp_path / "docs/one.md").write_text(f"# One\n\n[Two]({link})")
    (tmp_path / "docs/two.md").write_text("# Two\n\n## There")
    assert (build(tmp_path, tmp_path / "site").exit_code == 0) == builds


@needs_chromium
@pytest.mark.thorough
def test_search_ranks_sections_and_needs_only_some_words(browser, tmp_path):  # noqa: F811
    assert build(ROOT, tmp_path).exit_code == 0
    page = browser.new_page()
    for sought, wanted in (
        ("how do I hide a secret", "how-to/hide-a-secret.html#"),
        ("hide a secret from the prompt with a guard zzyzx", "#guards"),
        ("o:persona", "guides/voicing.html#persona"),
        ("nginx", "reference/host.html#several-hosts"),
    ):
        page.goto(f"{(tmp_path / 'search.html').as_uri()}?q={sought}")
        page.wait_for_selector("#mkdocs-search-results a")
        found = page.locator("#mkdocs-search-results a").evaluate_all("all => all.map(a => a.href)")
        assert any(wanted in each for each in found[:6]) and all("#" in each for each in found), (sought, found[:6])
