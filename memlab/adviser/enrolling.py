"""The conversation around a training request. No model takes part: only the person's own yes creates one."""

import re
from contextlib import suppress

from memlab.adviser.company.catalogue import Course
from memlab.adviser.request import Progress
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import answers, cues, reading
from memlab.adviser.understanding.cues import has, is_only
from memlab.errors import Refused

CODE = re.compile(r"\b[A-Za-z][A-Za-z0-9]{1,4}-\d{3}\b")  # looks like a course's id


def carry_on(turn: Turn, just_asked: bool = False) -> bool:
    """Whether the message answers, cancels or comes back to a request. A yes counts only right after the question."""
    text, request, agreed = turn.text, turn.request, answers.yes_or_no(turn.text)
    insists = answers.yes_or_no(" ".join(cues.without(text, "enrolment")))  # `Yes, create the request`
    cancels = has(text, "cancel") and not has(text, "asking", "wondering", "keep_going")
    greets = has(text, "greetings.hello") and is_only(text)
    if "step" not in request.state:
        if cancels and has(text, "booking") and is_only(text, "cancel", "booking"):
            turn.say("cannot_cancel" if turn.office.requests(turn.user.id) else "no_bookings")
    elif (cancels and is_only(text, "cancel", "enrolment", "no")) or (just_asked and agreed is False):
        report(turn, request.cancel())
    elif just_asked and (agreed or (insists and "?" not in text)):
        report(turn, request.confirm())
    elif not just_asked and (agreed or has(text, "resuming") or greets):
        report(turn, request.resume())
    return turn.has_spoken


def asks_to_enrol(turn: Turn, clause: reading.Clause) -> bool:
    """A course and the words for signing up are enough, whatever the classifier says."""
    text = clause.text
    if clause.hedged or cues.is_negative(text) or has(text, "wondering", "imagined", "my_bookings", "cancel"):
        return False
    named = CODE.search(text) or turn.company.courses_named(text) or is_only(text, "signing_up")
    only_points = not cues.without(text, "choosing", "courtesy", "yes", "okay", "ordinal")
    chooses = (only_points and pointed_at(turn, text)) or (named and has(text, "signing_up"))
    return clause.intent == "enrol" or bool(chooses)


def enrol(turn: Turn, text: str) -> None:
    if start(turn, text):
        return
    if code := CODE.search(text):
        turn.say("no_such_course", code=code[0])
    options = turn.company.courses_on(turn.company.topics_in(text)) or _offered(turn)
    listed = [f"{n}. {course.describe(turn.language)}" for n, course in enumerate(options, start=1)]
    turn.ask("course", "\n".join([turn.phrase("which_course"), *listed]))


def start(turn: Turn, text: str) -> bool:
    """Start the request, if the text points at one course: by code or title, by position, or by topic."""
    company = turn.company
    found, on_topic = company.courses_named(text)[:1], company.courses_on(company.topics_in(text))
    if not found and not CODE.search(text):
        pointed = [course for course in pointed_at(turn, text) if course in on_topic or not on_topic]
        found = pointed or on_topic or (_offered(turn) if is_only(text, "enrolment", "courses") else [])
    if len(found) == 1:
        report(turn, turn.request.start(found[0].id))
    return len(found) == 1


def pointed_at(turn: Turn, text: str) -> list[Course]:
    """`the second one`, after a list of courses."""
    offered = _offered(turn) if has(text, "ordinal") else []
    return [offered[place] for place in answers.places(text, len(offered))]


def _offered(turn: Turn) -> list[Course]:
    """The courses in the latest list of the last few replies, or else the one course in the last reply."""
    replies = [message.content for message in turn.conversation.recent(6) if message.role == "assistant"]
    for text in [text for text in reversed(replies) if "\n1. " in text][:1] + replies[-1:]:
        if shown := [course for course in turn.company.courses if f"({course.id})" in text]:
            return sorted(shown, key=lambda course: text.index(f"({course.id})"))
    return []


def report(turn: Turn, progress: Progress) -> None:
    course = progress.course
    turn.trace("training_request", {"course_id": course and course.id}, {"status": progress.status})
    turn.use(progress.used)
    turn.ask("request", progress.text) if progress.asks else turn.lines.append(progress.text)
    if course and progress.status == "created":
        with suppress(Refused):  # an agent that may book need not be one that may draw conclusions
            guess = turn.user.observe("format", course.formats[0], course.id)
            if guess and guess.outcome != "confirmed":
                turn.ask("habit", turn.phrase("habit", memory=f"“{guess.content}”"), [guess])
