"""Lists the files in a folder or a zip. Nothing is unpacked to disk, and a file is read only when needed."""

import hashlib
import io
import json
import lzma
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from memlab._support.folders import is_clutter
from memlab._support.language import phrase
from memlab._support.spreadsheet import encoding_of
from memlab.errors import InvalidInput

LARGEST_FILE = 100 * 10**6  # bytes; a notebook's saved output counts, and a flood of it can be large
LARGEST_ZIP = 500 * 10**6  # bytes when unpacked
MOST_ENTRIES = 20_000
# For a zip that does not state the encoding of its names: macOS's, and that of Windows in western Europe.
NAME_ENCODINGS, STATES_UTF8 = ["utf_8", "cp850"], 0x800
UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    load: Callable[[], bytes]

    @classmethod
    def on_disk(cls, path: Path, name: str) -> "File":
        return cls(_tidy(name), path.stat().st_size, path.read_bytes)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def read(self) -> bytes:
        if self.size > LARGEST_FILE:
            raise InvalidInput(phrase(f"larger than {LARGEST_FILE // 10**6} MB"))
        try:
            return self.load()
        except UNREADABLE as error:
            reason = phrase("it needs a password") if "password" in str(error) else error
            raise InvalidInput(phrase(f"cannot be read: {reason}")) from error

    @cached_property
    def content(self) -> str:
        """A digest of what the file holds. That of a notebook leaves out its layout and its metadata."""
        try:
            data = self.read()
        except InvalidInput:
            return digest(self.size)
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            cells = json.loads(data)["cells"]
            return digest(
                [("".join(c["source"]), c.get("outputs") or [], c.get("attachments")) for c in cells]
            )
        return hashlib.sha256(data).hexdigest()


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fitting(files: Mapping[str, File]) -> tuple[dict[str, bytes], list[str]]:
    """Of the files beside a notebook, those that it gets, by path, and the paths that there is no room for."""
    taken, left, room = {}, [], LARGEST_FILE
    for path, file in sorted(files.items(), key=lambda pair: (pair[1].suffix != ".py", pair[1].size)):
        if (room := room - file.size) < 0:
            left.append(path)
        else:
            taken[path] = file.read()
    return taken, left


def in_folder(folder: Path, is_wanted: Callable[[Path], bool], inside: str = "") -> Iterator[File]:
    """The files under a folder. A subfolder that is not wanted is not entered.

    A link may lead to the instructor's files, so none is followed. One that is named as a notebook is flagged later.
    """
    for path in sorted(folder.glob("*")):
        name = inside + path.name
        if is_clutter(path.name) or not is_wanted(path):
            continue
        if path.is_symlink():
            yield from [File(_tidy(name), 0, _no_link)] if path.suffix == ".ipynb" else []
        elif path.is_file():
            yield File.on_disk(path, name)
        else:
            yield from in_folder(path, is_wanted, f"{name}/")


def _no_link() -> bytes:
    raise ValueError(phrase("it is a link to another file"))


def in_zip(source: Path | bytes) -> list[File]:
    """Every file in a zip, or InvalidInput if it is damaged, too large, or points outside its folder."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except UNREADABLE as error:
        raise InvalidInput(phrase("not a readable zip")) from error
    entries = archive.infolist()
    if len(entries) > MOST_ENTRIES:
        raise InvalidInput(phrase(f"a zip of more than {MOST_ENTRIES:,} files"))
    if sum(entry.file_size for entry in entries) > LARGEST_ZIP:
        raise InvalidInput(phrase(f"a zip that unpacks to more than {LARGEST_ZIP // 10**6} MB"))
    return list(_entries(archive))


def _entries(archive: zipfile.ZipFile) -> Iterator[File]:
    for entry in archive.infolist():
        name = _zip_name(entry).replace("\\", "/")  # Windows writes backslashes
        path = _tidy(name)
        if path.is_absolute() or ".." in path.parts or re.search(r"(^|/)[A-Za-z]:", name):
            raise InvalidInput(phrase(f"a zip whose entry {name!r} escapes its folder"))
        is_a_file = path.parts and not name.endswith("/") and not stat.S_ISLNK(entry.external_attr >> 16)
        if is_a_file and not any(map(is_clutter, path.parts)):
            yield File(path, entry.file_size, partial(_unpack, archive, entry))


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """With no bound on the reading, a zip that lies about its sizes could fill the memory."""
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def _zip_name(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & STATES_UTF8:
        return entry.filename
    stored = entry.orig_filename.encode("cp437")  # zipfile took the name to be in this encoding
    return stored.decode(encoding_of(stored, NAME_ENCODINGS))


def _tidy(name: str) -> PurePosixPath:
    """The name with its accents in one Unicode form, and with spaces in place of control characters."""
    composed = unicodedata.normalize("NFC", name)
    return PurePosixPath("".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in composed))
