"""Everything that the adviser knows about a company, read from its data files."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from memlab._support.text import fold
from memlab.adviser.company.catalogue import Course, items, read_catalogue, topics_by_name
from memlab.adviser.company.files import Document, read_documents
from memlab.adviser.company.table import Row, read_table
from memlab.adviser.phrases import money, phrase
from memlab.adviser.understanding import cues
from memlab.errors import NotFound

Given = str | Path | None  # a file or a folder of your own


@dataclass(repr=False)
class Company:
    courses: list[Course]
    budgets: dict[str, float]  # by user id; "default" is for everyone else
    projects: dict[str, tuple[str, ...]]  # the topics that each project needs
    documents: list[Document]

    def course(self, id: str) -> Course:
        for course in self.courses:
            if fold(course.id) == fold(id.strip()):
                return course
        raise NotFound("The catalogue has no course with that id.")

    def courses_on(self, topics: Sequence[str]) -> list[Course]:
        return [course for course in self.courses if course.topic in topics]

    def courses_named(self, text: str) -> list[Course]:
        """The courses whose id or title the text holds, longest title first."""
        names = {c: [c.id, c.id.replace("-", ""), c.title, c.title_es] for c in self.courses}
        return sorted(cues.named(text, names), key=lambda course: -len(course.title))

    def topics_named(self, text: str) -> list[str]:
        """The topics and prerequisites that the text names outright."""
        names = {name: {name} for course in self.courses for name in (course.topic, *course.prerequisites)}
        for course in self.courses:
            names[course.topic].update(course.topic_names)
        return cues.named(text, names)

    def topics_in(self, text: str) -> list[str]:
        """What the text is about: a course or topic by name, else by keyword, else by a part or a near spelling."""
        said = cues.singular(" ".join(cues.without(text, "generic"))).split()
        topics = (
            [course.topic for course in self.courses_named(text)]
            or self.topics_named(text)
            or [course.topic for course in cues.named(text, {c: c.keywords for c in self.courses})]
            or [course.topic for course in self.courses if _resembles(said, course)]
        )
        return list(dict.fromkeys(topics))

    def listed(self, topics: Sequence[str], language: str) -> str:
        """`SQL, Cloud and Git`, as it is said in that language."""
        spanish = {c.topic: c.topic_names[0] for c in self.courses if c.topic_names and language == "es"}
        names = [spanish.get(topic, topic) for topic in topics]
        return f" {phrase(language, 'and')} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

    def money(self, amount: float, language: str = "en") -> str:
        return money(amount, self.courses[0].currency, language)


def _resembles(said: list[str], course: Course) -> bool:
    """Whether the words misspell the topic, or name a part of it: `cooking` for `Italian cooking`."""
    topic, long = cues.singular(course.topic).split(), [word for word in said if len(word) > 5]
    in_part = not course.keywords and set(said) & set(topic)
    return bool(in_part or get_close_matches(" ".join(topic), long, cutoff=0.85))


def load_company(
    catalogue: Given = None, documents: Given = None, budgets: Given = None, projects: Given = None
) -> Company:
    """The invented company, with any of its parts replaced by your own files."""
    courses = read_catalogue(_path(catalogue, "courses.csv"))
    rows = read_table(_path(projects, "projects.csv"), "project", lambda row: (row.required("project"), row))
    topics = topics_by_name(courses)
    needs = {name: tuple(items(row.text("needs"), topics)) for name, row in rows.items()}
    amounts = read_table(_path(budgets, "budgets.csv"), "budget", _budget)
    return Company(courses, amounts, needs, read_documents(_path(documents, "documents")))


def _path(given: Given, sample: str) -> Path:
    return Path(given).expanduser() if given else Path(__file__).with_name(sample)


def _budget(row: Row) -> tuple[str, float]:
    user = row.required("user")
    return "default" if user.casefold() == "default" else user, row.amount("budget")
