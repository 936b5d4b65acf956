"""What a Jupyter output shows, as plain text."""

import re
from collections.abc import Mapping
from html import unescape

NO_TEXT = re.compile(r"<[\w.]+ (object|at 0x\w+|object at 0x\w+)>|")  # Python's stand-in for an object
UNSEEN = re.compile(r"(?is)<(style|script)\b.*?(</\1>|\Z)")
PREFORMATTED = re.compile(r"(?is)<pre\b.*?(</pre>|\Z)")
NEW_LINE = re.compile(r"(?i)</?(?:tr|p|div|br|li|pre|caption|h[1-6])\b[^<>]*>")
NEW_CELL = re.compile(r"(?i)<t[dh]\b[^<>]*>")
TAG = re.compile(r"(?i)<[a-z/!][^<>]*>")


def as_text(bundle: Mapping[str, object]) -> str:
    """The most readable form in a mime bundle. A table comes from the HTML, which alone has its titles."""
    kinds = ("markdown", "html", "latex", "plain")
    markdown, html, latex, plain = (joined(bundle.get(f"text/{kind}")) for kind in kinds)
    use_html = "<table" in html or NO_TEXT.fullmatch(plain)
    return markdown or (use_html and (_without_tags(html) or latex)) or plain


def joined(value: object) -> str:
    """A saved notebook holds a text whole, or as a list of lines."""
    return "".join(line for line in (value if isinstance(value, list) else [value]) if isinstance(line, str))


def _without_tags(html: str) -> str:
    """A line for each row or paragraph, and a bar between two cells. The result is never used as markup."""
    html = PREFORMATTED.sub(lambda block: block[0].replace("\n", "<br>"), UNSEEN.sub("", html))
    texts = [unescape(TAG.sub("", line)) for line in NEW_LINE.split(NEW_CELL.sub(" | ", html))]
    return "\n".join(filter(None, (" ".join(text.split()).removeprefix("|").strip() for text in texts)))
