"""Turn "next Friday" into a date, in English and Spanish. Small models get such sums wrong, so code does them.

Only words that name one day are read. "In April" and "every Friday" stay as they are.
"""

import re
from collections.abc import Callable
from datetime import date, timedelta

from memlab._support.text import fold

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
WEEKDAYS += "lunes martes miercoles jueves viernes sabado domingo".split()  # noqa: SIM905
NUMBERS = "a|an|one|un|una|uno two|dos three|tres four|cuatro five|cinco six|seis seven|siete eight|ocho"
NEAR = {  # days from today
    "(?:the )?day after tomorrow|pasado ma[ñn]ana": 2,
    "(?:the )?day before yesterday|anteayer|antier|antes de ayer": -2,
    "tomorrow|tmrw?|(?<!la )(?<!esta )(?<!de )(?<!cada )(?<!una )ma[ñn]ana": 1,  # or it means "morning"
    "yesterday|last night|ayer|anoche": -1,
    "today|tonight|hoy(?! en d)|esta (?:noche|tarde)": 0,
}
_COUNT = rf"(?:\d{{1,3}}|{NUMBERS.replace(' ', '|')}) (?:days?|weeks?|d[ií]as?|semanas?)"
_WEEKDAY = "|".join(WEEKDAYS).replace("miercoles", "mi[eé]rcoles").replace("sabado", "s[aá]bado")
_NEXT_WEEK = "next week|la (?:semana (?:que|q) viene|pr[oó]xima semana|semana pr[oó]xima)"
_LAST_WEEK = "last week|la semana pasada"
DAY = re.compile(
    rf"""\b(?:(?P<near>{"|".join(NEAR)})|(?:in|dentro de|en) (?P<ahead>{_COUNT})"""
    rf"|(?P<ago>{_COUNT} ago|(?<!desde )hace {_COUNT})"
    rf"|(?:(?:next|this|coming|last|every|pr[oó]ximo|este|pasado|los|cada|(?:{_NEXT_WEEK})(?: on| el)?) )?"
    rf"(?P<weekday>{_WEEKDAY})(?: (?:pr[oó]ximo|pasado|(?:que|q) viene|(?:of |de )?(?:{_NEXT_WEEK}|{_LAST_WEEK})))?"
    r")\b(?!,? (?:the )?\(?\d{1,4}(?:-|th|st|nd|rd| de | [A-Z]))",  # unless its date follows
    re.IGNORECASE,
)
ISO = re.compile(r"\b\d{4}-\d\d-\d\d\b")


def in_words(day: date) -> str:
    """As people write it: "6 March 2026". A model answers with dates in the form in which it read them."""
    return f"{day.day} {day:%B %Y}"


def dated(
    text: str, today: date, planned: bool = False, retold: str = "", write: Callable[[date], str] = str
) -> str:
    """The text with the date after each relative day: "next Friday (2026-03-06)".

    In a text that is known to be a plan, the date takes the place of the words, and a bare "on Friday" is to come.
    A retelling may get the words wrong. So if the message that the text `retold` names just one day, that day counts.
    """
    named = {_days_from(today, match, planned) for match in DAY.finditer(retold)}
    meant = named.pop() if len(named) == 1 else None

    def with_date(match: re.Match[str]) -> str:
        if (days := _days_from(today, match, planned)) is None:
            return match[0]
        day = write(today + timedelta(days if meant is None else meant))
        return day if planned or meant not in (None, days) else f"{match[0]} ({day})"

    return DAY.sub(with_date, text)


def _days_from(today: date, match: re.Match[str], planned: bool) -> int | None:
    words = fold(match[0])
    if match["near"]:
        return next(days for pattern, days in NEAR.items() if re.fullmatch(pattern, words))
    if not match["weekday"]:
        number, unit = re.findall(_COUNT, words)[-1].split()
        named = [n for n, names in enumerate(NUMBERS.split(), start=1) if number in names.split("|")]
        days = (named[0] if named else int(number)) * (1 if unit.startswith("d") else 7)
        return days if match["ahead"] else -days
    this_week = WEEKDAYS.index(fold(match["weekday"])) % 7 - today.weekday()
    if re.search(r"^(every|los|cada) ", words):
        return None
    if re.search(f"{_NEXT_WEEK}|{_LAST_WEEK}", words):
        return this_week + (7 if re.search(_NEXT_WEEK, words) else -7)
    if re.search("last|pasado", words):
        return this_week % 7 - 7
    if re.search("next|coming|proximo|viene", words):
        return this_week % 7 or 7
    return this_week % 7 if planned or re.match("this|este", words) else None


def countdowns(text: str, today: date) -> list[str]:
    """How far off each date in the text is: ["2026-03-06 is Friday, in 4 days"]."""
    found = []
    for written in dict.fromkeys(ISO.findall(text)):
        try:
            day = date.fromisoformat(written)
        except ValueError:
            continue
        days = (day - today).days
        distance = "today" if not days else f"in {days} days" if days > 0 else f"{-days} days ago"
        found.append(f"{written} is {day:%A %d %B}, {distance}")
    return found
