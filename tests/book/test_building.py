"""The parts of the book's builder that need no Sphinx: its pages, its folder and its check of the links."""

import pytest
from book.checking import faults
from book.folder import check_folder, fill_folder
from book.pages import LEFT_OUT, write_pages

import memlab


def folder_with(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def texts_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


@pytest.mark.parametrize(
    "path",
    ["solutions/week01.ipynb", "solutions/checks/week01.py", "exercises/quizzes/week01.toml", "tests/a.toml"],
)
def test_a_link_to_source_shows_it_and_a_link_to_an_answer_does_not(tmp_path, path):
    files = {"README.md": f"# A\n[a]({path}) [b](memlab/gate.py)", path: "SECRET", "memlab/gate.py": "# ```"}
    write_pages(folder_with(tmp_path / "course", files), tmp_path / "pages", "en")
    pages = texts_in(tmp_path / "pages")
    assert "````python\n# ```\n````" in pages["source/memlab/gate.py-page.md"]
    assert LEFT_OUT in pages[f"source/{path}-page.md"]
    assert "SECRET" not in str(pages)


def test_both_languages_have_the_same_pages_and_english_fills_the_gaps(tmp_path):
    files = {"README.md": "# Course", "README.es.md": "# Curso\n[MIT](LICENSE)", "LICENSE": "MIT"}
    course = folder_with(tmp_path / "course", files | {"docs/plans/week15.md": "# Plan"})
    for language in ("en", "es"):
        write_pages(course, tmp_path / language, language)
    english, spanish = texts_in(tmp_path / "en"), texts_in(tmp_path / "es")
    assert english.keys() == spanish.keys()
    assert "# Course" in english["index.md"] and "# Curso" in spanish["index.md"]
    assert "written_in: en" in spanish["docs/plans/week15.md"]
    assert "/docs/plans/week15" in spanish["docs/plans/index.md"]


def test_a_book_replaces_an_earlier_book_unless_something_was_added_to_it(tmp_path):
    out, course = tmp_path / "out", tmp_path / "course"
    fill_folder(out, folder_with(tmp_path / "first", {"en/old.html": "old"}), course)
    fill_folder(out, folder_with(tmp_path / "second", {"en/new.html": "new"}), course)
    assert [path.name for path in (out / "en").iterdir()] == ["new.html"]
    before = texts_in(folder_with(out, {"en/notes.txt": "mine"}))
    with pytest.raises(memlab.InvalidInput, match="holds en/notes.txt"):
        fill_folder(out, tmp_path / "first", course)
    assert texts_in(out) == before


@pytest.mark.parametrize("name", [".DS_Store", "Thumbs.db", "Desktop.ini", "._index.html", "__MACOSX/en/a"])
def test_a_file_managers_own_files_do_not_stop_a_book_or_the_next_one(tmp_path, name):
    out, site = tmp_path / "out", folder_with(tmp_path / "site", {"en/index.html": "new"})
    for _ in range(2):
        folder_with(out, {name: '<a href="lost.html">'})
        fill_folder(out, site, tmp_path / "course")
        folder_with(out / "en", {name: ""})
    assert (out / "en/index.html").read_text("utf-8") == "new"
    assert (out / name).exists()
    assert faults(out) == []


def test_a_page_is_not_read_from_the_file_that_macos_keeps_beside_it(tmp_path):
    course = folder_with(tmp_path / "course", {"README.md": "# A", "docs/api.md": "# B"})
    (course / "docs/._api.md").write_bytes(b"\x00\x05\x16\x07\xff")
    write_pages(course, tmp_path / "pages", "en")
    assert [name for name in texts_in(tmp_path / "pages") if "api" in name] == ["docs/api.md"]


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("mine", "holds notes.txt"),
        ("mine/notes.txt", "is a file"),
        ("docs/site", "outside"),
        ("pages", "holds .git"),
    ],
)
def test_a_folder_that_is_not_free_is_refused(tmp_path, name, named):
    with pytest.raises(memlab.InvalidInput, match=named):
        check_folder(folder_with(tmp_path, {"mine/notes.txt": "", "pages/.git/HEAD": ""}) / name, tmp_path)


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<a href="b.html#a%C3%B1o"></a><a href="#"></a><a href="https://example.org/"></a>', None),
        ('<img src="data:image/png;base64,AA"><pre>url(https://example.org/)</pre>', None),
        ('<a href="b.html#year">', "no such anchor"),
        ('<a href="c.html">', "not a file"),
        ('<a href="/b.html">', "not a file"),
        ('<a href="../outside.html">', "not a file"),
        ('<img src="lost.png">', "not a file"),
        ('<script src="https://example.org/a.js"></script>', "another host"),
        ('<link rel="stylesheet" href="//example.org/a.css">', "another host"),
        ('<style>@import "https://example.org/a.css";</style>', "another host"),
        ('<p style="background: url(https://example.org/a.png)">', "another host"),
    ],
)
def test_the_check_finds_each_kind_of_fault(tmp_path, html, fault):
    folder_with(tmp_path, {"site/a.html": html, "site/b.html": '<p id="año">', "outside.html": ""})
    assert [fault in found for found in faults(tmp_path / "site")] == ([True] if fault else [])
