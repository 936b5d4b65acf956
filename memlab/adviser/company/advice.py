"""A recommendation with its grounds, as data for a model and as words for a person."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from memlab.adviser.company.catalogue import Course
from memlab.adviser.company.loading import Company
from memlab.adviser.company.profile import is_settled
from memlab.adviser.phrases import phrase
from memlab.schema import Memory

MAX_LISTED = 20


@dataclass
class Advice:
    company: Company = field(repr=False)
    budget: float
    topics: list[str] = field(default_factory=list)
    basis: str = "request"  # where the topics came from: request, project, goal, interest or skill
    courses: list[Course] = field(default_factory=list)
    missing: dict[str, list[str]] = field(default_factory=dict)  # unmet prerequisites, by course id
    too_dear: list[str] = field(default_factory=list)  # the ids of the courses over the budget
    compromise: bool = False  # no course had the wanted format
    not_taught: bool = False  # the request named a subject that the catalogue lacks
    question: str | None = None  # "topic" or "level"
    used: list[Memory] = field(default_factory=list)
    overridden: list[Memory] = field(default_factory=list)

    def use(self, memories: Iterable[Memory]) -> None:
        self.used = list({memory.id: memory for memory in [*self.used, *memories]}.values())

    def text(self, language: str = "en") -> str:
        def say(name: str, **values: str) -> str:
            topics = self.company.listed(self.topics, language)
            return phrase(language, f"advice_{name}", topics=topics, **values)

        lines = [say(self.basis if self.courses else "none")] if self.topics else []
        for number, course in enumerate(self.courses, start=1):
            names = self.company.listed(self.missing[course.id], language)
            lines.append(f"{number}. {course.describe(language)}{names and say('missing', names=names)}")
        lines += [say(flag) for flag in ("compromise", "not_taught") if getattr(self, flag)]
        if ids := ", ".join(self.too_dear[:MAX_LISTED]):
            lines.append(say("too_dear", ids=ids, budget=self.company.money(self.budget, language)))
        if self.used:
            quoted = [f"“{m.content}”{'' if is_settled(m) else say('unsure')}" for m in self.used]
            lines.append(say("used", memories="; ".join(quoted)))
        if self.question:
            taught = list(dict.fromkeys(course.topic for course in self.company.courses))
            lines.append(say(self.question, all=self.company.listed(taught[:MAX_LISTED], language)))
        return "\n".join(lines)

    def as_dict(self) -> dict[str, Any]:
        """Memories appear by id alone, so that this holds no copy of their text."""
        return {
            "ok": True,
            "topics": self.topics,
            "topics_from": self.basis,
            "courses": [c.as_dict() | {"unmet_prerequisites": self.missing[c.id]} for c in self.courses],
            "in_wanted_format": not self.compromise,
            "over_budget": self.too_dear[:MAX_LISTED],
            "ask_for": self.question,
            "memories_used": [memory.id for memory in self.used],
            "preferences_overridden": [memory.id for memory in self.overridden],
        }
