"""What a Jupyter output shows, as plain text."""

import re
from collections.abc import Mapping
from html.parser import HTMLParser

NO_TEXT = re.compile(r"<[\w.]+ (object|at 0x\w+|object at 0x\w+)>|")  # Python's stand-in for an object
LINES = {"tr", "p", "div", "br", "li", "pre", "caption", "h1", "h2", "h3", "h4", "h5", "h6"}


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
    reader = _Reader()
    reader.feed(html.replace("<![", "&lt;!["))  # the parser raises an error at an unknown section
    reader.close()
    lines = (" ".join(line.split()).removeprefix("|").strip() for line in "".join(reader.pieces).split("\n"))
    return "\n".join(filter(None, lines))


class _Reader(HTMLParser):
    """Collects the text, with a line for each row or paragraph and a bar before each cell."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.inside = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.inside = tag
        self.pieces.append("\n" if tag in LINES else " | " if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        self.inside = ""
        self.pieces.append("\n" if tag in LINES else "")

    def handle_data(self, data: str) -> None:
        if self.inside not in ("style", "script"):
            self.pieces.append(data if self.inside == "pre" else data.replace("\n", " "))
