"""Tables, migrations and queries. All of memlab's SQL is here, and none of its rules."""

from memlab.store.sql.queries import Link, links, log, memories, messages, settings, sources, tasks, uses
from memlab.store.sql.transaction import Tx

__all__ = ["Link", "Tx", "links", "log", "memories", "messages", "settings", "sources", "tasks", "uses"]
