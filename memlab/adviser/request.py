"""A training request, as a task: check the budget and the prerequisites, ask for confirmation, create it.

The task's state is in the store and the effect is in the training office, and no transaction spans both. So
each step first asks the office what has already happened. Prices and budgets are never read from memory.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from memlab.adviser.company.catalogue import Course
from memlab.adviser.company.office import Booking, TrainingOffice
from memlab.adviser.company.profile import Profile, at_hand
from memlab.adviser.phrases import phrase
from memlab.errors import NotFound
from memlab.evidence import Clearance, Evidence, Fact
from memlab.schema import Memory
from memlab.store.user import UserMemory

State = dict[str, Any]


class Progress(NamedTuple):
    """Where a request stands after a step."""

    status: str  # such as "confirmation" or "created"; each has a phrase in phrases/
    text: str
    course: Course | None = None
    booking: Booking | None = None
    missing: tuple[str, ...] = ()  # the prerequisites being asked about
    used: tuple[Memory, ...] = ()  # the skills that met the others
    clearance: Clearance | None = None

    @property
    def asks(self) -> bool:
        return self.status in ("prerequisites", "confirmation", "changed")


class TrainingRequest:
    """The request of one conversation. It keeps nothing in itself, so make one whenever it is needed."""

    def __init__(self, user: UserMemory, office: TrainingOffice, id: str, language: str = "en") -> None:
        self.user, self.office, self.id, self.language = user, office, id, language

    @property
    def state(self) -> State:
        """Empty when there is no request, or it has gone stale."""
        task = self.user.tasks.get(self.id)
        return task.state if task else {}

    @property
    def paused(self) -> bool:
        return bool(self.state.get("paused"))

    def start(self, course_id: str) -> Progress:
        """Takes the place of any request in progress."""
        return self._step(self._review, {"course": self.office.company.course(course_id).id, "vouched": []})

    def resume(self) -> Progress:
        """Ask the pending question again, with today's figures. It creates nothing."""
        return self._step(self._review)

    def confirm(self) -> Progress:
        """The person said yes to the pending question."""
        progress = self._step(self._advance)
        if progress.status == "created":  # only now is it committed. One more step finds it and ends the task
            self._step(lambda course, state: progress)
        return progress

    def cancel(self) -> Progress:
        """The person said no, or asked to stop."""
        return self._step(lambda course, state: self._end("cancelled", course))

    def hand_over(self) -> Progress:
        """A person takes over the conversation, whether or not a request is in progress."""
        with self.office.transaction():
            self.user.tasks.save(self.id, self.state | {"paused": True})
        return self._say("paused")

    def hand_back(self) -> Progress:
        with self.office.transaction():
            state = {name: value for name, value in self.state.items() if name != "paused"}
            self.user.tasks.save(self.id, state) if state else self.user.tasks.remove(self.id)
        return self.resume()

    def _step(self, act: Callable[[Course, State], Progress], state: State | None = None) -> Progress:
        """Act, unless a person has taken over, there is no request, or its course is gone or booked already."""
        with self.office.transaction():  # a rival confirmation or cancellation waits here
            if self.paused or not (state := state or self.state):
                return self._say("paused" if self.paused else "none")
            try:
                course = self.office.company.course(state.get("course", ""))
            except NotFound:
                return self._end("withdrawn")
            booking = self.office.booking(self.user.id, course.id)
            return self._end("already_created", course, booking=booking) if booking else act(course, state)

    def _review(self, course: Course, state: State) -> Progress:
        """The checks, in order. They end the task, or leave it at a question."""
        if course.price > (budget := self.office.remaining(self.user.id)):
            return self._end("over_budget", course)
        used, missing = self._prerequisites(course, state)
        step = "prerequisites" if missing else "confirmation"
        shown = {"course": course.id, "price": course.price, "budget": budget, "missing": list(missing)}
        state = {"step": step, **shown, "vouched": state["vouched"]}
        self.user.tasks.save(self.id, state, uses=[memory.id for memory in used])
        return self._say(step, course, missing=missing, used=used)

    def _advance(self, course: Course, state: State) -> Progress:
        used, missing = self._prerequisites(course, state)
        if state["missing"] or missing:  # a skill may have been disputed while the question waited
            return self._review(course, {"vouched": state["vouched"] + state["missing"]})
        # The figures that the person agreed to, each beside what its primary source says now.
        price = Evidence("source", "catalogue", f"{course.price:.2f}", now := self.user.now())
        budget = Evidence("source", "training office", f"{self.office.remaining(self.user.id):.2f}", now)
        facts = [Fact(key, f"{state[key]:.2f}", seen) for key, seen in (("price", price), ("budget", budget))]
        if clearance := self.user.check_action("create training request", facts, "high"):
            booking = self.office.submit(self.user.id, course)
            return self._say("created", course, booking=booking, used=used, clearance=clearance)
        if not any(check["outcome"] == "changed" for check in clearance.checks):
            return self._end("blocked", course, clearance=clearance)
        status = "changed" if self._review(course, state).asks else "over_budget"
        return self._say(status, course, clearance=clearance)

    def _prerequisites(self, course: Course, state: State) -> tuple[tuple[Memory, ...], tuple[str, ...]]:
        """The settled skills that meet a prerequisite, and the prerequisites left. A person's word is enough."""
        known = Profile(self.office.company, at_hand(self.user, ["skill"], *course.prerequisites)).known
        needed = [topic for topic in course.prerequisites if topic not in state["vouched"]]
        met = {known[topic].id: known[topic] for topic in needed if topic in known}
        return tuple(met.values()), tuple(topic for topic in needed if topic not in known)

    def _end(self, status: str, course: Course | None = None, **details: Any) -> Progress:
        self.user.tasks.remove(self.id)
        return self._say(status, course, **details)

    def _say(self, status: str, course: Course | None = None, **details: Any) -> Progress:
        company, language, booking = self.office.company, self.language, details.get("booking")
        text = phrase(
            language,
            f"request_{status}",
            course=course and course.name(language),
            price=course and company.money(course.price, language),
            budget=company.money(self.office.remaining(self.user.id), language),
            missing=company.listed(details.get("missing", ()), language),
            number=booking and booking.number,
        )
        return Progress(status, text, course, **details)
