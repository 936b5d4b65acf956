"""Does memory help? A model answers LoCoMo's questions with no memory, with vectors alone, and as the agent.

python -m benchmarks.answers FOLDER --model MODEL --replies FILE [--questions 100] [--budget 1000]

Replies are saved in FILE as they come, so a run that is stopped carries on where it was. FILE quotes the
data set, so keep it out of the project. Without --model, only the contexts are measured.
"""

import argparse
import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import snowballstemmer
from tokenizers import Tokenizer

import memlab
from memlab.embedding import embed
from memlab.llm import Completion, MemoryAgent, Recorded, load_model
from memlab.packing import Messages, quote, size
from memlab.schema import Message

from .retrieval import Remembering
from .retrieval_sets import Note, _conversations, _locomo, _turn_ids

ARMS = ("No memory", "Vectors alone", "memlab")
RULES = (
    "Answer the question about two friends from the dated lines of their chats, or else guess. "
    "Write only a short phrase of one to five words, never a sentence. Write a date like 7 May 2023."
)
TEMPLATE = 60  # tokens that SmolLM3's chat template adds to a prompt
SETTINGS = {"temperature": 0, "max_tokens": 12}
Count = Callable[[str], int]


class Question(NamedTuple):
    conversation: int
    text: str
    answer: str
    category: int
    evidence: frozenset[str]


class Prompt(NamedTuple):
    messages: Messages
    notes: list[Note]  # the turns that it holds


def words(text: str) -> Counter[str]:
    """As LoCoMo compares text: lower case, no punctuation, no articles and no "and", and Porter's stems."""
    plain = text.lower().translate(str.maketrans("", "", string.punctuation))
    return Counter(
        snowballstemmer.stemmer("porter").stemWords(re.sub(r"\b(a|an|the|and)\b", " ", plain).split())
    )


def overlap(reply: str, answer: str) -> float:
    said, wanted = words(reply), words(answer)
    return 2 * (said & wanted).total() / max(said.total() + wanted.total(), 1)


def token_f1(reply: str, answer: str, category: int) -> float:
    """An answer of category 1 is a list, scored item by item. One of category 3 ends at its semicolon."""
    if category == 1:
        best = [max(overlap(part, item) for part in reply.split(",")) for item in answer.split(",")]
        return sum(best) / len(best)
    return overlap(reply, answer.split(";")[0] if category == 3 else answer)


def prompt(notes: list[Note], question: str) -> Prompt:
    lines = [*(f"{note.at:%Y-%m-%d} {note.text}" for note in notes), question]
    return Prompt(
        [{"role": "system", "content": RULES}, {"role": "user", "content": "\n".join(lines)}], notes
    )


def vectors_alone(
    notes: list[Note], asked: list[str], budget: int, count: Count, embedder: Any
) -> Iterator[Prompt]:
    """Of the 40 nearest turns by cosine, nearest first, each one that still fits in the budget."""
    vectors = embed(embedder, [note.text for note in notes])
    for question in asked:
        chosen: list[Note] = []
        for row in np.argsort(-vectors @ embed(embedder, [question])[0])[:40]:
            if size(prompt([*chosen, notes[row]], question).messages, count) <= budget:
                chosen.append(notes[row])
        yield prompt(chosen, question)


def with_memlab(
    notes: list[Note], asked: list[str], budget: int, count: Count, embedder: Any
) -> Iterator[Prompt]:
    """The chats are stored as messages, one friend as the user and the other as the assistant. Nothing is extracted.

    Each question is put to the agent at the last date, and the request that it makes for its answer is taken.
    """
    now, first = notes[-1].at, notes[0].text.partition(":")[0]
    policy = replace(memlab.Policy.allow_all(), offered_for=timedelta(days=3650))
    with memlab.Store(embedder=embedder, clock=lambda: now, policy=policy) as store:
        user = store.user("someone")
        for number, (date, said) in enumerate(groupby(notes, key=lambda note: note.at)):
            for part, note in enumerate(said):  # in short conversations, so that none is summarised
                role = "user" if note.text.startswith(first) else "assistant"
                user.conversation(f"{number}-{part // 22}").add(role, note.text, at=date)
        for question in asked:
            context = context_of(
                MemoryAgent(user, Silent(), instructions=RULES, budget=budget), question, count
            )
            shown = re.sub(r" \(\d+ \w+ \d{4}\)", "", str(context))
            yield Prompt(context.messages, [note for note in notes if quote(note.text) in shown])


class Silent:
    name = "silent"

    def complete(self, *request: Any) -> Completion:
        return Completion("none")


