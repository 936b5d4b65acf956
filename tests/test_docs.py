"""The manual matches the code."""

import re
from pathlib import Path

import pytest
from scripted import Scripted
from support import HashEmbedder

import memlab
from memlab.store.sql.tables import metadata

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "README.es.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_words(page):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", prose(ROOT / "docs" / page)))))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page_and_lesson():
    readme = prose(ROOT / "README.md")
    for path in [*PAGES[1:], *(ROOT / "notebooks").glob("*.ipynb")]:
        assert f"({path.relative_to(ROOT).as_posix()})" in readme


def test_the_architecture_page_names_every_folder_and_table():
    folders = {path.parent.name for path in (ROOT / "memlab").glob("*/__init__.py")}
    assert {*folders, *metadata.tables} <= code_words("architecture.md")


CORE = "schema policy timeline reconcile events gate ranking packing context tools".split()  # noqa: SIM905


@pytest.mark.parametrize("place", ["README.md", "docs/architecture.md", "memlab/__init__.py"])
def test_the_core_is_given_in_one_order_and_at_its_true_length(place):
    text = (ROOT / place).read_text(encoding="utf-8")
    assert [name for name in re.findall(r"(\w+)\.py\b", text) if name in CORE][: len(CORE)] == CORE
    lines = sum(len((ROOT / f"memlab/{name}.py").read_text(encoding="utf-8").splitlines()) for name in CORE)
    if place != "docs/architecture.md":  # that page gives no length
        [said] = re.findall(r"about ([\d,]+) lines", text)
        assert int(said.replace(",", "")) == pytest.approx(lines, rel=0.05)


def test_the_package_has_few_loose_files_and_only_the_store_uses_its_private_parts():
    package = ROOT / "memlab"
    assert len([path for path in package.iterdir() if path.is_file()]) <= 18
    outside = (path for path in package.rglob("*.py") if package / "store" not in path.parents)
    assert not [
        path for path in outside if re.search(r"\._(access|parts)\b", path.read_text(encoding="utf-8"))
    ]


@pytest.mark.parametrize(
    "page", ["library", "agent", "models", "langgraph", "assistant", "lifecycle", "time", "server", "api"]
)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    """The examples assert what the page claims. Both models are stand-ins."""
    stores, real_store = [], memlab.Store

    def open_store(*arguments, **options):
        stores.append(real_store(*arguments, **options, embedder=HashEmbedder()))
        return stores[-1]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(memlab, "Store", open_store)
    monkeypatch.setattr("memlab.llm.load_model", lambda name: Scripted())
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names := {})
    assert stores
    if page in ("lifecycle", "time"):
        assert names["ana"].list() and names["store"].verify()
    for store in stores:
        with store:
            store.verify()
