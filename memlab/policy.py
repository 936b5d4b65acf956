"""The write gate, `decide`, which says whether to keep a candidate and for how long; and the `Policy` it follows.

A `Policy` holds every choice that a deployment makes. Its default durations and numbers suit a training adviser.
They are not findings or legal advice.
"""

import re
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import Annotated, Any

from pydantic import InstanceOf, StrictBytes

from memlab import sensitive
from memlab._support import inputs
from memlab._support.inputs import Count, Fraction, Period, one_of
from memlab._support.text import fold, unescape
from memlab.errors import InvalidInput
from memlab.schema import PERSON, SOURCES, TYPES, Candidate
from memlab.sensitive.in_json import mask_json
from memlab.sensitive.phrases import DO_NOT_REMEMBER, HEDGES, INSTRUCTIONS, secrets_named

DAY = timedelta(days=1)
ACTIONS = ("keep", "keep for a while", "keep with consent", "refuse")
RIGHTS = ("read", "write", "confirm", "restrict", "erase", "consent", "inspect", "act", "hold", "audit")
EVERYDAY_RIGHTS = RIGHTS[:-2]  # all but hold and audit
Category = Annotated[str, one_of("category", sensitive.PERSONAL + sensitive.SECRETS)]


@dataclass(frozen=True)
class Agent:
    """What one actor may do. If it lists purposes, it must act for one of them."""

    rights: Sequence[str] = ("read",)
    purposes: Sequence[str] = ()
    sources: Sequence[str] = SOURCES  # the sources that it may give to what it saves

    def __post_init__(self) -> None:
        _as_tuples(self, "rights", "purposes", "sources")
        for source in self.sources:
            inputs.choice("source", source, SOURCES)
        for right in self.rights:
            inputs.choice("right", right, RIGHTS)


class _Unlisted(Agent):
    """The default of `Policy.other_agents`. It differs from an `Agent` with the same rights that a caller chose."""


@dataclass(frozen=True)
class Impact:
    """The evidence that an action needs for each fact that it rests on."""

    kinds: Sequence[str]  # the kinds of evidence that count: see evidence.py
    max_age: timedelta

    def __post_init__(self) -> None:
        _as_tuples(self, "kinds")
        inputs.period("max_age", self.max_age)


def _as_tuples(frozen: object, *names: str) -> None:
    """So that equal choices compare equal, whether they came as lists, tuples or sets."""
    for name in names:
        given = getattr(frozen, name)
        clean = inputs.names(name, given)
        object.__setattr__(frozen, name, clean if isinstance(given, Sequence) else tuple(sorted(clean)))


