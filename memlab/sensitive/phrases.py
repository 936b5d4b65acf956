"""The patterns of phrases.toml: doubt, instructions, "don't remember this", and names that stand for a secret."""

import re
import tomllib
from pathlib import Path

from memlab._support.text import fold
from memlab.sensitive.in_json import HUMP

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8-sig"))
HEDGES: str = _DATA["hedges"]
INSTRUCTIONS: str = _DATA["instructions"]
DO_NOT_REMEMBER: str = _DATA["do_not_remember"]


def secrets_named(name: str) -> set[str]:
    """The categories of secret that a name stands for: wifi_password does, and password_manager does not.

    A name may be a path, such as passwords/gmail or ["notes", "pin"]. Each part of it is read by itself.
    """
    spaced = fold(HUMP.sub(" ", name))
    parts = (re.findall(r"[a-z]+", part) for part in re.split(r"[,/:]", spaced))
    names = [" ".join(words) for words in parts if len(words) <= 5]  # a longer one is a sentence
    return {
        category
        for category, pattern in _DATA["names"].items()
        for each in names
        if re.search(pattern, each, re.VERBOSE) and not re.search(_DATA["topics"], each, re.VERBOSE)
    }
