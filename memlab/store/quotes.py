"""Find which of many texts another text repeats word for word, in one pass over it.

Case, accents, spacing, quotation marks and the escapes of JSON make no difference. Only whole words count, so
"room 12" is not found in "room 123".
"""

import re
from collections import defaultdict

from memlab._support.text import fold, unescape
from memlab.schema import Memory

SHORTEST = 8  # characters; a shorter text would turn up in unrelated messages

# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean do not set every word apart, so each character is a word.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_WORD_OR_SIGN = re.compile(rf"[^\W_{_UNSPACED}]+[+#]*|[^\s\\\"'‘’“”«»]")
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")


class Quotes:
    def __init__(self) -> None:
        self._memories: dict[tuple[str, ...], list[Memory]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of the texts that start with each word

    def add(self, text: str, memory: Memory) -> None:
        """Look for this text from now on. It is the memory's content, or a part of it."""
        text = text.strip().rstrip(".!。")
        size = len(text) + len(_UNSPACED_CHARACTER.findall(text))  # such a character says more than a letter
        if size >= SHORTEST and (words := _words(text)):
            self._memories[words].append(memory)
            self._lengths[words[0]].add(len(words))

    def found_in(self, text: str) -> list[Memory]:
        """The memories that this text repeats."""
        words = _words(text) if self._memories else ()
        pieces = (words[i : i + size] for i, word in enumerate(words) for size in self._lengths.get(word, ()))
        repeated = {piece for piece in pieces if piece in self._memories}
        return [memory for piece in repeated for memory in self._memories[piece]]


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD_OR_SIGN.findall(fold(unescape(text))))
