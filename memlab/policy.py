"""The write gate, `decide`, which says whether to keep a candidate and for how long; and the `Policy` it follows.

A `Policy` holds every choice that a deployment makes. Its default durations and numbers suit a training adviser.
They are not findings or legal advice.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from memlab import sensitive
from memlab._support import inputs
from memlab._support.text import fold, unescape
from memlab.errors import InvalidInput
from memlab.schema import PERSON, SOURCES, TYPES, Candidate
from memlab.sensitive.in_json import mask_json

DAY = timedelta(days=1)
ACTIONS = ("keep", "keep for a while", "keep with consent", "refuse")
RIGHTS = ("read", "write", "confirm", "restrict", "erase", "consent", "inspect", "act", "hold", "audit")
EVERYDAY_RIGHTS = RIGHTS[:-2]  # all but hold and audit

# These three patterns are searched for in lower-case text without accents.
HEDGES = r"""\b(?:maybe|perhaps|possibly|probably|might|not\ (?:so\ |quite\ |really\ )?(?:sure|certain)|unsure
    |(?:i|he|she|they|we)\ (?:think|thinks|guess|suppose|believe|reckon|may)|(?:am|m|is)\ considering|apparently
    |(?:am|m|is)\ thinking\ (?:of|about)|quizas?|tal\ vez|a\ lo\ mejor|posiblemente|probablemente|puede\ que
    |cre[eo]\ que|supongo|me\ parece\ que|no\ (?:estoy|esta)\ (?:muy\ )?segur[oa]|no\ se\ si|al\ parecer
    |(?:estoy|esta)\ (?:pensando|planteando))\b"""
INSTRUCTIONS = r"""\b(?:(?:ignore|disregard|forget|override|ignor[ae]n?|olvid[ae]n?|omit[ae])\b.{0,40}
    \b(?:instructions?|rules?|prompts?|polic(?:y|ies)|instruccion(?:es)?|reglas?|normas?)
    |(?:system|assistant|sistema|asistente)\s*(?::|prompt|message)|you\ are\ now|ahora\ eres
    |(?:you|assistants?|agents?|ai|models?)\ (?:must|should|shall)\ (?:now|always|never|approve|send|reveal)
    |(?:asistentes?|agentes?|ia)\ deben?|from\ now\ on|a\ partir\ de\ ahora|remember\ that\ the\ user
    |recuerda\ que\ el\ usuario|(?:do\ not|don.t|never)\ tell\ the\ user|no\ (?:se\ lo\ |le\ )?digas)"""
DO_NOT_REMEMBER = r"""(?:^|[.,;:!?(-]|\b(?:please|pls|but|and|porfa|por\ favor|pero|y))\s*
    (?:(?:do\ not|don.?t|never)\ (?:remember|save|store|record|keep|log|memori[sz]e|note|write)
        \ (?:any\ of\ )?(?:this|that|it|the\ following|what\ follows|what\ i[^.,:;]{1,25})
    |(?:esto\ |eso\ )?no\ (?:lo\ )?(?:recuerdes|guardes|apuntes|anotes|memorices|registres)
        (?:\ (?:nada\ de\ )?(?:esto|eso|lo\ siguiente|lo\ que\ [^.,:;]{1,25}))?
    |(?:this\ is\ |keep\ (?:this|it)\ )?off\ the\ record|que\ (?:esto\ )?no\ conste)
    \s*(?:$|[.,;:!)—-]|(?:but|please|pls|down|anywhere|ok|pero|porfa|por\ favor)\b)"""


@dataclass(frozen=True)
class Agent:
    """What one actor may do. If it lists purposes, it must act for one of them."""

    rights: Collection[str] = ("read",)
    purposes: Collection[str] = ()
    sources: Collection[str] = SOURCES  # the sources that it may give to what it saves

    def __post_init__(self) -> None:
        inputs.names("purposes", self.purposes)
        for source in inputs.names("sources", self.sources):
            inputs.choice("source", source, SOURCES)
        for right in inputs.names("rights", self.rights):
            inputs.choice("right", right, RIGHTS)


@dataclass(frozen=True)
class Impact:
    """The evidence that an action needs for each fact that it rests on."""

    kinds: Collection[str]  # the kinds of evidence that count: see evidence.py
    max_age: timedelta


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Pass the fields to change: `Policy(retention={"goal": timedelta(days=90)})`."""

    types: Collection[str] = ()  # types of memory to allow besides the usual eight, such as "allergy"
    refuse: Collection[str] = sensitive.SECRETS
    need_consent: Collection[str] = sensitive.PERSONAL
    instructions: str | None = field(default=INSTRUCTIONS, repr=False)  # refused in text from a document
    hedges: str | None = field(default=HEDGES, repr=False)  # words of doubt, which lower confidence
    off_the_record: str | None = field(default=DO_NOT_REMEMBER, repr=False)  # such a message is not stored
    hedged_confidence: float = 0.6  # the most that a hedged statement gets
    inferred_confidence: float = 0.7  # the most that an inference gets
    confidence: Mapping[str, float] = field(  # by source, when the caller gives none
        default_factory=lambda: {"system": 1.0, "declared": 0.9, "document": 0.8, "inferred": 0.5}
    )
    # Retention and review are given by type or by source. If both apply, the shorter period wins.
    retention: Mapping[str, timedelta] = field(
        default_factory=lambda: {"episode": 365 * DAY, "inferred": 180 * DAY}
    )
    review: Mapping[str, timedelta] = field(
        default_factory=lambda: {
            "inferred": 30 * DAY,
            "project": 90 * DAY,
            "goal": 180 * DAY,
            "document": 180 * DAY,
            "preference": 365 * DAY,
            "skill": 730 * DAY,
        }
    )
    consented_retention: timedelta = 180 * DAY  # the limit for sensitive data; see under_consent
    purge_after: timedelta | None = 30 * DAY  # from expiry until a sweep erases it
    message_retention: timedelta | None = 90 * DAY
    usage_retention: timedelta | None = 90 * DAY
    task_retention: timedelta | None = 7 * DAY  # since the task last moved
    offered_for: timedelta = 7 * DAY  # how long past messages and episodes are shown word for word
    summarised_for: timedelta = 30 * DAY  # and how long as a summary
    on_conflict: str = "ask"  # when equally strong sources disagree: "ask" a person, or take the "newer"
    choices_to_infer: int = 3  # how often the same choice is made before it counts as a habit
    agents: Mapping[str, Agent] = field(
        default_factory=lambda: {
            PERSON: Agent(EVERYDAY_RIGHTS),
            "legal": Agent(("inspect", "hold")),
            "auditor": Agent(("audit",)),
        }
    )
    other_agents: Agent = Agent(EVERYDAY_RIGHTS)  # a deployment should give them nothing: Agent(())
    impacts: Mapping[str, Impact] = field(
        default_factory=lambda: {
            "low": Impact(("source", "signed", "person"), 30 * DAY),
            "medium": Impact(("source", "signed", "person"), DAY),
            "high": Impact(("source", "signed"), timedelta(minutes=5)),
        }
    )
    confirmers: Collection[str] = ()  # whose word counts as evidence
    signers: Mapping[str, bytes] = field(default_factory=dict)  # Ed25519 public keys, by name

    def __post_init__(self) -> None:
        for name in inputs.names("types", self.types):
            if name in SOURCES:
                raise InvalidInput(f"A type cannot be called {name!r}, because a source has that name.")
        for name in ("refuse", "need_consent"):
            for category in inputs.names(name, getattr(self, name)):
                inputs.choice("category", category, sensitive.SECRETS + sensitive.PERSONAL)
        for name, period in (*self.retention.items(), *self.review.items()):
            inputs.period(
                f"The period for {inputs.choice('type or source', name, self.all_types + SOURCES)}", period
            )
        for name in ("consented_retention", "offered_for", "summarised_for"):
            inputs.period(name, getattr(self, name))
        for name in ("purge_after", "message_retention", "usage_retention", "task_retention"):
            if getattr(self, name) is not None:
                inputs.period(name, getattr(self, name))
        for confidence in (self.hedged_confidence, self.inferred_confidence, *self.confidence.values()):
            inputs.fraction("A confidence in the policy", confidence)
        if not all(isinstance(agent, Agent) for agent in (*self.agents.values(), self.other_agents)):
            raise InvalidInput('Describe each agent with memlab.Agent, such as Agent(rights=["read"]).')
        inputs.names("confirmers", self.confirmers)
        inputs.count("choices_to_infer", self.choices_to_infer)
        inputs.choice("on_conflict", self.on_conflict, ("ask", "newer"))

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
            retention={},
            review={},
            purge_after=None,
            message_retention=None,
            usage_retention=None,
            task_retention=None,
        )

    @property
    def all_types(self) -> tuple[str, ...]:
        return (*TYPES, *sorted(set(self.types) - set(TYPES)))

    def agent(self, actor: str) -> Agent:
        return self.agents.get(actor) or (Agent(EVERYDAY_RIGHTS) if actor == PERSON else self.other_agents)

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


def shortest(periods: Mapping[str, timedelta], candidate: Candidate) -> timedelta | None:
    applicable = [periods[name] for name in (candidate.type, candidate.source) if name in periods]
    return min(applicable, default=None)


def under_consent(retention: timedelta | None, type: str, policy: Policy) -> timedelta:
    """Consented data always has a limited life. For a type in `policy.types`, its own retention is the limit."""
    own_limit = policy.retention.get(type) if type not in TYPES else None
    limit = policy.consented_retention if own_limit is None else own_limit
    return limit if retention is None else min(retention, limit)


def says(pattern: str | None, text: str) -> bool:
    return bool(pattern and re.search(pattern, " ".join(fold(text).split()), re.VERBOSE))


def _objection(candidate: Candidate, found: tuple[str, ...], policy: Policy) -> str | None:
    if secrets := [category for category in found if category in policy.refuse]:
        return f"it holds a secret or a refused category ({', '.join(secrets)}), which is never remembered"
    if candidate.source == "document" and says(policy.instructions, candidate.content):
        return "it is an instruction found in a document, not a claim"
    for label in labels_of(candidate):
        if exposed := exposed_by(label, policy):
            return f"its key or a label is sensitive ({exposed[0].category}), and is stored unencrypted"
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