def context_of(agent: MemoryAgent, question: str, count: Count) -> memlab.Context:
    """The question is not stored, so that it cannot be recalled for the next one."""
    message = Message("unstored", agent.session, 1, "user", question, agent.user.now())
    return agent.respond(message, question, count_tokens=count).context


def sample(conversations: list[dict[str, Any]], size: int) -> list[Question]:
    """Random questions of categories 1 to 4. A larger sample starts with the smaller one."""
    questions = [
        Question(number, each["question"], str(each["answer"]), each["category"], _turn_ids(each["evidence"]))
        for number, conversation in enumerate(conversations)
        for each in conversation["qa"]
        if each["category"] != 5 and _turn_ids(each["evidence"])
    ]
    random.Random(0).shuffle(questions)
    return questions[:size]


def prompts(
    arm: str, histories: list[list[Note]], questions: list[Question], budget: int, count: Count, embedder: Any
) -> list[Prompt]:
    found = {}
    for number, notes in enumerate(histories):
        own = [question for question in questions if question.conversation == number]
        asked = [question.text for question in own]
        made = {
            "No memory": (prompt([], text) for text in asked),
            "Vectors alone": vectors_alone(notes, asked, budget, count, embedder),
            "memlab": with_memlab(notes, asked, budget, count, embedder),
        }
        found |= dict(zip(own, made[arm], strict=True))
    return [found[question] for question in questions]


def interval(scores: Any) -> str:
    """The mean in percent, with a 95% bootstrap interval over the questions."""
    means = np.random.default_rng(0).choice(scores, (10_000, len(scores))).mean(axis=1)
    low, high = 100 * np.percentile(means, [2.5, 97.5])
    return f"{100 * np.mean(scores):.1f} ({low:.1f} to {high:.1f})"


def evidence_held(question: Question, prompt: Prompt) -> float:
    return len(question.evidence & {id for note in prompt.notes for id in note.evidence}) / len(
        question.evidence
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds locomo/ or locomo10.json")
    parser.add_argument("--model", help="a server's model, such as openai:NAME@URL")
    parser.add_argument("--replies", type=Path, default=Path.home() / "locomo-replies.jsonl")
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM3-3B", help="counts the tokens")
    parser.add_argument("--questions", type=int, default=100)
    parser.add_argument("--budget", type=int, default=1000, help="tokens in a prompt, all included")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    options = parser.parse_args()
    paths = [*sorted(options.folder.glob("locomo/*.json")), *options.folder.glob("locomo10.json")]
    if not (conversations := [each for path in paths for each in _conversations(path)]):
        parser.error(f"{options.folder} holds neither locomo/*.json nor locomo10.json")
    histories = [_locomo(each, "turns").notes for each in conversations]
    questions, embedder = sample(conversations, options.questions), Remembering()
    tokenizer = Tokenizer.from_pretrained(options.tokenizer)
    model = options.model and Recorded(options.replies, load_model(options.model, timeout=900, **SETTINGS))

    def count(text: str) -> int:
        return len(tokenizer.encode(text))

    print(f"{len(questions)} questions\n")
    print("| Arm | Token F1, % | Prompt tokens | Turns | Evidence held, % |\n|---|---|---|---|---|")
    scores = {}
    for arm in options.arms:
        made = prompts(arm, histories, questions, options.budget - TEMPLATE, count, embedder)
        pairs = list(zip(questions, made, strict=True))
        if model:
            replies = [(model.complete(p.messages, [], []).text, q) for q, p in pairs]
            scores[arm] = [token_f1(reply, q.answer, q.category) for reply, q in replies]
        sizes = [(size(p.messages, count) + TEMPLATE, len(p.notes), evidence_held(q, p)) for q, p in pairs]
        tokens, turns, held = np.mean(sizes, axis=0)
        f1 = interval(scores[arm]) if model else "not run"
        print(f"| {arm} | {f1} | {tokens:.0f} | {turns:.1f} | {100 * held:.0f} |", flush=True)
    whole = [(size(prompt(notes, "").messages, count), len(notes)) for notes in histories]
    tokens, turns = np.mean([whole[question.conversation] for question in questions], axis=0)
    print(f"| The whole history | not run | {tokens:.0f} | {turns:.0f} | 100 |")
    if {"memlab", "Vectors alone"} <= scores.keys():
        gain = np.subtract(scores["memlab"], scores["Vectors alone"])
        print(f"\nmemlab minus vectors alone, question by question: {interval(gain)}")


if __name__ == "__main__":
    main()
