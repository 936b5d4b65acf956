"""A course, and how to read a catalogue of them from a CSV file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from memlab._support.text import fold
from memlab.adviser.company.stance import stances
from memlab.adviser.company.table import Row, read_table
from memlab.adviser.company.words import FORMATS, LEVELS, is_generic, named
from memlab.adviser.phrases import phrases
from memlab.adviser.understanding import cues
from memlab.errors import InvalidInput

REQUIRED = {
    "id": "code, course id, código",
    "title": "name, course, título, nombre, curso",
    "format": "formato, modalidad",
    "level": "nivel",
    "price": "cost, precio, coste",
}
OPTIONAL = {
    "topic": "subject, tema, materia",
    "prerequisites": "requires, requisitos, requisitos previos, prerrequisitos",
    "hours": "horas",
    "keywords": "tags, palabras clave, etiquetas",
    "title_es": "",
    "currency": "moneda, divisa",
}
SIGNS = {"eur": "€", "euro": "€", "usd": "$", "gbp": "£"}
CURRENCY = re.compile(r"[€$£]|(?<![a-z])(?:euro|eur|usd|gbp|mxn|cop|ars|clp|pen|chf)(?=s?(?![a-z]))")
SEPARATOR = re.compile("[;,|]")
OPPOSITE = {"online": "classroom", "classroom": "online"}


@dataclass(frozen=True)
class Course:
    id: str
    title: str
    topic: str
    format: str
    level: str
    price: float
    prerequisites: tuple[str, ...] = ()  # topics that a person must know first
    hours: float | None = None
    topic_names: tuple[str, ...] = ()  # other names of the topic; the first is used in Spanish
    keywords: tuple[str, ...] = ()
    title_es: str = ""
    currency: str = "€"

    @property
    def formats(self) -> list[str]:
        return list(_formats(self.format))

    def title_in(self, language: str) -> str:
        return self.title_es if language == "es" and self.title_es else self.title

    def describe(self, language: str = "en") -> str:
        facts = [translate(self.format, language), translate(self.level, language)]
        facts += [f"{self.hours:g} h"] if self.hours else []
        facts += [money(self.price, self.currency, language)]
        return f"{self.title_in(language)} ({self.id}): {', '.join(facts)}"

    def as_dict(self) -> dict[str, object]:
        facts = {name: getattr(self, name) for name in ("id", "title", "format", "level", "hours")}
        return facts | {"prerequisites": list(self.prerequisites), "price": money(self.price, self.currency)}


@lru_cache(maxsize=1000)
def _formats(format: str) -> tuple[str, ...]:
    """`online video` is both online and video, and `no presencial` is online. An unknown format stands for itself."""
    said = stances(format, lambda clause: named(clause, FORMATS))
    found = (name if wanted else OPPOSITE.get(name) for name, wanted in said.items())
    return tuple(dict.fromkeys(filter(None, found))) or (format.casefold(),)


def translate(term: str, language: str) -> str:
    return str(phrases(language)["terms"].get(term, term))


def money(amount: float, currency: str, language: str = "en") -> str:
    digits = f"{amount:.2f}".removesuffix(".00")
    return f"{digits.replace('.', ',')} {currency}" if language == "es" else f"{currency}{digits}"


def read_catalogue(path: Path) -> list[Course]:
    courses: dict[str, Course] = {}
    for row in read_table(path, REQUIRED, OPTIONAL):
        course = _course(row)
        if courses.setdefault(fold(course.id), course) != course:
            raise row.error(f"another course already has the id {course.id!r}.")
    if not courses:
        raise InvalidInput(f"{path} has no courses.")
    if len({course.currency for course in courses.values() if course.price}) > 1:
        raise InvalidInput(f"{path} mixes currencies. Give every price the same sign; no sign means euros.")
    currency = max(courses.values(), key=lambda course: course.price).currency
    return [replace(course, currency=currency) for course in _with_shared_topics([*courses.values()])]


def _with_shared_topics(courses: list[Course]) -> list[Course]:
    """One spelling for each topic. A prerequisite may be a course's id or title, or any name of a topic."""
    spellings = {_key(course.topic): course.topic for course in reversed(courses)}
    topics = {
        _key(name): spellings[_key(c.topic)]
        for c in courses
        for name in (c.id, c.title, c.title_es, *c.topic_names)
        if name
    } | spellings

    def required(course: Course) -> tuple[str, ...]:
        """A cell such as `Sin requisitos` or `None required` names no topic."""
        listed = [name for cell in course.prerequisites for name in items(cell, topics)]
        names = [name for name in listed if _key(name) in topics or not cues.has(name, "negation")]
        return tuple(dict.fromkeys(topics.get(_key(name), name) for name in names))

    return [replace(c, topic=topics[_key(c.topic)], prerequisites=required(c)) for c in courses]


def _key(name: str) -> str:
    return fold(name).rstrip(".")


def items(cell: str, known: Iterable[str] = ()) -> tuple[str, ...]:
    """The entries of a list in one cell. A `known` name stays whole, even if it holds a comma."""
    whole = {_parts(name): name for name in known if SEPARATOR.search(name)}
    rest, found = [part.strip() for part in SEPARATOR.split(cell) if part.strip()], []
    while rest:
        length = max((len(name) for name in whole if _parts(",".join(rest[: len(name)])) == name), default=1)
        found.append(whole.get(_parts(",".join(rest[:length])), rest[0]))
        del rest[:length]
    return tuple(found)


def _parts(name: str) -> tuple[str, ...]:
    return tuple(_key(part.strip()) for part in SEPARATOR.split(name))


def _course(row: Row) -> Course:
    title = row.text("title", required=True)
    topic, *topic_names = (row.text("topic") or _subject(title)).split(" / ")
    levels = named("nivel " + row.text("level", required=True), LEVELS)
    if len(levels) != 1:
        raise row.error(f"the level {row.text('level')!r} is not one of {', '.join(LEVELS)}.")
    return Course(
        id=row.text("id", required=True),
        title=title,
        topic=topic,
        format=row.text("format", required=True).casefold(),
        level=levels[0],
        price=row.amount("price"),
        prerequisites=(row.text("prerequisites"),),  # it is split once all the titles are known
        hours=row.amount("hours") if row.text("hours") else None,
        topic_names=tuple(topic_names),
        keywords=items(row.text("keywords")),
        title_es=row.text("title_es"),
        currency=_currency(row),
    )


def _currency(row: Row) -> str:
    """From the currency column, the price or the title of its column. Euros if none of them says."""
    found = CURRENCY.search(f"{row.text('currency')} {row.text('price')} {row.titles['price']}".lower())
    name = found[0] if found else row.text("currency") or "eur"
    return SIGNS.get(name, name.upper())


def _subject(title: str) -> str:
    """For a catalogue without topics: `Introduction to Rust` is about Rust."""
    parts = title.split()
    telling = [place for place, part in enumerate(parts) if not is_generic(part)]
    return " ".join(parts[telling[0] : telling[-1] + 1]).strip(":,") if telling else title
