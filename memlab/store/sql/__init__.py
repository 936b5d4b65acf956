"""Tables, migrations and queries. All of memlab's SQL is here, and none of its rules."""

from memlab.store.sql.queries import links, log, memories, messages, settings, sources, tasks, tokens, uses
from memlab.store.sql.transaction import Tx

__all__ = ["Tx", "links", "log", "memories", "messages", "settings", "sources", "tasks", "tokens", "uses"]
