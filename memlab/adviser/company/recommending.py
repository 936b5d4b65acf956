"""Courses for a person, computed from the catalogue, their memories and what they ask for now."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from memlab._support.text import fold
from memlab.adviser.company.advice import Advice
from memlab.adviser.company.catalogue import OPPOSITE, Course
from memlab.adviser.company.loading import Company
from memlab.adviser.company.profile import Profile, formats_in, level_in, project_needs, wanted_in
from memlab.adviser.company.words import FORMATS, LEVELS, is_generic, named
from memlab.adviser.understanding import cues
from memlab.schema import Memory

BACKGROUND = re.compile(r"\b(?:i (?:already )?(?:know|use)|(?<!no )(?:ya se|conozco|domino)) \w+")
SUBJECT = re.compile(
    r"\b(?:(?:courses?|class(?:es)?|training|something|cursos?|clases?|formacion|algo) (?:\w+ )?"
    r"(?:on|about|in|de|sobre|en)|learn|better at|improve (?:at|in|my)|aprender|mejorar (?:en|mi)) (\w+)"
    r"|\b(?:an?|any|some) (?:\w+ )?(\w+) (?:course|class)"
)


def recommend(
    company: Company, message: str, memories: Sequence[Memory], budget: float = float("inf"), k: int = 3
) -> Advice:
    """The present request beats a remembered preference, which is reported as overridden and left alone."""
    profile, advice = Profile(company, memories), Advice(company, budget)
    _choose_topics(advice, profile, message)
    if not advice.topics:
        advice.use(memory for memory in memories if memory.type == "project" and not advice.not_taught)
        advice.question = "topic"
        return advice
    asked = formats_in(company, message)
    wishes, offered = _wishes(advice, profile, asked), company.courses_on(advice.topics)
    affordable = [course for course in offered if course.price <= budget]
    advice.too_dear = [course.id for course in offered if course.price > budget and _fits(course, wishes)]
    fitting = [course for course in affordable if _fits(course, wishes)]
    advice.compromise = bool(affordable) and not fitting
    stated = {topic: level_in(company, message, topic) for topic in advice.topics}
    levels = {topic: stated[topic] or _level(company, profile, topic) for topic in stated}
    known = {*profile.known, *(topic for topic in stated if stated[topic] not in (None, "beginner"))}
    pool = fitting or [course for course in affordable if _fits(course, asked)] or affordable
    pool.sort(key=lambda course: _rank(course, levels[course.topic], known, wishes, message))
    queues = [[course for course in pool if course.topic == topic] for topic in advice.topics]
    advice.courses = [course for each in zip_longest(*queues) for course in each if course][
        :k
    ]  # topics take turns
    advice.missing = {c.id: [name for name in c.prerequisites if name not in known] for c in advice.courses}
    advice.courses.sort(key=lambda course: course.topic in advice.missing[course.id])  # too early for these
    relevant = [name for course in advice.courses for name in (course.topic, *course.prerequisites)]
    advice.use(profile.skills[name].memory for name in relevant if name in profile.skills)
    if [*levels.values()] == [None] and len({course.level for course in pool}) > 1:
        advice.question = "level"
    return advice


def _choose_topics(advice: Advice, profile: Profile, message: str) -> None:
    """From the message if it names a subject, else from the first kind of memory that gives one.

    In `I know Docker, teach me Kubernetes`, Docker is background. `I don't know SQL` asks for SQL.
    """
    company, request = advice.company, BACKGROUND.sub("", fold(message))
    asked = company.topics_in(request) if cues.has(message, "ignorance") else wanted_in(company, request)
    advice.topics = asked or project_needs(company, message)
    subjects = [word for pair in SUBJECT.findall(request) for word in pair if not is_generic(word)]
    advice.not_taught = not advice.topics and not all(named(word, FORMATS) for word in subjects)
    if advice.topics or advice.not_taught:
        return
    skills = {
        t: skill.memory for t, skill in profile.skills.items() if _level(company, profile, t) != "advanced"
    }
    sources = profile.topics | {"skill": skills}
    turned_down = {*company.topics_in(message)} - {*wanted_in(company, message)} | {*profile.unwanted}
    for basis in ["project", *sources] if cues.has(message, "priority") else sources:
        topics = sources[basis]
        if chosen := [topic for topic in topics if company.courses_on([topic]) and topic not in turned_down]:
            advice.topics, advice.basis = sorted(chosen, key=lambda topic: topic in profile.known), basis
            advice.use(topics[topic] for topic in chosen)
            return advice.use(memory for topic, memory in profile.unwanted.items() if topic in topics)


def _wishes(advice: Advice, profile: Profile, asked: Mapping[str, bool]) -> dict[str, bool]:
    """The formats to seek and to avoid: those asked for now, and the remembered ones that agree with them."""
    wishes = {}
    for name, (liked, memory) in profile.formats.items():
        wants_the_opposite = name not in asked and asked.get(OPPOSITE.get(name, ""))
        if asked.get(name, liked) != liked or (liked and wants_the_opposite):
            advice.overridden += [] if memory in advice.overridden else [memory]
        elif not liked or name in asked or name in OPPOSITE or not any(asked.values()):
            wishes[name] = liked
            advice.use([memory])
    advice.used = [memory for memory in advice.used if memory not in advice.overridden]
    return wishes | dict(asked)


def _fits(course: Course, wishes: Mapping[str, bool]) -> bool:
    """Nothing disliked, and something liked both in where it is taught and in how."""
    liked, has = {name for name in wishes if wishes[name]}, set(course.formats)
    groups = filter(None, (liked & set(OPPOSITE), liked - set(OPPOSITE)))
    return all(wishes.get(name, True) for name in has) and all(group & has for group in groups)


def _level(company: Company, profile: Profile, topic: str) -> str | None:
    if not (skill := profile.skills.get(topic)):
        return None
    return (
        (level_in(company, skill.memory.content, topic) or "intermediate") if skill.positive else "beginner"
    )


def _rank(
    course: Course, level: str | None, known: set[str], wishes: Mapping[str, bool], message: str
) -> tuple[float, ...]:
    """Lower is better; each part only breaks the ties of those before it."""
    step = list(LEVELS).index(course.level) - list(LEVELS).index(level or "beginner")
    return (
        sum(not wishes.get(name, True) for name in course.formats),
        -sum(wishes.get(name, False) for name in course.formats),
        course.price if cues.has(message, "cheap") else 0,
        (course.hours or float("inf")) if cues.has(message, "quick") else 0,
        step if step >= 0 else 0.5 - step,  # a course above one's level is better than one below it
        len(set(course.prerequisites) - known),
        -len(course.prerequisites),  # build on what the person knows
        course.price,
    )
