"""Sentences that reveal someone's health, religion, politics, union, orientation or ethnicity."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from memlab.sensitive.lexicon import data, entries, forms, pattern, word_list
from memlab.sensitive.plain import Finding, words_of


@dataclass(eq=False)
class _Node:
    """A point in the tree of phrases. Phrases that begin alike share their first nodes."""

    after_word: dict[str, list["_Node"]] = field(default_factory=dict)
    after_slot: dict[str, "_Node"] = field(default_factory=dict)
    meanings: list[tuple[str, str]] = field(default_factory=list)  # (category, kind of list)

    def grow(self, phrase: str) -> "_Node":
        node = self
        for slot in phrase.split():
            if slot not in node.after_slot:
                node.connect(slot, node.after_slot.setdefault(slot, _Node()))
            node = node.after_slot[slot]
        return node

    def connect(self, slot: str, target: "_Node") -> None:
        if slot.startswith("@"):
            for entry in entries(data()["groups"][slot[1:]]):
                head, _, last = entry.rpartition(" ")
                self.grow(head).connect(last, target)
        else:
            for word in forms(slot):
                self.after_word.setdefault(word, []).append(target)


@cache
def _phrases() -> _Node:
    root = _Node()
    for category, lists in data()["categories"].items():
        for kind, listing in lists.items():
            for phrase in entries(listing):
                root.grow(phrase).meanings.append((category, kind))
    return root


def _matches(words: list[str]) -> Iterator[tuple[int, int, str, str]]:
    """Each phrase in the words, as (start, end, category, kind). A filler may come between its words."""
    first, fillers, endings = _phrases().after_word, word_list("fillers"), tuple(word_list("medical_endings"))
    for start, word in enumerate(words):
        if len(word) > 6 and word.endswith(endings):
            yield start, start + 1, "health", "terms"
        nodes = reached = first.get(word, ())
        end = start + 1
        while nodes:
            for node in reached:
                for category, kind in node.meanings:
                    yield start, end, category, kind
            if end == len(words) or end - start > 9:
                break
            reached = [child for node in nodes for child in node.after_word.get(words[end], ())]
            nodes = [*reached, *nodes] if words[end] in fillers else reached
            end += 1


def revealing_sentences(text: str) -> Iterator[Finding]:
    for sentence in pattern("sentence").finditer(text):
        words = ["^", *words_of(sentence[0]), "$"]
        if matches := list(_matches(words)):
            asks = text.startswith("?", sentence.end()) or words[1] in word_list("question_words")
            for category in dict.fromkeys(_revealed(words, matches, asks)):
                yield Finding(category, sentence.start(), sentence.start() + len(sentence[0].rstrip()))


def _revealed(words: list[str], matches: list[tuple[int, int, str, str]], asks: bool) -> Iterator[str]:
    """The categories of the matches that are about a person, not a look-alike or a subject of study."""
    innocent = {i for start, end, _, kind in matches if kind == "lookalikes" for i in range(start, end)}
    innocent |= {end for _, end, _, kind in matches if kind == "namings"}
    impersonal = word_list("speaker").isdisjoint(words)
    signed = {category for _, end, category, kind in matches if kind == "signs" and end - 1 not in innocent}
    for start, end, category, kind in matches:
        if kind in ("lookalikes", "namings", "signs") or end - 1 in innocent:
            continue
        if (kind == "clues" and category not in signed) or (kind == "hints" and impersonal):
            continue
        following = words[end] if end < len(words) else "$"
        if following in word_list("topic_after"):
            continue
        cue = "person" if kind == "phrases" else _nearest_cue(words, start)
        general = impersonal and (asks or following in word_list("general_verbs"))
        if cue == "person" or (cue != "topic" and not general):
            yield category


def _nearest_cue(words: list[str], position: int) -> str:
    """Whether the words before a term lead up to a person ("I have") or to a topic ("a course on")."""
    for word in reversed(words[max(0, position - 8) : position]):
        if word in word_list("topic_before"):
            return "topic"
        if word in word_list("person_before"):
            return "person"
    return ""
