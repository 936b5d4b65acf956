"""Works out who handed in which files, from plain, Moodle or Canvas names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from memlab.errors import InvalidInput
from memlab.grading.files import File, digest, fitting, in_folder, in_zip
from memlab.grading.folder import RESULTS

Platform = Literal["Moodle", "Canvas"]

DATE = r"(?:20\d\d[-_ ]\d\d?[-_ ]\d\d?|\d\d?[-_ ]\d\d?[-_ ]20\d\d)(?!\d)"
MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?:file|onlinetext)_?(?P<original>.*)")
CANVAS = re.compile(
    r"(?:(?P<name>(?!LATE_)[^_]+(?:_[^\d_][^_]*)*?)_|_)?(?P<late>(?i:LATE)_)?"
    rf"(?!{DATE})(?P<id>\d+|(?:(?<=^anon_)|(?<=^anon_LATE_))(?!LATE_)[^_]+)"
    rf"_(?P<attachment>(?!0|{DATE})\d+)_(?P<original>.+)"
)
AGAIN = re.compile(r"^([^/]+)-\d{1,2}(?=\.\w+(/|$))")  # Canvas renames a second helpers.py to helpers-1.py
EXTENSION = re.compile(r"(?i)(\.(ipynb|zip|json|txt))+$")
COPY = re.compile(r"(?i)( ?\(\d{1,2}\)|-Copy\d+|( -)? (copy|copia)( \d+)?)+$")


@dataclass(frozen=True)
class Student:
    name: str
    platform: Platform | None = None
    id: str = ""  # the platform's own

    @property
    def key(self) -> str:
        """What tells one student from another: the id, or the name if there is no id."""
        return f"id {self.id}" if self.id else self.name


@dataclass(frozen=True)
class Upload:
    """What the name of a file from Canvas says about it."""

    name: str = ""
    attachment: int = 0  # a later upload has a higher number
    late: bool = False

    @classmethod
    def of(cls, path: PurePosixPath) -> "Upload":
        found = next(filter(None, map(CANVAS.fullmatch, path.parts)), None)
        return cls(found[0], int(found["attachment"]), bool(found["late"])) if found else cls()


@dataclass(frozen=True)
class Submission:
    student: Student
    label: str  # the student's name, with the id if someone else has that name too
    files: dict[File, PurePosixPath]  # each file, and the path that the student gave it

    @property
    def content(self) -> str:
        """The same text for the same work, whatever its dates, its folders and the notebook's name."""
        files, notebooks = self.latest().files, self.notebooks()
        return digest(sorted((f.content, "" if f in notebooks else path.name) for f, path in files.items()))

    def notebooks(self) -> list[File]:
        named = [file for file in self.files if file.suffix == ".ipynb"]
        return named or [file for file in self.files if _renamed_notebook(file)]

    def latest(self) -> "Submission":
        """Without the files that a later attempt on Canvas replaced. Late work replaces work that was on time."""
        if self.student.platform != "Canvas":
            return self
        on_time = [file for file in self.notebooks() if not Upload.of(file.path).late]
        replaced = on_time if on_time != self.notebooks() else []
        oldest_first = sorted(self.files, key=lambda file: Upload.of(file.path).attachment)
        newest = {AGAIN.sub(r"\1", str(self.files[f])): f for f in oldest_first if f not in replaced}
        return replace(self, files={file: PurePosixPath(name) for name, file in newest.items()})

    def beside(self, notebook: File) -> tuple[dict[str, bytes], list[str]]:
        """The files that the notebook may open, by path, and the paths of those that there is no room for."""
        home, paths = self.files[notebook].parent, set(self.files.values())
        near = {
            file: path for file, path in self.files.items() if file != notebook and path.is_relative_to(home)
        }
        # A zip of data comes as itself, and not as the files inside it.
        return fitting({str(p.relative_to(home)): f for f, p in near.items() if paths.isdisjoint(p.parents)})


def labels(students: list[Student]) -> list[str]:
    """Each student's name, with the id if someone else has that name too."""
    namesakes = Counter(student.name.casefold() for student in students)
    return [f"{s.name} ({s.id})" if s.id and namesakes[s.name.casefold()] > 1 else s.name for s in students]


