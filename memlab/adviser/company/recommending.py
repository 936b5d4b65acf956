"""Courses for a person, computed from the catalogue, their memories and what they ask for now."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest
from math import inf

from memlab._support.text import fold
from memlab.adviser.company.catalogue import FORMATS, LEVELS, OPPOSITE, Course
from memlab.adviser.company.loading import Company
from memlab.adviser.company.profile import Profile, formats_in, level_in, project_needs, wanted_in
from memlab.adviser.understanding import cues
from memlab.schema import Memory

MOST_OFFERED, MAX_LISTED = 3, 20
BACKGROUND = re.compile(r"\b(?:i (?:already )?(?:know|use)|(?<!no )(?:ya se|conozco|domino)) \w+")


@dataclass
class Advice:
    topics: list[str]
    basis: str  # where the topics came from: request, project, goal, interest or skill
    used: list[Memory]
    question: str | None = None  # "topic" or "level"
    courses: list[Course] = field(default_factory=list)
    missing: dict[str, list[str]] = field(default_factory=dict)  # unmet prerequisites, by course id
    too_dear: list[str] = field(default_factory=list)  # the ids of the courses over the budget
    compromise: bool = False  # no course had the wanted format
    not_taught: bool = False  # the request named a subject that the catalogue lacks
    overridden: list[Memory] = field(default_factory=list)

    def as_dict(self) -> dict[str, object]:
        """For a model. Memories appear by id alone, so that this holds no copy of their text."""
        return {
            "topics": self.topics,
            "topics_from": self.basis,
            "courses": [c.as_dict() | {"unmet_prerequisites": self.missing[c.id]} for c in self.courses],
            "in_wanted_format": not self.compromise,
            "over_budget": self.too_dear[:MAX_LISTED],
            "ask_for": self.question,
            "memories_used": [memory.id for memory in self.used],
            "preferences_overridden": [memory.id for memory in self.overridden],
        }


def recommend(company: Company, message: str, memories: list[Memory], budget: float = inf) -> Advice:
    """The present request beats a remembered preference, which is reported as overridden and left alone."""
    profile, asked = Profile(company, memories), formats_in(company, message)
    if not (advice := _choose_topics(company, profile, message, memories)).topics:
        return advice
    wishes, offered = _wishes(advice, profile, asked), company.courses_on(advice.topics)
    affordable = [course for course in offered if course.price <= budget]
    advice.too_dear = [course.id for course in offered if course.price > budget and _fits(course, wishes)]
    fitting = [course for course in affordable if _fits(course, wishes)]
    advice.compromise = bool(affordable) and not fitting
    stated = {topic: level_in(company, message, topic) for topic in advice.topics}
    levels = {topic: stated[topic] or _level(company, profile, topic) for topic in stated}
    known = {*profile.known, *(topic for topic in stated if stated[topic] not in (None, "beginner"))}
    pool = fitting or [course for course in affordable if _fits(course, asked)] or affordable
    pool.sort(key=lambda course: _rank(course, levels[course.topic] or "beginner", known, wishes, message))
    in_turns = zip_longest(*([course for course in pool if course.topic == topic] for topic in advice.topics))
    advice.courses = [course for each in in_turns for course in each if course][:MOST_OFFERED]
    advice.missing = {c.id: [name for name in c.prerequisites if name not in known] for c in advice.courses}
    advice.courses.sort(key=lambda course: course.topic in advice.missing[course.id])  # too early for these
    relevant = [name for course in advice.courses for name in (course.topic, *course.prerequisites)]
    used = advice.used + [profile.skills[name][1] for name in relevant if name in profile.skills]
    advice.used = list({memory.id: memory for memory in used if memory not in advice.overridden}.values())
    advice.question = "level" if [*levels.values()] == [None] and len({c.level for c in pool}) > 1 else None
    return advice


def _choose_topics(company: Company, profile: Profile, message: str, memories: list[Memory]) -> Advice:
    """From the message if it names a subject, even one that is not taught. Else from the first memories that do."""
    request = BACKGROUND.sub("", fold(message))  # Docker, in `I know Docker, teach me Kubernetes`
    asked = company.topics_in(request) if cues.has(message, "ignorance") else wanted_in(company, request)
    if topics := asked or project_needs(company, message):
        return Advice(topics, "request", [])
    subjects = " ".join(word for each in cues.written(request, "on_a_subject") for word in each.split()[-2:])
    if not all(cues.named(word, FORMATS) for word in cues.without(subjects, "generic", "frame")):
        return Advice([], "request", [], "topic", not_taught=True)
    skills = {t: m for t, (_, m) in profile.skills.items() if _level(company, profile, t) != "advanced"}
    sources, unwanted = profile.topics | {"skill": skills}, {*company.topics_in(request), *profile.unwanted}
    for basis in ["project", *sources] if cues.has(message, "priority") else sources:
        if topics := [t for t in sources[basis] if company.courses_on([t]) and t not in unwanted]:
            used = [sources[basis][topic] for topic in topics]
            used += [memory for topic, memory in profile.unwanted.items() if topic in sources[basis]]
            return Advice(sorted(topics, key=lambda topic: topic in profile.known), basis, used)
    return Advice([], "request", [m for m in memories if m.type == "project"], "topic")


def _wishes(advice: Advice, profile: Profile, asked: dict[str, bool]) -> dict[str, bool]:
    """The formats to seek and to avoid: those asked for now, and the remembered ones that agree with them."""
    wishes = {}
    for name, (liked, memory) in profile.formats.items():
        wants_the_opposite = name not in asked and asked.get(OPPOSITE.get(name, ""))
        if asked.get(name, liked) != liked or (liked and wants_the_opposite):
            advice.overridden += [] if memory in advice.overridden else [memory]
        elif not liked or name in asked or name in OPPOSITE or not any(asked.values()):
            wishes[name] = liked
            advice.used.append(memory)
    return wishes | asked


def _fits(course: Course, wishes: dict[str, bool]) -> bool:
    """Nothing disliked, and something liked both in where it is taught and in how."""
    liked, has = {name for name in wishes if wishes[name]}, set(course.formats)
    groups = filter(None, (liked & set(OPPOSITE), liked - set(OPPOSITE)))
    return all(wishes.get(name, True) for name in has) and all(group & has for group in groups)


def _level(company: Company, profile: Profile, topic: str) -> str | None:
    if topic not in profile.skills:
        return None
    known, memory = profile.skills[topic]
    return (level_in(company, memory.content, topic) or "intermediate") if known else "beginner"


def _rank(course: Course, level: str, known: set[str], wishes: dict[str, bool], said: str) -> list[float]:
    """Lower is better; each part only breaks the ties of those before it."""
    step = list(LEVELS).index(course.level) - list(LEVELS).index(level)
    return [
        sum(not wishes.get(name, True) for name in course.formats),
        -sum(wishes.get(name, False) for name in course.formats),
        course.price if cues.has(said, "cheap") else (course.hours or inf) if cues.has(said, "quick") else 0,
        step if step >= 0 else 0.5 - step,  # a course above one's level is better than one below it
        len(set(course.prerequisites) - known),
        -len(course.prerequisites),  # build on what the person knows
        course.price,
    ]
