"""Checks a built book: its links and anchors lead somewhere, and it loads nothing from another host."""

import re
from html.parser import HTMLParser
from os.path import normpath
from pathlib import Path
from urllib.parse import unquote, urlsplit

from memlab._support.folders import listed

IN_STYLES = re.compile(r"""(?:url\(\s*|@import\s+(?=["']))["']?([^"')\s]+)""")


class References(HTMLParser):
    """What a page, a picture or a style sheet offers as anchors, links to, and loads."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors = {""}
        self.links: set[str] = set()
        self.loads: set[str] = set()
        text = path.read_text("utf-8")
        self.feed(f"<style>{text}</style>" if path.suffix == ".css" else text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in ((name, value) for name, value in attrs if value):
            if name == "id":
                self.anchors.add(value)
            elif name == "href" and tag == "a":
                self.links.add(value)
            elif name in ("href", "xlink:href", "src", "srcset", "data", "poster", "action"):
                self.loads.add(value)
            elif name == "style":
                self.loads.update(IN_STYLES.findall(value))

    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "style":
            self.loads.update(IN_STYLES.findall(data))


def faults(site: Path) -> list[str]:
    site = site.resolve()
    everything = set(listed(site, "**/*"))
    files = {path: References(path) for path in everything if path.suffix in (".html", ".css", ".svg")}

    def fault(path: Path, address: str) -> str | None:
        url = urlsplit(address)
        if url.scheme or url.netloc:
            is_loaded = address in files[path].loads and url.scheme != "data"
            return "is loaded from another host" if is_loaded else None
        target = Path(normpath(path.parent / unquote(url.path))) if url.path else path
        if target not in everything or target.is_dir():
            return "is not a file of the book"
        if address in files[path].links and target in files:
            return None if unquote(url.fragment) in files[target].anchors else "has no such anchor"
        return None

    return [
        f"{path.relative_to(site).as_posix()}: {address} {why}."
        for path in sorted(files)
        for address in sorted(files[path].links | files[path].loads)
        if (why := fault(path, address))
    ]
