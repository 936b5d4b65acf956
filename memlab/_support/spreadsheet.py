"""CSV files as spreadsheets save them: any common encoding, separator, line ending and decimal mark.

A sheet remembers how it came, so that it can be written back the same way. Workbooks (.xlsx) are not read.
"""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from memlab.errors import InvalidInput

MAX_BYTES = 20_000_000
SEPARATORS = ",;\t|"
BOM = "\ufeff"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Excel's "CSV (Macintosh)" ends lines with CR alone, and has its accents where Windows-1252 has signs.
MAC_ROMAN = re.compile(rb"[^\r\n]*\r[^\n\x81-\x9f]*[\x81-\x9f][^\n]*")
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
CURRENCY = re.compile(r"[€$£]|(?<![a-z])(?:euros?|eur|usd|gbp)(?![a-z])", re.IGNORECASE)


@dataclass
class Sheet:
    """Every row of a file, titles and blank rows included, and the way it was saved."""

    rows: list[list[str]]
    encoding: str = "utf-8"
    separator: str = ","
    newline: str = "\r\n"
    prefix: str = ""  # the byte-order mark and the `sep=` line, where the file had them
    lines: list[int] = field(default_factory=list)  # the line on which each row starts, for error messages
    originals: dict[int, tuple[list[str], str]] = field(default_factory=dict, repr=False)

    def to_bytes(self) -> bytes:
        """The file again. Untouched rows keep their bytes; a character the encoding lacks becomes `?`."""
        texts = [self._row_text(number) for number in range(len(self.rows))]
        ended = [text if text.endswith(("\r", "\n")) else text + self.newline for text in texts[:-1]]
        return "".join([self.prefix, *ended, *texts[-1:]]).encode(self.encoding, errors="replace")

    def _row_text(self, number: int) -> str:
        cells, text = self.originals.get(number, (None, ""))
        if cells == self.rows[number]:
            return text
        out = io.StringIO()
        csv.writer(out, delimiter=self.separator, lineterminator="\r\n").writerow(self.rows[number])
        return out.getvalue().removesuffix("\r\n") + self.newline


def read_sheet(path: str | Path) -> Sheet:
    """Read a CSV file. Cells come as they are: not stripped, not converted."""
    text, encoding = _decode(Path(path))
    body = text.removeprefix(BOM)
    declared = SEP_LINE.match(body)
    body = body[declared.end() :] if declared else body
    if not body.strip():
        raise InvalidInput(f"{path} is empty.")
    lines = io.StringIO(body, newline="").readlines()
    separator = declared[1] if declared else _sniff(lines)
    sheet = Sheet([], encoding, separator, _newline(lines), prefix=text[: len(text) - len(body)])
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=_padded(body, separator))
    start, first_line = 0, 2 if declared else 1
    try:
        for cells in reader:
            sheet.originals[len(sheet.rows)] = (list(cells), "".join(lines[start : reader.line_num]))
            sheet.rows.append(cells)
            sheet.lines.append(start + first_line)
            start = reader.line_num
    except csv.Error as error:
        raise InvalidInput(f"{path}, line {start + first_line}: {error}. Check its quotes.") from error
    return sheet


def read_text(path: str | Path) -> str:
    """A text file in UTF-8, UTF-16 or Windows-1252, with plain line endings."""
    text, _ = _decode(Path(path))
    return re.sub(r"\r\n?", "\n", text.removeprefix(BOM))


def encoding_of(data: bytes, candidates: list[str]) -> str:
    """The first of the encodings that can decode all the data, or nothing.

    The sample is one character, because the library's statistics misread short Spanish texts.
    """
    options: dict[str, Any] = {"steps": 1, "chunk_size": 1, "threshold": 99, "preemptive_behaviour": False}
    match = from_bytes(data, cp_isolation=candidates, **options).best()
    return match.encoding if match else ""


def parse_number(text: str, decimal: str | None = None) -> float:
    """Read `7,5`, `7.5` or `1.234,50 €`. Only `decimal` can tell whether `1.234` is more than a thousand."""
    readings = _readings(text)
    if not readings:
        raise InvalidInput(f"{text!r} is not a number.")
    if decimal in readings:
        return readings[decimal]
    if len(set(readings.values())) > 1:
        low, high = sorted(readings.values())
        raise InvalidInput(f"{text!r} could be {low:g} or {high:g}. Write it without a thousands separator.")
    return next(iter(readings.values()))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the unambiguous numbers among these cells agree on, if any."""
    marks = {mark for readings in map(_readings, cells) if len(readings) == 1 for mark in readings}
    return marks.pop() if len(marks) == 1 else None


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running someone's text as a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _readings(text: str) -> dict[str, float]:
    """The value of the text under each decimal mark that makes it a number."""
    plain = CURRENCY.sub("", unicodedata.normalize("NFKC", text)).replace("\u2212", "-").strip().lstrip("'")
    readings = {}
    for decimal, thousands in (".,", ",."):
        grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
        digits = rf"(?:{grouped}|\d{{1,30}})(?:[{decimal}]\d*)?|[{decimal}]\d+"
        if re.fullmatch(rf"[+-]? ?(?:{digits}|\d(?:[{decimal}]\d+)?[eE][+-]\d\d)", plain):
            readings[decimal] = float(re.sub(rf"[{thousands} '’]", "", plain).replace(decimal, "."))
    return readings


def _decode(path: Path) -> tuple[str, str]:
    """The text of a file and its encoding. A UTF-8 byte-order mark stays in the text."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InvalidInput(f"{path} is larger than {MAX_BYTES // 1_000_000} MB.")
    if data.startswith(WORKBOOKS):
        raise InvalidInput(f"{path} is an office document or a zip. Save it as CSV or plain text.")
    encoding = encoding_of(data, ENCODINGS)
    if not encoding or "\0" in data.decode(encoding) or (encoding == "cp1252" and MAC_ROMAN.fullmatch(data)):
        raise InvalidInput(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return data.decode(encoding), encoding


def _sniff(lines: list[str]) -> str:
    """The separator that gives the largest block of equally wide rows. Rows count for more than columns.

    `csv.Sniffer` is misled by titles above the header and by decimal commas.
    """
    sample = io.StringIO("".join(lines[:200])[:100_000], newline="").readlines()  # under csv's cell limit

    def cells(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(sample, delimiter=separator) if len(row) > 1)
        return max((width * rows**2 for width, rows in widths.items()), default=0)

    return max(SEPARATORS, key=cells)


def _padded(body: str, separator: str) -> bool:
    """Whether someone typed a space between a separator and an opening quote."""
    return re.search(rf'{re.escape(separator)} +"[^"{re.escape(separator)}\r\n]', body) is not None


def _newline(lines: list[str]) -> str:
    endings = Counter(line[len(line.rstrip("\r\n")) :] for line in lines)
    return next((ending for ending, _ in endings.most_common() if ending), "\r\n")
