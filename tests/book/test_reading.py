"""The whole book in a browser, served from a sub-path. Building it is slow, so MEMLAB_BOOK names one that is built."""

import os
import re
import tomllib
from functools import partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.skipif("MEMLAB_BOOK" not in os.environ, reason="MEMLAB_BOOK names no built book.")
ROOT = Path(__file__).parents[2]
BOOK = Path(os.environ.get("MEMLAB_BOOK", "")).resolve()
LESSON = "notebooks/03_relevance_recency_confidence.html"
PATIENCE = 60_000  # milliseconds


def pages(language):
    return sorted(path.relative_to(BOOK / language).as_posix() for path in (BOOK / language).rglob("*.html"))


@pytest.fixture(scope="module")
def site():
    handler = partial(SimpleHTTPRequestHandler, directory=BOOK.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{BOOK.name}/"
        server.shutdown()


@pytest.fixture
def page(chromium, site):
    """A phone. A script's error, a missing file or a request that leaves the book fails the test."""
    trouble = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(base_url=site, viewport={"width": 390, "height": 844}, locale="es-MX")
        elsewhere = re.compile(f"^(?!{re.escape(site)})")
        page.route(elsewhere, lambda route: (trouble.append(route.request.url), route.abort()))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("response", lambda response: response.status < 400 or trouble.append(response.url))
        yield page
    assert trouble == []


@pytest.mark.parametrize("language", ["en", "es"])
def test_every_page_fits_a_phone_and_has_its_pictures(page, language):
    for name in (name for name in pages(language) if not name.startswith("source/")):
        page.goto(f"{language}/{name}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, name
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), name


def test_the_book_opens_in_the_readers_language_and_the_switch_stays_on_the_page(page, site):
    page.goto("index.html", wait_until="commit")
    page.wait_for_url(f"{site}es/index.html")
    page.goto("es/docs/architecture.html")
    expect(page.locator(".notice")).to_have_text("Esta página solo está disponible en inglés.")
    page.get_by_role("link", name="English", exact=True).click()
    page.wait_for_url(f"{site}en/docs/architecture.html")
    assert page.locator(".notice").count() == 0
    assert page.locator(".diagram").count() == (ROOT / "docs/architecture.md").read_text("utf-8").count(
        "```mermaid"
    )


def test_the_theme_follows_the_system_and_the_button_overrides_it(page):
    page.emulate_media(color_scheme="dark")
    page.goto("en/index.html")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.locator(".theme-toggle:visible").click()
    page.goto(f"es/{LESSON}")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


@pytest.mark.parametrize(("language", "words"), [("en", "half-life"), ("es", "tradujo FAISS")])
def test_the_search_finds_a_lesson(page, language, words):
    page.goto(f"{language}/search.html?q={words}")
    expect(page.locator(f"#search-results a[href*='{LESSON}']").first).to_be_visible(timeout=PATIENCE)


def test_every_lesson_is_there_with_a_still_picture_of_each_widget():
    assert pages("en") == pages("es")
    for lesson in ROOT.glob("notebooks/*.ipynb"):
        html = (BOOK / "en/notebooks" / f"{lesson.stem}.html").read_text("utf-8")
        assert html.count("(a still picture") == lesson.read_text("utf-8").count("(a still picture")


def code_in(folder):
    notebooks = [nbformat.read(path, 4) for path in ROOT.glob(f"{folder}/*.ipynb")]
    return [cell for notebook in notebooks for cell in notebook.cells if cell.cell_type == "code"]


def words_of(html):
    """Only the letters and digits, so that neither Markdown nor HTML hides a match."""
    return re.sub(r"[\W_]", "", unescape(re.sub("<.*?>", "", html)))


def test_no_quiz_key_is_there():
    for path in ROOT.glob("exercises/quizzes/*.toml"):
        html = (BOOK / "en/exercises" / f"{path.stem}.html").read_text("utf-8")
        text, questions = words_of(html), tomllib.loads(path.read_text("utf-8"))["question"]
        assert len(re.findall(r"answer\d+exercisemark", text)) == len(questions)
        reasons = [words_of(option["why"]) for question in questions for option in question["option"]]
        assert not [reason for reason in reasons if len(reason) > 40 and reason in text]


@pytest.mark.parametrize("language", ["en", "es"])
def test_no_solution_is_there(language):
    assert not [name for name in pages(language) if name.startswith("solutions/")]
    text = words_of("".join(path.read_text("utf-8") for path in (BOOK / language).glob("exercises/*.html")))
    starters = {cell.source for cell in code_in("exercises")}
    answers = {cell.source for cell in code_in("solutions")} - starters
    assert answers
    assert not [answer for answer in answers if re.sub(r"[\W_]", "", answer) in text]


def test_the_book_holds_nothing_but_its_two_languages_and_a_front_page():
    assert {path.name for path in BOOK.iterdir() if path.name[0] != "."} == {"en", "es", "index.html"}
