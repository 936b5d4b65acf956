"""Everything that the assistant says is in en.toml and es.toml, beside this file."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def phrases(language: str) -> dict[str, Any]:
    """Any language other than Spanish gets the English phrases."""
    path = Path(__file__).with_name("es.toml" if language == "es" else "en.toml")
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def phrase(language: str, name: str, /, **values: object) -> str:
    return str(phrases(language)[name].format(**values))


def translate(term: str, language: str) -> str:
    """A format or a level of the catalogue."""
    return str(phrases(language)["terms"].get(term, term))


def money(amount: float, currency: str, language: str = "en") -> str:
    digits = f"{amount:.2f}".removesuffix(".00")
    return f"{digits.replace('.', ',')} {currency}" if language == "es" else f"{currency}{digits}"
