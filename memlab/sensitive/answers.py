"""A value whose label is in the message before it: "What is your PIN?" and then "4821"."""

import re
from collections.abc import Iterator
from functools import cache

from memlab.sensitive.lexicon import pattern, word_list
from memlab.sensitive.plain import HIDDEN, Finding, words_of
from memlab.sensitive.values import PUNCTUATION, is_ordinary, looks_secret, numbers


def answers(question: str, text: str) -> Iterator[Finding]:
    for sentence in pattern("sentence").finditer(question):
        is_last = "?" not in question[sentence.end() + 1 :]  # or plain words may answer the later question
        for label in filter(_is_requested, pattern("secret_label").finditer(sentence[0])):
            yield from _odd_words(label, text)
            if is_last and _is_password(label):
                yield from _plain_words(text)
        for label in filter(_is_requested, _number_label().finditer(sentence[0])):
            shift = len(label[0]) + 1
            for each in numbers(f"{label[0]} {text}"):
                yield Finding(each.category, max(each.start - shift, 0), each.end - shift)


@cache
def _number_label() -> re.Pattern[str]:
    labels = [label for name in ("identity", "iban", "card", "cvv") for label in word_list(f"{name}_labels")]
    return re.compile(rf"\b(?:{'|'.join(sorted(labels, reverse=True))})\b")


def _is_requested(label: re.Match[str]) -> bool:
    """Neither "Never share your password" nor "Which password manager do you use?" asks for one."""
    before, after = label.string[: label.start()], label.string[label.end() :]
    asks, warns = (pattern(name).search(f"{before}\x01{after}") for name in ("request", "warning"))
    return bool(asks) and not warns and word_list("not_a_label_before").isdisjoint(words_of(after)[:1])


def _is_password(label: re.Match[str]) -> bool:
    """There is none in "¿Cuál es la clave del éxito?"."""
    is_for_a_login = not (word_list("logins") | {"tu", "su"}).isdisjoint(words_of(label.string))
    return bool(label["password"] or (label["clave"] and is_for_a_login))


def _odd_words(label: re.Match[str], text: str) -> Iterator[Finding]:
    """The vaguer the label, the longer a word must be to pass for a secret."""
    if label["pin"]:
        yield from (Finding("password", *match.span()) for match in pattern("digits").finditer(text))
    length = 4 if _is_password(label) else 6 if label["sure_key"] or label["pin"] else 10
    for word in pattern("word").finditer(text):
        if looks_secret(word[0], length):
            yield Finding("api_key" if label["key"] else "password", *word.span())


def _plain_words(text: str) -> Iterator[Finding]:
    """The opening of a reply such as "Sure, it's sunshine", unless it is ordinary speech."""
    lead_in = pattern("lead_in").match(text)
    if value := pattern("value").match(text, lead_in.end() if lead_in else 0):
        said = [word.strip(f"¡{PUNCTUATION}").replace("'", "") for word in value[0].split()]
        is_speech = (
            "?" in value[0] or "¿" in value[0] or any(map(is_ordinary, said)) or not words_of(value[0])
        )
        if (value[0][0] in "\"'`" or not is_speech) and HIDDEN not in value[0]:
            yield Finding("password", *value.span())
