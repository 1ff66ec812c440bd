"""The manual's snippets run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from psoengine.spec.base import parse
from psoengine.spec.files import parse_study
from psoengine.spec.study import StudySpec
from tests.support.cluster import Cluster

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run_snippets(page):
    """A page's snippets may build on each other."""
    names = {}
    for snippet in blocks(ROOT / page, "python"):
        exec(snippet, names)
    return names


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text())
    ]
    assert len(links) > 50
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {link}")
    assert broken == []


def test_study_files_are_valid():
    documents = [parse_study(block.encode()) for page in PAGES for block in blocks(page, "yaml")]
    assert len(documents) > 10
    for document in documents:
        parse(StudySpec, {"objective": {"kind": "external"}} | document)


@pytest.mark.parametrize(
    "page", ["search.md", "spaces.md", "expressions.md", "large-budgets.md", "../README.md"]
)
def test_the_librarys_snippets_run(page):
    assert run_snippets(f"docs/{page}").keys() & {"Swarm", "Space", "Expression", "minimize"}


def test_the_clients_snippets_run(tmp_path, monkeypatch):
    with Cluster(tmp_path) as cluster:
        server = cluster.server("--workers", 1)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("PSOENGINE_URL", server.url)
        monkeypatch.setenv("PSOENGINE_TOKEN", server.token)
        names = run_snippets("docs/python.md")
    assert names["best"]["params"]["x"] == pytest.approx(2, abs=0.2)
    assert (tmp_path / "model.joblib").exists()
