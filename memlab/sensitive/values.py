"""Passwords, keys, cards, accounts and identity numbers, by their shape, check digits or label."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from memlab.sensitive.lexicon import data, pattern, word_list
from memlab.sensitive.plain import HIDDEN, Finding, hide, words_of

REACH = 300  # characters from a label to the start of its value
PUNCTUATION = "\"'`.,;!?()"


def shaped_secrets(text: str) -> Iterator[Finding]:
    """Secrets with a shape of their own: vendors' keys, JWTs, private keys, passwords in URLs."""
    if pattern("long_word").search(text):
        for category, name in (("api_key", "key_shape"), ("password", "password_in_url")):
            for match in pattern(name).finditer(text):
                yield Finding(category, *match.span(match.lastindex or 0))


def numbers(text: str) -> Iterator[Finding]:
    """A number counts when its check digits are right, or when the words before it say what it is."""
    if not pattern("digit").search(text):
        return
    for rule in data()["numbers"]:
        found = []
        for match in pattern(rule["shape"]).finditer(text):
            label = _label_before(text, match.start())
            checked = None if label == "harmless" else _checked_end(match, rule)
            if checked or label == rule.get("label"):
                found.append(Finding(rule["category"], match.start(), checked or match.end()))
        if found:
            yield from found
            text = hide(text, found)


def _label_before(text: str, position: int) -> str:
    """What the nearest of the last few words calls the number at this position."""
    before = text[max(0, position - 80) : position].rpartition(HIDDEN)[2].replace(".", "")
    words = words_of(before)[-8:]
    for index in reversed(range(len(words))):
        names = {words[index], " ".join(words[max(0, index - 1) : index + 1])}
        for label in ("identity", "iban", "card", "cvv", "harmless"):
            if names & word_list(f"{label}_labels"):
                # "Invoice no. 123" is harmless, but "pay the invoice with 123" is not.
                next_to_it = word_list("number_words").issuperset(words[index + 1 :])
                return label if label != "harmless" or next_to_it else ""
    return ""


def _checked_end(match: re.Match[str], rule: dict[str, Any]) -> int | None:
    """Where the number ends, if its check digits are right with its tail or without."""
    ends = [match.end(), match.start("tail")] if match.groupdict().get("tail") else [match.end()]
    return next((end for end in ends if _checks_out(match.string[match.start() : end], rule)), None)


def _checks_out(number: str, rule: dict[str, Any]) -> bool:
    if pattern("measurement").fullmatch(number):
        return False
    compact = "".join(filter(str.isalnum, number))
    checks = (import_module(f"stdnum.{name}").is_valid for name in rule.get("checks", ()))
    return rule.get("always", False) or any(check(compact, **rule.get("options", {})) for check in checks)


def labelled_secrets(text: str) -> Iterator[Finding]:
    """The value in "my password is ...", "API_KEY=..." or "... es mi contraseña"."""
    done = 0
    for label in pattern("secret_label").finditer(text):
        if label.start() >= done and (span := _value_after(text, label) or _value_before(text, label, done)):
            category, done = "api_key" if label["key"] else "password", span[1]
            yield Finding(category, *span)
            if (second := pattern("next_value").match(text, done)) and looks_secret(second[1], 4):
                yield Finding(category, *second.span(1))  # "..., and the new one is ..."
                done = second.end()


def _value_after(text: str, label: re.Match[str]) -> tuple[int, int] | None:
    if label["purpose"]:  # "use ... to log in"
        return None
    start = max(0, label.start() - 30)
    before = words_of(text[start : label.start()])[-2:]
    between: list[str] = []
    linked, position = False, label.end()
    while len(between) < 9 and (token := pattern("token").match(text, position, label.end() + REACH)):
        word, position = token[1], token.end()
        if HIDDEN in word or (not between and not linked and word in word_list("not_a_label_before")):
            return None
        changed = word == "to" and pattern("changing").search(text, start, position)  # not "to continue"
        if changed or word.replace("'", "") in word_list("links") or word in (":", "=", "-", "->", "=>", "/"):
            linked = True
        elif word == "," or (linked and word in word_list("pauses")):
            continue
        elif _is_value(token, label, before, between, linked) and not _describes(text, token):
            return _whole_value(text, token.start(1))
        elif word.endswith((".", "?", "!")):
            return None
        else:
            between.append(word.strip(","))
            linked = False
    return None


