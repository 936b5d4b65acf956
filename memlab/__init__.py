"""Long-term memory for AI agents that a team can inspect and control. To use it, start at `Store`.

To understand it, read the core: ten files, about 1,600 lines, with no SQL. In this order:

    schema.py      what a memory is
    policy.py      the write gate: what may be kept, and for how long
    timeline.py    which version of a fact is true when
    reconcile.py   what a new claim does to the old ones
    events.py      what can happen to a memory, and how the log is replayed
    gate.py        the read gate: what may be recalled here and now
    ranking.py     which memories are best for a query
    packing.py     how items fit into a budget of tokens
    context.py     what one model call gets to see
    tools.py       how a model saves, searches, updates and forgets

Then see those rules run on a database, in store/saving.py, store/searching.py and store/erasure.py.
The other loose files serve the core, and the other folders are built on it. docs/architecture.md has the map.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from memlab.errors import (
    InvalidInput,
    Locked,
    MemlabError,
    ModelError,
    NotFound,
    Refused,
    StorageError,
    Tampered,
)

if TYPE_CHECKING:
    from memlab.adviser.assistant import Assistant
    from memlab.context import Context, Passage, build_context
    from memlab.evidence import Evidence, Fact
    from memlab.policy import Agent, Policy
    from memlab.ranking import Hit
    from memlab.schema import Candidate, Memory
    from memlab.store import Store
    from memlab.store.erasure import Receipt
    from memlab.store.user import UserMemory
    from memlab.tools import Tools

# Imported on first use, so that `import memlab` and the command line start at once.
_HOMES = {
    "Agent": "policy",
    "Assistant": "adviser.assistant",
    "Candidate": "schema",
    "Context": "context",
    "Evidence": "evidence",
    "Fact": "evidence",
    "Hit": "ranking",
    "Memory": "schema",
    "Passage": "context",
    "Policy": "policy",
    "Receipt": "store.erasure",
    "Store": "store",
    "Tools": "tools",
    "UserMemory": "store.user",
    "build_context": "context",
}

__all__ = [
    "Agent",
    "Assistant",
    "Candidate",
    "Context",
    "Evidence",
    "Fact",
    "Hit",
    "InvalidInput",
    "Locked",
    "MemlabError",
    "Memory",
    "ModelError",
    "NotFound",
    "Passage",
    "Policy",
    "Receipt",
    "Refused",
    "StorageError",
    "Store",
    "Tampered",
    "Tools",
    "UserMemory",
    "build_context",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"memlab.{_HOMES[name]}"), name)
    if name.isidentifier() and find_spec(f"memlab.{name}"):  # a module, as in memlab.evidence.sign
        return import_module(f"memlab.{name}")
    raise AttributeError(f"module 'memlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
