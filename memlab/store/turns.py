"""Search past turns. A turn is a message of the person's with all that followed it: tool results and the reply.

Messages have no stored vectors. Shared words choose a shortlist, and only that is embedded. Its vectors stay in
memory until an erasure here, or until the next search finds that their turn is gone.
"""

from collections.abc import Collection, Sequence

import numpy as np

from memlab import ranking
from memlab._support.dates import in_words
from memlab.embedding import Vectors
from memlab.events import sha256
from memlab.index import Words
from memlab.schema import Message
from memlab.store.access import Access
from memlab.store.mentions import visible
from memlab.store.searching import embed_query
from memlab.store.sql import messages

Turn = list[Message]
SEARCHED = 2000  # how many of the latest messages are searched
SHORTLIST = 40  # turns
LATEST = 2  # turns that are found whatever the query, since "what did you say yesterday?" resembles none
MIN_RELEVANCE = 0.12
LEAD_IN = 200  # characters of the message before a turn


def search(access: Access, query: str, k: int, besides: Collection[str] = ()) -> list[Turn]:
    """The `k` best turns within `Policy.offered_for`, then the latest, without the messages whose ids are `besides`."""
    with access.reading("read") as tx:
        said = messages.latest(tx, access.now() - access.policy.offered_for, SEARCHED)
        shown = {each.id: each for each in visible(access, tx, said) if each.id not in besides}
    turns = [kept for turn in as_turns(said) if (kept := [shown[m.id] for m in turn if m.id in shown])]
    if len(turns) <= LATEST:
        return turns
    texts = ["\n".join(message.content for message in turn) for turn in turns]
    shares = _words(access, turns, texts).shares(query)
    rows = np.argsort(shares, kind="stable")[-SHORTLIST:]  # the newer ones, in a tie
    cosines = (_vectors(access, texts, rows.tolist()) @ embed_query(access, query).T).max(axis=1)
    relevance = ranking.relevance(cosines, shares[rows])
    best = [rows[n] for n in np.argsort(-relevance, kind="stable")[:k] if relevance[n] >= MIN_RELEVANCE]
    return [turns[row] for row in dict.fromkeys([*best, *range(len(turns))[-LATEST:]])]


def _words(access: Access, turns: list[Turn], texts: list[str]) -> Words:
    """A turn is also found by its date, and by the words that led to it: "Sargasso" answers "Which project?"."""
    words, lead_ins = Words(), dict[str, str]()
    for turn, text in zip(turns, texts, strict=True):
        day, conversation = access.date_of(turn[0].created_at), turn[0].conversation_id
        words.add(f"{in_words(day)} {lead_ins.get(conversation, '')} {text}")
        lead_ins[conversation] = turn[-1].content[-LEAD_IN:]
    return words


def _vectors(access: Access, texts: list[str], rows: list[int]) -> Vectors:
    keys = [sha256(text) for text in texts]
    with access.parts.indexes.entry(access.user_id) as cached:
        known = cached.turns = {key: cached.turns[key] for key in cached.turns.keys() & keys}
        if new := {keys[row]: texts[row] for row in rows if keys[row] not in known}:
            known |= zip(new, access.embed([*new.values()]), strict=True)
        return np.array([known[keys[row]] for row in rows])


def as_turns(said: Sequence[Message]) -> list[Turn]:
    turns: list[Turn] = []
    last: dict[str, Turn] = {}  # by conversation
    for message in said:
        if message.role == "user" or message.conversation_id not in last:
            turns.append([])
            last[message.conversation_id] = turns[-1]
        last[message.conversation_id].append(message)
    return turns
