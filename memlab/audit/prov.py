"""One user's export as W3C PROV-JSON: memories are entities, events are activities, actors are agents.

PROV's own times say when the store did something. When a claim was true is in two attributes of its entity.
In PROV an invalidation is final, so a restriction or a legal hold is only an activity that used the memory.
An erased memory stays as an entity without attributes, which shows that it existed but not what it said.
"""

from collections import defaultdict
from typing import Any
from urllib.parse import quote

from memlab.errors import InvalidInput
from memlab.store.export_file import FORMAT

Json = dict[str, Any]
ENDINGS = ("replaced", "overruled", "expired", "invalidated", "erased", "purged")
ATTRIBUTES = ("type", "source", "confidence", "key", "state")
VALID_TIME = ("valid_from", "valid_until")


def to_prov(export: Json) -> Json:
    """Takes what `user.export()` returns."""
    if not isinstance(export, dict) or export.get("format") != FORMAT:
        raise InvalidInput("to_prov takes the dict that user.export() returns.")
    document = _Document()
    for memory in export["memories"]:
        _describe(document, memory)
    ended: set[str] = set()
    for event in export["events"]:
        if event["memory_id"]:
            _narrate(document, event, ended)
    prefixes = {"memlab": "urn:memlab:terms:", "id": f"urn:memlab:owner:{_safe(export['user_id'])}:"}
    return {"prefix": prefixes, **document.records}


class _Document:
    def __init__(self) -> None:
        self.records: dict[str, Json] = defaultdict(dict)

    def declare(self, kind: str, name: str, id: object, attributes: Json | None = None) -> str:
        """Add an entity, activity or agent unless it is there, and return its qualified name."""
        qualified = f"id:{name}-{_safe(id)}"
        self.records[kind].setdefault(qualified, {}).update(attributes or {})
        return qualified

    def memory(self, id: str, attributes: Json | None = None) -> str:
        return self.declare("entity", "memory", id, attributes)

    def relate(self, relation: str, **roles: Any) -> None:
        found = self.records[relation]
        found[f"_:{relation}{len(found) + 1}"] = {f"prov:{role}": value for role, value in roles.items()}

    def derive(self, later: str, earlier: str, kind: str | None = None) -> None:
        typed = {"type": {"$": f"prov:{kind}", "type": "xsd:QName"}} if kind else {}
        self.relate("wasDerivedFrom", generatedEntity=later, usedEntity=earlier, **typed)


def _describe(document: _Document, memory: Json) -> None:
    """The memory itself, and the message and the sources that it came from."""
    attributes = {f"memlab:{name}": memory[name] for name in ATTRIBUTES if memory[name] is not None}
    attributes |= {
        f"memlab:{name}": {"$": memory[name], "type": "xsd:dateTime"}
        for name in VALID_TIME
        if memory.get(name)
    }
    entity = document.memory(memory["id"], {"prov:value": memory["content"], **attributes})
    if memory["message_id"]:
        document.derive(entity, document.declare("entity", "message", memory["message_id"]))
    for name, version in memory["sources"].items():
        labels = {"prov:label": name, "memlab:version": version}
        source = document.declare("entity", "source", f"{len(name)}-{name}-{version}", labels)
        document.derive(entity, source, "PrimarySource")


def _narrate(document: _Document, event: Json, ended: set[str]) -> None:
    """One event of the log: who did what to which memory, and when."""
    kind, at, entity = event["kind"], event["at"], document.memory(event["memory_id"])
    when = {"prov:label": kind, "prov:startTime": at, "prov:endTime": at}
    activity = document.declare("activity", "event", event["seq"], when)
    agent = document.declare("agent", "actor", event["actor"], {"prov:label": event["actor"]})
    document.relate("wasAssociatedWith", activity=activity, agent=agent)
    if kind == "saved":
        document.relate("wasGeneratedBy", entity=entity, activity=activity, time=at)
        document.relate("wasAttributedTo", entity=entity, agent=agent)
    elif entity in ended:  # PROV lets nothing use an entity after its end, or end it twice
        document.relate("wasInfluencedBy", influencee=activity, influencer=entity)
    elif kind in ENDINGS:
        ended.add(entity)
        document.relate("wasInvalidatedBy", entity=entity, activity=activity, time=at)
    else:
        document.relate("used", activity=activity, entity=entity, time=at)
    for parent in event["data"].get("derived_from", ()):
        document.derive(entity, document.memory(parent))
    if "by" in event["data"]:  # it was replaced, or it will be when a version with a future date starts
        document.derive(document.memory(event["data"]["by"]), entity, "Revision")


def _safe(name: object) -> str:
    """Any text, as the local part of a qualified name."""
    return quote(str(name), safe="").replace(".", "%2E").replace("~", "%7E")
