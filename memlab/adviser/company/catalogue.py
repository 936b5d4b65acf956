"""A course, and how to read a catalogue of them from a CSV file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from memlab._support.text import fold
from memlab.adviser.company.table import Row, read_table
from memlab.adviser.phrases import money, translate
from memlab.adviser.understanding import cues
from memlab.errors import InvalidInput

SIGNS = {"eur": "€", "euro": "€", "usd": "$", "gbp": "£"}
CURRENCY = re.compile(r"[€$£]|(?<![a-z])(?:euro|eur|usd|gbp|mxn|cop|ars|clp|pen|chf)(?=s?(?![a-z]))")
SEPARATOR = re.compile(r" ?[;,|] ?")
LEVELS, FORMATS = cues.table("levels"), cues.table("formats")
OPPOSITE = {"online": "classroom", "classroom": "online"}


@dataclass(frozen=True)
class Course:
    id: str
    title: str
    topic: str
    format: str  # as the catalogue words it
    formats: tuple[str, ...]  # `online video` is both online and video, and `no presencial` is online
    level: str
    price: float
    prerequisites: tuple[str, ...]  # topics that a person must know first
    hours: float | None
    topic_names: tuple[str, ...]  # other names of the topic; the first is used in Spanish
    keywords: tuple[str, ...]
    title_es: str
    currency: str

    def name(self, language: str) -> str:
        return f"{self.title_es if language == 'es' and self.title_es else self.title} ({self.id})"

    def describe(self, language: str) -> str:
        facts = [translate(self.format, language), translate(self.level, language)]
        facts += [f"{self.hours:g} h"] if self.hours else []
        return f"{self.name(language)}: {', '.join(facts)}, {money(self.price, self.currency, language)}"

    def as_dict(self) -> dict[str, object]:
        facts = {name: getattr(self, name) for name in ("id", "title", "format", "level", "hours")}
        return facts | {"prerequisites": list(self.prerequisites), "price": money(self.price, self.currency)}


def read_catalogue(path: Path) -> list[Course]:
    if not (courses := list(read_table(path, "course", _course).values())):
        raise InvalidInput(f"{path} has no courses.")
    if len({course.currency for course in courses if course.price}) > 1:
        raise InvalidInput(f"{path} mixes currencies. Give every price the same sign; no sign means euros.")
    currency, topics = max(courses, key=lambda course: course.price).currency, topics_by_name(courses)
    courses = [replace(course, topic=topics[_key(course.topic)], currency=currency) for course in courses]
    return [replace(course, prerequisites=_required(course, topics)) for course in courses]


def topics_by_name(courses: list[Course]) -> dict[str, str]:
    """The topic that each id, title and name of a topic stands for. Its first spelling is the one that counts."""
    spellings = {_key(course.topic): course.topic for course in reversed(courses)}
    names = [(name, c.topic) for c in courses for name in (c.id, c.title, c.title_es, *c.topic_names)]
    return {_key(name): spellings[_key(topic)] for name, topic in names if name} | spellings


def items(cell: str, topics: dict[str, str]) -> Iterator[str]:
    """The entries of a list in one cell. A name of a topic stays whole, even if it holds a comma."""
    parts, longest = list(filter(None, SEPARATOR.split(cell))), max(name.count(",") for name in topics) + 1
    while parts:
        length = next((n for n in range(longest, 1, -1) if _key(",".join(parts[:n])) in topics), 1)
        yield topics.get(_key(",".join(parts[:length])), parts[0])
        del parts[:length]


def _key(name: str) -> str:
    return SEPARATOR.sub(",", fold(name)).rstrip(".")


def _required(course: Course, topics: dict[str, str]) -> tuple[str, ...]:
    """A cell such as `Sin requisitos` or `None required` names no topic."""
    names = dict.fromkeys(items(course.prerequisites[0], topics))
    return tuple(name for name in names if _key(name) in topics or not cues.has(name, "negation"))


def _course(row: Row) -> tuple[str, Course]:
    id, title, format, level = map(row.required, ("id", "title", "format", "level"))
    if len(levels := cues.named(f"nivel {level}", LEVELS)) != 1:
        raise InvalidInput(f"the level {level!r} is not one of {', '.join(LEVELS)}.")
    topic, *topic_names = (row.text("topic") or _subject(title)).split(" / ")
    wanted = cues.before(format, "negation")
    formats = [*cues.named(wanted, FORMATS), *map(OPPOSITE.get, cues.named(format[len(wanted) :], FORMATS))]
    return fold(id), Course(
        id=id,
        title=title,
        topic=topic,
        format=format.casefold(),
        formats=tuple(filter(None, dict.fromkeys(formats))) or (format.casefold(),),
        level=levels[0],
        price=row.amount("price"),
        prerequisites=(row.text("prerequisites"),),  # it is split once all the titles are known
        hours=row.amount("hours") if row.text("hours") else None,
        topic_names=tuple(topic_names),
        keywords=tuple(filter(None, SEPARATOR.split(row.text("keywords")))),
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
    telling = [place for place, part in enumerate(parts) if cues.without(part, "generic")]
    return " ".join(parts[telling[0] : telling[-1] + 1]).strip(":,") if telling else title
