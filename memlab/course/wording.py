"""The words of the course's interface as HTML. They are marked, so that they can be told from a user's text."""

import re
from html import unescape

from markupsafe import Markup

from memlab._support.display import tag
from memlab._support.language import shown_language, tr


def words(text: str) -> Markup:
    return tag("span", tr(text), lang=shown_language())


def reword(html: str) -> str:
    """Translate the `words` of an output that was saved in English."""
    marked = r'<span lang="en">((?:[^<]|<span>\$</span>)*)</span>'
    return re.sub(marked, lambda found: words(unescape(found[1].replace("<span>$</span>", "$"))), html)
