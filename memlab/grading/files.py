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
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from memlab._support.language import phrase
from memlab.errors import InvalidInput

LARGEST_FILE = 100 * 10**6  # bytes; a notebook's saved output counts, and a flood of it can be large
LARGEST_ZIP = 500 * 10**6  # bytes when unpacked
MOST_ENTRIES = 20_000
WORK = "graded-work"  # the folder, among the results, that has a copy of each graded notebook
RESULTS = ("feedback", "feedback.zip", WORK)  # what a run writes that could pass for a submission
CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}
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


def in_folder(folder: Path, without: Path) -> list[File]:
    """Every file under a folder, except the results that an earlier run wrote in `without`.

    A link may lead to the instructor's files, so none is followed. One that is named as a notebook is flagged later.
    """
    out = without.resolve()
    skipped = [out / name for name in RESULTS] if folder.resolve().is_relative_to(out) else [out]
    files = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            files += [File(_tidy(name), 0, _no_link)] if path.suffix == ".ipynb" else []
        elif path.is_file() and not any(map(path.resolve().is_relative_to, skipped)):
            files.append(File.on_disk(path, name))
    return [file for file in files if not _clutter(file.path)]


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
        name = _zip_name(entry)
        path = _tidy(name)
        if path.is_absolute() or ".." in path.parts or re.search(r"(^|/)[A-Za-z]:", name):
            raise InvalidInput(phrase(f"a zip whose entry {name!r} escapes its folder"))
        is_a_file = path.parts and not name.endswith("/") and not stat.S_ISLNK(entry.external_attr >> 16)
        if is_a_file and not _clutter(path):
            yield File(path, entry.file_size, partial(_unpack, archive, entry))


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """With no bound on the reading, a zip that lies about its sizes could fill the memory."""
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """Windows writes backslashes, and macOS writes UTF-8 without setting the flag that says so."""
    name, flagged_utf8 = entry.filename.replace("\\", "/"), entry.flag_bits & 0x800
    try:
        return name if flagged_utf8 else name.encode("cp437").decode("utf-8")
    except UnicodeError:
        return name.encode("cp437", "replace").decode("cp850")  # the code page of Windows in western Europe


def _tidy(name: str) -> PurePosixPath:
    """The name with its accents in one Unicode form, and with spaces in place of control characters."""
    composed = unicodedata.normalize("NFC", name)
    return PurePosixPath("".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in composed))


def _clutter(path: PurePosixPath) -> bool:
    return any(part.startswith(".") or part in CLUTTER for part in path.parts)
