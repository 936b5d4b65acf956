"""Shows the course's English texts in another language, from the gettext catalogues in `translations`.

A text is translated where it is shown, never where it is made. So grades, stored results and requests to a model
are the same in every language. By then an f-string is already filled in, and gettext, which finds only exact texts,
would miss it. So `Catalogue` also finds a text by the fixed words of its template, as in "{count} words".
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from memlab._support.folders import listed
from memlab._support.material import material
from memlab.errors import InvalidInput

ENGLISH = "en"
LANGUAGES = (ENGLISH, "es")
MARKER = "language.txt"  # lies beside translated notebooks, and tells their kernels which language to show
PLACEHOLDER = re.compile(r"\{(\w+)\}")
TEMPLATE = "python-brace-format"  # gettext's flag for a passage that has placeholders
_chosen: ContextVar[str] = ContextVar("language", default="")


def known(language: str) -> str:
    if language not in LANGUAGES:
        raise InvalidInput(f"The course has no language {language!r}. It has: {', '.join(LANGUAGES)}.")
    return language


def language_of(folder: Path) -> str:
    """The language of the notebooks in a folder."""
    marker = folder / MARKER
    named = marker.read_text("utf-8-sig", "replace").strip() if marker.is_file() else ""
    return named if named in LANGUAGES else ENGLISH


def shown_language() -> str:
    """A kernel runs in the folder of its notebook."""
    return _chosen.get() or language_of(Path())


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _chosen.set(known(language))
    try:
        yield
    finally:
        _chosen.reset(token)


def phrase(text: str) -> str:
    """Marks a text for the catalogues. It is translated later, where it is shown."""
    return text


def tr(text: str) -> str:
    """The text in the language being shown. What has no translation stays as it is."""
    language = shown_language()
    return text if language == ENGLISH else _catalogue(language).translate(text)


def catalogue_files(language: str) -> list[Path]:
    """Those of the solutions lie with the solutions, so that neither a wheel nor a handout has them."""
    folders = (material() / "translations", material() / "solutions/translations")
    return [path for folder in folders for path in listed(folder / language, "*.po")]


def pattern(template: str) -> re.Pattern[str]:
    """Matches what an f-string with this template can give."""
    pieces = enumerate(PLACEHOLDER.split(template))
    return re.compile("".join(f"(?P<{piece}>.*?)" if n % 2 else re.escape(piece) for n, piece in pieces))


class Catalogue:
    def __init__(self, passages: dict[str, str], templates: list[str]) -> None:
        self.passages = passages
        longest_first = sorted(templates, key=lambda template: -len(PLACEHOLDER.sub("", template)))
        self.templates = [(pattern(template), passages[template]) for template in longest_first]

    def translate(self, text: str) -> str:
        """Tries the whole text, then each line, then the templates, and then a label and its value."""
        if text in self.passages:
            return self.passages[text]
        if "\n" in text:
            return "\n".join(map(self.translate, text.split("\n")))
        for english, translation in self.templates:
            if found := english.fullmatch(text):
                return self._fill(translation, found)
        label, colon, value = text.partition(": ")
        return self._part(label) + colon + self._part(value) if colon else text

    def _fill(self, translation: str, found: re.Match[str]) -> str:
        def value(place: re.Match[str]) -> str:
            is_quoted = translation[: place.start()].endswith(("“", "«"))  # these are someone's own words
            return found[place[1]] if is_quoted else "; ".join(map(self._part, found[place[1]].split("; ")))

        return PLACEHOLDER.sub(value, translation)

    def _part(self, text: str) -> str:
        """Within a text, a single word is a name, and what opens with a bracket or a quote is a Python value."""
        is_prose = " " in text and text[0].isalnum() and text.count(": ") < 10
        return self.translate(text) if is_prose else text


@cache
def _catalogue(language: str) -> Catalogue:
    import polib

    files = [polib.pofile(str(path), encoding="utf-8") for path in catalogue_files(language)]
    entries = [entry for file in files for entry in file.translated_entries()]
    return Catalogue({e.msgid: e.msgstr for e in entries}, [e.msgid for e in entries if TEMPLATE in e.flags])
