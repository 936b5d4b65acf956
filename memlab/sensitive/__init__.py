"""Recognise secrets, identity numbers and special categories of personal data, in Spanish and English.

Values (a password, a card) are found by their shape, their check digits or the label before them, as set
in values.toml. Special categories are found by the phrases in categories.toml. Word lists do not understand:
a paraphrase that they do not hold passes, and so does a fact spread over several sentences.
"""

import re
from collections.abc import Iterable, Sequence

from memlab.sensitive.answers import answers
from memlab.sensitive.categories import revealing_sentences
from memlab.sensitive.plain import HIDDEN, Finding, fold_with_origin, hide
from memlab.sensitive.values import labelled_secrets, numbers, shaped_secrets

__all__ = ["PERSONAL", "SECRETS", "Finding", "find", "find_answers", "mask"]

SECRETS = ("password", "api_key", "card", "iban")
PERSONAL = ("identity", "health", "religion", "politics", "union", "orientation", "ethnicity")
PLACEHOLDER = rf"\[(?:{'|'.join(SECRETS + PERSONAL)})\]"
QUESTION = 500  # characters at the end of a message that are read for what it asks


def find(text: str) -> list[Finding]:
    """Everything sensitive in the text, in reading order."""
    plain, origin = _folded(text)
    found: list[Finding] = []
    for finder in (shaped_secrets, numbers, labelled_secrets, revealing_sentences):
        if new := list(finder(plain)):
            found += new
            plain = hide(plain, new)
    return _placed(found, origin)


def find_answers(asked: str, text: str) -> list[Finding]:
    """The secrets and numbers that only the message before gives away, such as "What is your PIN?"."""
    plain, origin = _folded(text)
    return _placed(dict.fromkeys(answers(_folded(asked[-QUESTION:])[0], plain)), origin)


def mask(text: str, findings: Iterable[Finding]) -> str:
    """Replace each finding with its category in brackets. Overlapping findings merge into the first."""
    parts, done = [], 0
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if finding.start >= done:
            parts += [text[done : finding.start], f"[{finding.category}]"]
        done = max(done, finding.end)
    return "".join(parts) + text[done:]


def _folded(text: str) -> tuple[str, Sequence[int]]:
    plain, origin = fold_with_origin(text)
    if "[" in plain:
        plain = re.sub(PLACEHOLDER, lambda match: HIDDEN * len(match[0]), plain)
    return plain, origin


def _placed(found: Iterable[Finding], origin: Sequence[int]) -> list[Finding]:
    ordered = sorted(found, key=lambda finding: (finding.start, -finding.end))
    return [Finding(each.category, origin[each.start], _end(origin, each.end)) for each in ordered]


def _end(origin: Sequence[int], end: int) -> int:
    """Take in the accents after the last character, and all of a ligature."""
    return max(origin[end], origin[end - 1] + 1)