NO_RIGHTS = Agent(())
DEFAULT_AGENTS = {
    PERSON: Agent(EVERYDAY_RIGHTS),
    "legal": Agent(("inspect", "hold")),
    "auditor": Agent(("audit",)),
}
# A dict that is given to `Policy` changes only the entries that it has. But no agent gets rights by being left out.
DEFAULTS: dict[str, dict[str, Any]] = {
    "confidence": {"system": 1.0, "declared": 0.9, "document": 0.8, "inferred": 0.5},
    "retention": {"episode": 365 * DAY, "inferred": 180 * DAY},
    "review": {
        "inferred": 30 * DAY,
        "project": 90 * DAY,
        "goal": 180 * DAY,
        "document": 180 * DAY,
        "preference": 365 * DAY,
        "skill": 730 * DAY,
    },
    "agents": {PERSON: DEFAULT_AGENTS[PERSON]},
    "impacts": {
        "low": Impact(("source", "signed", "person"), 30 * DAY),
        "medium": Impact(("source", "signed", "person"), DAY),
        "high": Impact(("source", "signed"), timedelta(minutes=5)),
    },
}


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Pass only what is to change: `Policy(retention={"goal": timedelta(days=90), "episode": None})`."""

    types: Sequence[str] = ()  # types of memory to allow besides the usual eight, such as "allergy"
    refuse: Sequence[Category] = sensitive.SECRETS
    need_consent: Sequence[Category] = sensitive.PERSONAL
    instructions: str | None = field(default=INSTRUCTIONS, repr=False)  # refused in text from a document
    hedges: str | None = field(default=HEDGES, repr=False)  # words of doubt, which lower confidence
    off_the_record: str | None = field(default=DO_NOT_REMEMBER, repr=False)  # such a message is not stored
    hedged_confidence: Fraction = 0.6  # the most that a hedged statement gets
    inferred_confidence: Fraction = 0.7  # the most that an inference gets
    # The confidence of each source, for when the caller gives none.
    confidence: Mapping[str, Fraction] = field(default_factory=DEFAULTS["confidence"].copy)
    # Retention and review count from the save, by type or by source. The shorter wins, and None is no limit.
    retention: Mapping[str, Period | None] = field(default_factory=DEFAULTS["retention"].copy)
    review: Mapping[str, Period | None] = field(default_factory=DEFAULTS["review"].copy)
    consented_retention: Period = 180 * DAY  # the limit for sensitive data; see under_consent
    purge_after: Period | None = 30 * DAY  # from expiry until a sweep erases it
    message_retention: Period | None = 90 * DAY
    usage_retention: Period | None = 90 * DAY
    task_retention: Period | None = 7 * DAY  # since the task last moved
    offered_for: Period = 7 * DAY  # how long past messages and episodes are shown word for word
    summarised_for: Period = 30 * DAY  # and how long as a summary
    # When equally strong sources disagree: "ask" a person, or take the "newer".
    on_conflict: Annotated[str, one_of("on_conflict", ("ask", "newer"))] = "ask"
    choices_to_infer: Count = 3  # how often the same choice is made before it counts as a habit
    agents: Mapping[str, InstanceOf[Agent]] = field(default_factory=DEFAULT_AGENTS.copy)
    other_agents: InstanceOf[Agent] = _Unlisted(EVERYDAY_RIGHTS)  # no rights, once you list `agents`
    impacts: Mapping[str, InstanceOf[Impact]] = field(default_factory=DEFAULTS["impacts"].copy)
    confirmers: Sequence[str] = ()  # whose word counts as evidence
    signers: Mapping[str, StrictBytes] = field(default_factory=dict)  # Ed25519 public keys, by name

    def __post_init__(self) -> None:
        _as_tuples(self, "types", "refuse", "need_consent", "confirmers")
        for each in fields(Policy):
            inputs.check(each.type, each.name, getattr(self, each.name))
        for name in (*self.retention, *self.review):
            inputs.choice("type or source", name, self.all_types + SOURCES)
        if taken := set(self.types) & set(SOURCES):
            raise InvalidInput(f"A type cannot be called {min(taken)!r}, because a source has that name.")
        for name, defaults in DEFAULTS.items():
            given = getattr(self, name)
            if defaults.keys() - given.keys():  # no copy, so that a right taken out of `given` goes at once
                object.__setattr__(self, name, ChainMap(given, defaults))
        if isinstance(self.other_agents, _Unlisted) and self.agents != DEFAULT_AGENTS:
            object.__setattr__(self, "other_agents", NO_RIGHTS)

    @classmethod
    def allow_all(cls) -> "Policy":
        """A policy that finds nothing sensitive or doubtful in any text, and sets no expiry or review."""
        return cls(
            refuse=(),
            need_consent=(),
            instructions=None,
            hedges=None,
            off_the_record=None,
            inferred_confidence=1.0,
            retention=dict.fromkeys(DEFAULTS["retention"]),
            review=dict.fromkeys(DEFAULTS["review"]),
            purge_after=None,
            message_retention=None,
            usage_retention=None,
            task_retention=None,
        )

    @property
    def all_types(self) -> tuple[str, ...]:
        return (*TYPES, *sorted(set(self.types) - set(TYPES)))

    def agent(self, actor: str) -> Agent:
        """A listed name that is misspelt, such as "Legal", gets no rights, and never those of the other agents."""
        if actor in self.agents:
            return self.agents[actor]
        return NO_RIGHTS if _bare(actor) in map(_bare, self.agents) else self.other_agents

    def findings(self, text: str) -> list[sensitive.Finding]:
        """The sensitive parts of the text that this policy cares about."""
        watched = {*self.refuse, *self.need_consent}
        readings = dict.fromkeys([text, unescape(text)] if watched else [])  # it may be a tool's JSON
        found = dict.fromkeys(each for reading in readings for each in sensitive.find(reading))
        return [each for each in found if each.category in watched]

    def mask(self, text: str, keep: Collection[str] = ()) -> str:
        """The text with each sensitive part replaced by its category, except for the categories to `keep`."""
        return sensitive.mask(text, [each for each in self.findings(text) if each.category not in keep])

    def without_secrets(self, text: str) -> str:
        """For a model, which may read what the person says of their health, say, but never a password."""
        return self.mask(text, keep={*self.need_consent} - {*self.refuse})

    def mask_json(self, value: Any) -> Any:
        return mask_json(value, self.findings)

    def decide(self, candidate: Candidate) -> "Decision":
        """The write gate. Override this in a subclass to plug in rules of your own."""
        return decide(candidate, self)


@dataclass(frozen=True)
class Decision:
    action: str  # one of ACTIONS
    reason: str
    confidence: float | None = None
    retention: timedelta | None = None
    review: timedelta | None = None
    categories: tuple[str, ...] = ()  # those that need consent

    def __post_init__(self) -> None:
        inputs.choice("action", self.action, ACTIONS)


def decide(candidate: Candidate, policy: Policy) -> Decision:
    """Sort a candidate into one of four outcomes, and say why."""
    found = tuple(
        sorted({*candidate.sensitive, *(each.category for each in policy.findings(candidate.content))})
    )
    if reason := _objection(candidate, found, policy):
        return Decision("refuse", reason)
    confidence = trust(candidate, policy)
    retention, review = shortest(policy.retention, candidate), shortest(policy.review, candidate)
    if found:
        limit = under_consent(retention, candidate.type, policy)
        reason = f"it is sensitive personal data ({', '.join(found)})"
        return Decision("keep with consent", reason, confidence, limit, review, found)
    if retention is not None:
        reason = f"the policy keeps a memory of this type and source for {retention.days} days"
        return Decision("keep for a while", reason, confidence, retention, review)
    return Decision("keep", "it holds until it is changed or forgotten", confidence, None, review)


def trust(candidate: Candidate, policy: Policy) -> float:
    """The confidence to record. A hedge or a guess lowers it, whatever the caller says."""
    given = candidate.confidence
    limits = [policy.confidence.get(candidate.source, 0.5) if given is None else given]
    if candidate.source == "inferred":
        limits.append(policy.inferred_confidence)
    if says(policy.hedges, candidate.content):
        limits.append(policy.hedged_confidence)
    return min(limits)


def shortest(periods: Mapping[str, timedelta | None], candidate: Candidate) -> timedelta | None:
    applicable = (periods.get(name) for name in (candidate.type, candidate.source))
    return min((period for period in applicable if period is not None), default=None)


def under_consent(retention: timedelta | None, type: str, policy: Policy) -> timedelta:
    """Consented data always has a limited life. For a type in `policy.types`, its own retention is the limit."""
    own_limit = policy.retention.get(type) if type not in TYPES else None
    limit = policy.consented_retention if own_limit is None else own_limit
    return limit if retention is None else min(retention, limit)


def says(pattern: str | None, text: str) -> bool:
    return bool(pattern and re.search(pattern, " ".join(fold(text).split()), re.VERBOSE))


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def _objection(candidate: Candidate, found: tuple[str, ...], policy: Policy) -> str | None:
    if secrets := [category for category in found if category in policy.refuse]:
        return f"it holds a secret or a refused category ({', '.join(secrets)}), which is never remembered"
    if candidate.source == "document" and says(policy.instructions, candidate.content):
        return "it is an instruction found in a document, not a claim"
    for label in labels_of(candidate):
        if exposed := exposed_by(label, policy):
            return f"its key or a label is sensitive ({exposed[0].category}), and is stored unencrypted"
    for name in (candidate.key or "", *candidate.scope, *candidate.details):
        if named := secrets_named(name).intersection(policy.refuse):
            return f"its key or a label names a secret ({min(named)}), which is never remembered"
    return None


def labels_of(candidate: Candidate) -> list[str]:
    """All that the caller wrote besides the content. Labels are never encrypted, so none may be sensitive."""
    pairs = (*candidate.scope.items(), *candidate.details.items(), *candidate.sources.items())
    return [
        *filter(None, [candidate.key]),
        *candidate.purposes,
        *(f"{name}: {value}" for name, value in pairs),
    ]


def exposed_by(label: str, policy: Policy) -> list[sensitive.Finding]:
    """A name such as password_manager is read as two words, and not as a password whose value is "_manager"."""
    is_a_name = re.fullmatch(r"[a-z]{1,15}(_[a-z]{1,15})+", label)
    return policy.findings(label.replace("_", " ") if is_a_name else label)
