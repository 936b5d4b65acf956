"""Everything that the adviser knows about a company, read from its data files."""

from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from memlab._support.text import fold
from memlab.adviser.company.catalogue import Course, items, money, read_catalogue
from memlab.adviser.company.files import Document, read_documents
from memlab.adviser.company.table import read_table
from memlab.adviser.company.words import is_generic, mentions, words
from memlab.adviser.phrases import phrase
from memlab.errors import NotFound

SAMPLE = Path(__file__).parent


@dataclass(repr=False)
class Company:
    courses: list[Course]
    budgets: dict[str, float]  # by user id; "default" is for everyone else
    projects: dict[str, tuple[str, ...]]  # the topics that each project needs
    documents: list[Document]
    vectors: dict[object, Any] = field(default_factory=dict, compare=False)  # of passages, once embedded

    def __repr__(self) -> str:
        return f"<Company: {len(self.courses)} courses, {len(self.documents)} document files>"

    def course(self, id: str) -> Course:
        for course in self.courses:
            if fold(course.id) == fold(id.strip()):
                return course
        raise NotFound("The catalogue has no course with that id.")

    def budget(self, user_id: str) -> float:
        return self.budgets.get(user_id, self.budgets.get("default", 0.0))

    def courses_named(self, text: str) -> list[Course]:
        """The courses whose id or title the text holds, longest title first."""
        found = [c for c in self.courses if mentions(text, [c.id, "".join(words(c.id)), c.title, c.title_es])]
        return sorted(found, key=lambda course: -len(course.title))

    def topics_named(self, text: str) -> list[str]:
        """The topics and prerequisites that the text names outright."""
        names: dict[str, set[str]] = {
            name: {name} for c in self.courses for name in (c.topic, *c.prerequisites)
        }
        for course in self.courses:
            names[course.topic].update(course.topic_names)
        return [topic for topic in names if mentions(text, names[topic])]

    def topics_in(self, text: str) -> list[str]:
        """What the text is about: a course or topic by name, else by keyword, else by a near spelling."""
        topics = (
            [course.topic for course in self.courses_named(text)]
            or self.topics_named(text)
            or [course.topic for course in self.courses if mentions(text, course.keywords)]
            or self._topics_like(text)
        )
        return list(dict.fromkeys(topics))

    def _topics_like(self, text: str) -> list[str]:
        """Topics named in part (`cooking` for `Italian cooking`, unless it has keywords) or misspelt."""
        said = [word for word in words(text) if not is_generic(word)]
        long = [word for word in said if len(word) > 5]
        return [
            course.topic
            for course in self.courses
            if get_close_matches(" ".join(words(course.topic)), long, cutoff=0.85)
            or (not course.keywords and set(said) & set(words(course.topic)))
        ]

    def listed(self, topics: list[str], language: str = "en") -> str:
        """`SQL, Cloud and Git`, as it is said in that language."""
        spanish = {c.topic: c.topic_names[0] for c in self.courses if c.topic_names and language == "es"}
        names = [spanish.get(topic, topic) for topic in topics]
        return f" {phrase(language, 'and')} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

    def money(self, amount: float, language: str = "en") -> str:
        return money(amount, self.courses[0].currency, language)


def load_company(
    catalogue: str | Path | None = None,
    documents: str | Path | None = None,
    budgets: str | Path | None = None,
    projects: str | Path | None = None,
) -> Company:
    """The invented company, with any of its parts replaced by your own files."""
    courses = read_catalogue(_path(catalogue, "courses.csv"))
    return Company(
        courses=courses,
        budgets=_read_budgets(_path(budgets, "budgets.csv")),
        projects=_read_projects(_path(projects, "projects.csv"), [course.topic for course in courses]),
        documents=read_documents(_path(documents, "documents")),
    )


def _path(given: str | Path | None, sample: str) -> Path:
    return Path(given).expanduser() if given else SAMPLE / sample


def _read_budgets(path: Path) -> dict[str, float]:
    budgets: dict[str, float] = {}
    for row in read_table(path, {"user": "user id, usuario", "budget": "presupuesto"}, {}):
        user = row.text("user", required=True)
        user = "default" if user.casefold() == "default" else user
        if budgets.setdefault(user, row.amount("budget")) != row.amount("budget"):
            raise row.error("this user already has another budget.")
    return budgets


def _read_projects(path: Path, topics: list[str]) -> dict[str, tuple[str, ...]]:
    rows = read_table(path, {"project": "proyecto", "needs": "topics, necesita, temas"}, {})
    return {row.text("project", required=True): items(row.text("needs"), topics) for row in rows}