def find(source: Path, out: Path) -> tuple[list[Submission], list[File]]:
    """The submissions in a folder or a zip, and the files that belong to nobody."""
    files = _unwrapped(_listed(source, out), zipped=source.is_file())
    handed_in: dict[Student, dict[File, PurePosixPath]] = defaultdict(dict)
    ignored = []
    for file in (inner for outer in files for inner in _opened(outer)):
        student, path = owner_of(file.path)
        alone = student.platform is None and len(file.path.parts) == 1
        if alone and file.suffix not in (".ipynb", ".zip") and not _renamed_notebook(file):
            ignored.append(file)
        else:
            handed_in[student][file] = path
    if not handed_in:
        raise InvalidInput(f"{source} holds no notebooks.")
    submissions = map(Submission, handed_in, labels(list(handed_in)), handed_in.values())
    return sorted(submissions, key=lambda submission: submission.label.casefold()), ignored


def _listed(source: Path, out: Path) -> list[File]:
    if source.is_dir():
        source, out = source.resolve(), out.resolve()
        results = [out / name for name in RESULTS] if source.is_relative_to(out) else [out]
        return list(in_folder(source, lambda path: not any(map(path.is_relative_to, results))))
    if not source.is_file():
        raise InvalidInput(f"There is no folder or zip named {source}.")
    if source.suffix.lower() == ".ipynb":
        return [File.on_disk(source, source.name)]
    try:
        return in_zip(source)
    except InvalidInput as error:
        raise InvalidInput(f"{source} is refused: it is {error}.") from error


def _unwrapped(files: list[File], *, zipped: bool) -> list[File]:
    """The same files, without a folder that only wraps the whole class."""
    paths = [file.path for file in files]
    if len({path.parts[0] for path in paths}) != 1 or any(len(path.parts) == 1 for path in paths):
        return files
    inside = [replace(file, path=PurePosixPath(*file.path.parts[1:])) for file in files]
    handed = [file.path for file in inside if file.suffix in (".ipynb", ".zip")]
    folders = {path.parts[0] for path in handed if len(path.parts) > 1}
    owners = {owner_of(path)[0] for path in handed}
    # Loose notebooks with plain names may be one student's drafts, unless someone zipped their folder.
    wraps = len(folders) > 1 or len([owner for owner in owners if zipped or owner.platform]) > 1
    from_a_platform = owner_of(paths[0].parents[-2])[0].platform
    return _unwrapped(inside, zipped=zipped) if wraps and not from_a_platform else files


def _opened(file: File) -> Iterator[File]:
    """A student's own zip counts as a folder. Without a notebook it is also a file: data, or a mistake to flag."""
    try:
        inner = in_zip(file.read()) if file.suffix == ".zip" else []
    except InvalidInput:
        inner = []
    yield from (replace(entry, path=file.path / entry.path) for entry in inner)
    if not any(entry.suffix == ".ipynb" or _renamed_notebook(entry) for entry in inner):
        yield file


def owner_of(path: PurePosixPath) -> tuple[Student, PurePosixPath]:
    """Whose a file is, and its path without what the platform added."""
    patterns: dict[Platform, re.Pattern[str]] = {"Moodle": MOODLE, "Canvas": CANVAS}
    for platform, pattern in patterns.items():
        for depth, part in enumerate(path.parts):
            inside_a_folder = platform == "Canvas" and depth and not path.parts[0].lower().endswith(".zip")
            if not inside_a_folder and (found := pattern.fullmatch(part)):
                name, id = found["name"], found["id"] or ""
                if name == "anon":  # an anonymous id is no user id, even when it is all digits
                    name, id = f"anon_{id}", ""
                student = Student((name or id).strip(), platform, id)
                return student, PurePosixPath(found["original"].lstrip("."), *path.parts[depth + 1 :])
    name = COPY.sub("", EXTENSION.sub("", path.parts[0])).strip()
    return Student(name or path.parts[0]), path


def _renamed_notebook(file: File) -> bool:
    """Browsers and editors add .json or .txt to a notebook's name, or drop its extension."""
    try:
        may_be_one = file.suffix in ("", ".json", ".txt")
        return may_be_one and (".ipynb" in file.path.name or b'"cell_type"' in file.read())
    except InvalidInput:
        return False
