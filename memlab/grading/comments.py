"""memlab's part of a comment in Moodle. It stands in square brackets, and every other word is the instructor's."""

import re
from collections.abc import Collection
from functools import cache
from html import escape, unescape

from memlab._support.language import LANGUAGES, speaking, tr

NUMBER = r"[\d.,]+"
FREE_TEXT = r"(?:[^\[\]]|\[[^\[\]]*\])*"  # an earlier release left the brackets of a comment as they were


def bracketed(text: str) -> str:
    """Moodle reads the cell as HTML."""
    return f"[{escape(text, quote=False).replace('[', '&#91;').replace(']', '&#93;')}]"


def typed(cell: str, week: int, sent: Collection[str]) -> str:
    """The cell without memlab's part. `sent` has every text that memlab wrote for this student.

    Words that someone added inside the brackets stay.
    """
    ours = _our_part(week)
    known = [unescape(found[1]).split() for text in sent if (found := ours.match(bracketed(text)))]

    def added(part: re.Match[str]) -> str:
        words = unescape(part[1]).split()
        start = max((len(comment) for comment in known if words[: len(comment)] == comment), default=0)
        return "".join(f" {word}" for word in part[1].split()[start:])

    return ours.sub(added, cell).strip()


@cache
def _our_part(week: int) -> re.Pattern[str]:
    """Matches what templates/comment.txt gives, in any language."""

    def either(english: str, **values: str) -> str:
        spellings = []
        for language in LANGUAGES:
            with speaking(language):
                spellings.append(re.escape(tr(english)).replace(r"\{", "{").replace(r"\}", "}"))
        return f"(?:{'|'.join(spellings).format(**values)})"

    points = either("{points} of {most} points", points=NUMBER, most=NUMBER) + rf"(?: \({NUMBER}%\))?\."
    flag = either("Not graded") + rf": {FREE_TEXT}?\.(?=[\s\]])"
    waiting = either("Some parts are still to be marked by hand.")
    late = either("Handed in {when}.", when=r"[^.\]]*")
    return re.compile(
        rf"\s*\[{either('Week')} {week}: (?:{points}|{flag}|{waiting})(?: {late})?({FREE_TEXT})\]"
    )
