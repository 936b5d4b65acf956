"""Text as memlab compares it: without case or accents, and as Spanish and English stems."""

import json
import re
import threading
import unicodedata
from functools import cache
from typing import Any

_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+[+#]*")  # keeps c++ and c#
_ESCAPE = re.compile(  # JSON inside JSON has more than one backslash
    r'\\{1,8}(?:u[dD][89abAB][0-9a-fA-F]{2}\\{1,8}u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|["/bfnrt])'
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_STEMMING = threading.Lock()  # a stemmer serves one thread at a time

STOP_WORDS = frozenset(
    """a about am an and are as at be been by can did do does for from had has have he her him his how i if in is
    it its me my of on or our s she should so t than that the their them they this to was we were what when where
    which who whom why will with would you your
    al como con cual cuales cuando cuantas cuantos de del donde el ella en era es esta este estoy fue ha han la las
    le les lo los mas mi mis o para por que quien se ser soy su sus te tu un una unas unos y yo""".split()  # noqa: SIM905
)


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()))


def normalise(text: str) -> str:
    """Two texts are a repeat when this makes them equal. Closing punctuation does not count, and accents do."""
    plain = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return plain.lstrip("¡¿").rstrip(" .!?…,;:。！？") or plain


def unescape(text: str) -> str:
    """Read the escapes of JSON, such as \\n and \\u00e1, as the characters that they stand for.

    Each is padded to its old length with accents, which folding removes. So a position in the result is also a
    position in the original.
    """

    def character(escape: re.Match[str]) -> str:
        meant: str = json.loads('"' + re.sub(r"\\+", r"\\", escape[0]) + '"')
        return escape[0] if _SURROGATE.match(meant) else meant.ljust(len(escape[0]), "\u0301")

    return _ESCAPE.sub(character, text) if "\\" in text else text


def words(text: str) -> list[str]:
    """The words of a text, folded. In Chinese and Japanese, each character counts as one."""
    return _WORD.findall(fold(text))


def terms(text: str) -> list[str]:
    """Each word that carries meaning, twice: stemmed as English and as Spanish."""
    meant = [word for word in words(text) if word not in STOP_WORDS]
    with _STEMMING:
        return [*_stemmer("english").stemWords(meant), *_stemmer("spanish").stemWords(meant)]


@cache
def _stemmer(language: str) -> Any:
    import snowballstemmer

    return snowballstemmer.stemmer(language)
