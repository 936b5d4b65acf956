"""A folder of Markdown or text documents. A file's name gives its version, language and standing: `policy.v2.es.md`."""

import re
from pathlib import Path
from typing import NamedTuple

from memlab._support.spreadsheet import read_text
from memlab.errors import InvalidInput

TEXT = (".md", ".markdown", ".txt")
OTHER_DOCUMENTS = re.compile(r"\.(?:pdf|docx?|odt|rtf|html?|pages|pptx?|rst)", re.IGNORECASE)
VERSION = r"v(?:ersi[oó]n)?[ ._-]?(?P<version>\d+(?:\.\d+)*)"
COPY = r"cop(?:y|ia)|(?<=\()\d+|md"  # what browsers, file managers and Notepad add to a name
WITHDRAWN = "(?P<withdrawn>withdrawn|retirad[oa])"
TAG = re.compile(rf"[ ._(-]+(?:{VERSION}|(?P<language>en|es)|{WITHDRAWN}|{COPY})\)?$")
HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$)")  # editors and Jupyter leave old copies in such files and folders


class Document(NamedTuple):
    """One version of a document, in one language."""

    id: str
    version: str
    language: str | None
    withdrawn: bool
    text: str


def read_documents(folder: Path) -> list[Document]:
    """A file that is skipped, or taken for another document, would leave an old version in force. So it is refused."""
    if not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder. Give the folder that holds the documents.")
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    files = {folder / name: _tags(name) for name in names if not HIDDEN.search(name.as_posix())}
    ids = {tags["id"] for path, tags in files.items() if path.suffix.lower() in TEXT}
    documents: dict[tuple[str, str, str | None], Document] = {}
    for path, tags in files.items():
        if (id := re.sub(rf"-{VERSION}-.*", "", tags["id"])) != tags["id"] and id in ids:
            raise InvalidInput(f"Cannot tell which version of {id} {path} is. Name it like {id}.v2.md.")
        if path.suffix.lower() in TEXT:
            if (key := (tags["id"], tags.get("version", "1"), tags.get("language"))) in documents:
                raise InvalidInput(f"{path} repeats version {key[1]} of {key[0]}. Keep one file.")
            text = re.sub(r"[^\S\n]", " ", read_text(path))  # word processors leave non-breaking spaces
            if not text.strip() and "withdrawn" not in tags:
                raise InvalidInput(f"{path} is empty. Save it again, or move it out of the folder.")
            documents[key] = Document(*key, "withdrawn" in tags, text)
        elif OTHER_DOCUMENTS.fullmatch(path.suffix) or "version" in tags:
            raise InvalidInput(f"Cannot read {path}. Save it as .md or .txt, or move it out of the folder.")
    if not documents:
        raise InvalidInput(f"{folder} holds no .md or .txt file.")
    return list(documents.values())


def _tags(file: Path) -> dict[str, str]:
    """The id, version, language and standing that a file's name gives, in any order and with any separator."""
    name, tags = file.with_suffix("").as_posix().lower().strip(), dict[str, str]()
    while (tag := TAG.search(name)) and tag.start():
        tags |= {kind: value for kind, value in tag.groupdict().items() if value}
        name = name[: tag.start()]
    return tags | {"id": re.sub(r"[ ._-]+", "-", name)}