def _describes(text: str, token: re.Match[str]) -> bool:
    """Whether this word says what the password is like, as in "the password is case-sensitive"."""
    if text[token.start() - 1] in ":=" or token[1][0] in PUNCTUATION:
        return False
    start, descriptions = token.start(1), word_list("descriptions")
    said = words_of(re.split("[.,;:](?: |$)", text[start : start + 60])[0])[:2]
    plain = all(word in descriptions or is_ordinary(word) or re.fullmatch(r"\d\d?", word) for word in said)
    is_described = plain and not descriptions.isdisjoint(said) and not looks_secret(token[1], 4)
    return is_described or bool(pattern("participle").match(text, start))


def is_ordinary(word: str) -> bool:
    return word in word_list("not_a_password") or word in word_list("not_an_answer")


def _is_value(
    token: re.Match[str], label: re.Match[str], before: list[str], between: list[str], linked: bool
) -> bool:
    """The vaguer the label, the more the word must look like a secret."""
    word = token[1]
    if label["key"]:
        random = looks_secret(word, 12) and not pattern("identifier").fullmatch(word.strip(PUNCTUATION))
        return (linked or not between) and (looks_secret(word, 6) if label["sure_key"] else random)
    qualified = not between or between[0] in word_list("qualifiers")
    qualified = qualified or (between[0] in word_list("descriptions") and between[1:] in ([], ["it"]))
    if label["pin"] and qualified and (linked or not between):
        return bool(pattern("pin").match(token.string, token.start(1)))
    for_a_login = not word_list("logins").isdisjoint(before + between)
    mine = not between and not word_list("mine").isdisjoint(before[-1:])
    if label["password"] or for_a_login or (mine and label["clave"]):
        ordinary = word.strip(".,;!?") in word_list("not_a_password") or not words_of(word)
        plain_value = linked and qualified and not ordinary and bool(label["password"] or label["clave"])
        odd = looks_secret(word, 4) and (linked or not between or not word.strip(".,;!?").isdigit())
        return plain_value or odd or (word[0] in "\"'`" and qualified and not ordinary)
    if linked and len(between) == 1 and not label.lastgroup and looks_secret(word, 8):  # login: name / value
        return True
    if label["clave"] and word.strip(PUNCTUATION).replace("_", "").isalpha():
        return False  # "la clave de ordenación es fecha_alta"
    return qualified and (linked or not between) and looks_secret(word, 6 if between or not linked else 4)


def looks_secret(word: str, length: int) -> bool:
    word = word.strip(PUNCTUATION)
    return len(word) >= length and bool(pattern("odd").search(word)) and not pattern("known").fullmatch(word)


def _whole_value(text: str, start: int) -> tuple[int, int] | None:
    """What is quoted; or else one odd word, or plain words up to the end of the clause."""
    match = pattern("value").match(text, start)
    return match.span(match.lastindex or 0) if match else None


def _value_before(text: str, label: re.Match[str], done: int) -> tuple[int, int] | None:
    if not any(label[name] for name in ("password", "sure_key", "pin", "clave", "purpose")):
        return None
    for name in ("value_used",) if label["purpose"] else ("value_first", "value_changed"):
        if match := pattern(name).search(text, max(done, label.start() - 120), label.start()):
            group = match.lastindex or 0
            if looks_secret(match[group], 4) or (label["password"] and " " in match[group]):
                return match.span(group)
    return None
