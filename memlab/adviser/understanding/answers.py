"""Short answers: yes, no, or a choice from a list. Anything longer is a new message."""

from memlab.adviser.understanding import cues


def yes_or_no(text: str) -> bool | None:
    """None if it is neither. `Ok, thanks` closes a conversation and agrees to nothing."""
    if "?" in text or cues.has(text, "doubt") or cues.without(text, "no", "yes", "okay", "courtesy"):
        return None
    agrees = cues.has(text, "yes") or (cues.has(text, "okay") and not cues.has(text, "thanks"))
    return False if cues.has(text, "no") else agrees or None


def is_short(text: str) -> bool:
    """Whether the text could be just the name of a course or a topic."""
    return len(cues.tokens(text)) <= 6 and not cues.has(text, "me", "negation", "erase", "asking")


def places(text: str, count: int) -> list[int]:
    """The positions in a list that the text points at, from 0: `the second one`, `1 and 3`, `el último`."""
    found = map(int, cues.which(text, "places"))
    return sorted({place - 1 if place else count - 1 for place in found if count and place <= count})


def chosen(text: str, options: list[str]) -> list[int]:
    """The options that the answer picks: by position, all of them, or by a word that only one of them has."""
    left = " ".join(cues.without(text, "choosing", "courtesy", "yes"))
    if "?" in text or len(cues.tokens(text)) > 6 or cues.has(text, "negation", "doubt", "keep", "except"):
        return []
    if all(cues.which(word, "places") for word in left.split()):
        return places(left, len(options))
    if not cues.without(left, "both"):
        return list(range(len(options)))
    words = cues.subject(left)
    matches = [place for place, option in enumerate(options) if words and words <= cues.subject(option)]
    return matches if len(matches) == 1 and not cues.has(text, "me", "liking", "ability") else []
