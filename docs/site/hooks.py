"""MkDocs hooks: the README is the home page and its table is the menu, and search works with no server."""

import re
from pathlib import Path

from mkdocs.structure.files import File

_INTO_DOCS = re.compile(r"""(?<=\]\()docs/|(?<=src=")docs/""")
_ROW = re.compile(r"^\| (.+?) \| (.+) \|$", re.MULTILINE)
_PAGE = re.compile(r"\]\(docs/([^)#]+)")


def on_files(files, config):
    readme = (Path(config.docs_dir).parent / "README.md").read_text("utf-8")
    rows = ((part, _PAGE.findall(links)) for part, links in _ROW.findall(readme))
    config.nav = [{"Home": "index.md"}, *({part: pages} for part, pages in rows if pages)]
    files.append(File.generated(config, "index.md", content=_INTO_DOCS.sub("", readme)))
    return files


def on_post_build(config):
    """A page on the disk may start no worker and fetch no file, so the index becomes a script."""
    search = Path(config.site_dir) / "search"
    (search / "pages.js").write_text(f"showResults({(search / 'search_index.json').read_text('utf-8')});", "utf-8")
    (search / "main.js").write_text(Path(__file__).with_name("search.js").read_text("utf-8"), "utf-8")
