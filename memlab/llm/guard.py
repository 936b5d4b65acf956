"""The memory tools for a model, which may be wrong, or may obey text that it should only have read.

Each call that would change a memory becomes a claim, and claims.py decides what it may do.
"""

from collections.abc import Collection

from memlab._support import inputs
from memlab._support.dates import dated
from memlab._support.inputs import read_moment
from memlab._support.text import normalise
from memlab.errors import Refused
from memlab.llm.claims import Claim, Evidence, decide, key_for, provenance
from memlab.llm.grounding import same_subject, support
from memlab.llm.interface import Json
from memlab.llm.questions import Proposal
from memlab.llm.speech import language_of
from memlab.ranking import Hit
from memlab.schema import Memory
from memlab.sensitive import SECRETS
from memlab.store.conversation import Conversation
from memlab.store.gathering import erasable
from memlab.store.user import UserMemory
from memlab.store.window import screened
from memlab.tools import Tools

NOT_OFFERED = ("confidence", "sensitive", "k")  # they still work, but a small model does better with fewer


class GuardedTools(Tools):
    """`Tools` that change only what the person's message supports, and put the rest in `pending`.

    `text` is the message as it was typed. Without it, the stored message is read, which may be masked.
    `sensitive` names the special categories that the message is known to reveal.
    """

    def __init__(
        self,
        user: UserMemory,
        conversation: Conversation | None = None,
        message_id: str | None = None,
        text: str | None = None,
        sensitive: Collection[str] = (),
    ) -> None:
        super().__init__(user, conversation, message_id)
        recent = conversation.recent() if conversation and text is None else []
        self.text = text or "".join(m.content for m in recent if m.id == message_id and m.role == "user")
        self.text = screened(user, conversation, self.text)
        self.sensitive = sorted(sensitive)
        self.pending: list[Proposal] = []
        self.found: list[Memory] = []  # by the searches so far
        self.written: list[Memory] = []
        self._evidence: Evidence = "guessed"  # for the call that is being run

    def schemas(self) -> list[Json]:
        schemas = super().schemas()
        for schema in schemas[: len(self.names)]:
            for argument in NOT_OFFERED:
                schema["function"]["parameters"]["properties"].pop(argument, None)
        return schemas

    def permit(self, name: str, arguments: Json) -> None:
        if name == "delete_memory":
            memory = erasable(self.user, arguments["memory_id"])
            self._decide(Claim(None, memory, {"message_id": self.message_id}))
        elif name == "search_memory" and arguments.get("type") not in self.user.policy.all_types:
            arguments.pop("type", None)  # small models make types up, and are derailed by the error
        elif name in ("save_memory", "update_memory"):
            self._drop_filler(arguments)
            content, old = inputs.text("content", arguments["content"]), self._replaced_by(arguments)
            self._evidence = self._weigh(content, old)
            if not old and not key_for(self.user, arguments.get("key"), self._evidence):
                arguments.pop("key", None)
            if self._evidence == "hedged":
                given = inputs.fraction("confidence", arguments.get("confidence", 1))
                arguments["confidence"] = min(given, self.user.policy.hedged_confidence)
            arguments |= {"sensitive": self.sensitive} if self.sensitive else {}
            fields = {name: arguments[name] for name in ("type", "key", "sensitive") if name in arguments}
            self._decide(Claim(content, old, fields | {"message_id": self.message_id}))

    def _weigh(self, content: str, old: Memory | None) -> Evidence:
        """The model has read the whole conversation, so what this message does not state may still be a fair guess."""
        message = dated(self.text, self.user.today())
        evidence = support(self.user, message, content, old.content if old else "")
        # A guess could be the secret itself.
        suspect = f"{content} {self.text}" if evidence == "none" else content
        if any(f"[{category}]" in suspect for category in SECRETS):
            return "none"
        strays = old and not same_subject(self.user.embedder, old.content, content, self.text)
        return "guessed" if strays or evidence == "none" else evidence

    def _decide(self, claim: Claim) -> None:
        verdict = decide(self.user, claim, self._evidence)
        if verdict.action == "refuse":
            raise Refused(verdict.reason)
        if verdict.action == "ask":
            proposal = Proposal(self.user, claim, language_of(self.text), verdict.consent)
            if proposal not in self.pending:
                self.pending.append(proposal)
            raise Refused("Not done yet. The user will be asked.")

    def _drop_filler(self, arguments: Json) -> None:
        """Small models fill in every argument, with a word from its schema or with a date that nobody gave."""
        key, type = arguments.get("key"), arguments.get("type")
        names_a_type = any(key in (each, f"{each}s") for each in self.user.policy.all_types)
        copied = names_a_type and not self.user.list(key=key)
        if copied or (key, type) == ("current_project", "preference"):
            del arguments["key"]  # or the next memory with that key would replace this one
        start = read_moment("valid_from", arguments.get("valid_from"), self.user.timezone)
        if start and abs(start - self.user.now()).days > 366 and self.user.day(start)[:4] not in self.text:
            del arguments["valid_from"]

    def source_of(self, content: str) -> str:
        return str(provenance(self.user, self._evidence)["source"])

    def _replaced_by(self, arguments: Json) -> Memory | None:
        if "memory_id" in arguments:
            return self.user.get(arguments["memory_id"])
        holders = self.user.list(key=arguments["key"]) if "key" in arguments else []
        text = normalise(arguments["content"])
        return next((m for m in holders if m.scope == self.user.scope and normalise(m.content) != text), None)

    def _written(self, tool: str, memory: Memory) -> Json:
        self.written.append(memory)
        return super()._written(tool, memory)

    def _found(self, hit: Hit, room: int) -> Json:
        """Without scores: a model has no use for them, and their last digit differs between computers."""
        self.found.append(hit.memory)
        return self._shown(hit.memory, room)

    def _upcoming(self, memory: Memory, room: int) -> Json:
        self.found.append(memory)
        return super()._upcoming(memory, room)
