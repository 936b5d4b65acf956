"""A file as a spreadsheet saves it reads like a clean one, and goes back as it came."""

import errno
import os

import pytest

from memlab._support import spreadsheet
from memlab._support.drafts import drafts
from memlab._support.spreadsheet import as_text, decimal_mark, parse_number, read_sheet, read_text
from memlab.errors import InvalidInput

ROWS = [["Nombre", "Calificación"], ["Peña, Íñigo", "7,5"], ["Ada", "10"]]


def saved(tmp_path, data):
    path = tmp_path / "sheet.csv"
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_any_dialect_reads_alike_and_is_written_back_as_it_came(tmp_path, encoding, separator):
    for newline in ("\n", "\r\n", "\r"):
        for first in ("", f"sep={separator}{newline}"):
            text = first + newline.join(separator.join(f'"{cell}"' for cell in row) for row in ROWS)
            sheet = read_sheet(saved(tmp_path, text.encode(encoding)))
            assert (sheet.rows, sheet.separator, sheet.newline) == (ROWS, separator, newline)
            assert sheet.to_bytes() == text.encode(encoding)


def test_editing_a_cell_changes_only_its_row(tmp_path):
    sheet = read_sheet(saved(tmp_path, '"Nombre";"Nota"\n"Íñigo";""\n"Ada";""'.encode("cp1252")))
    sheet.rows[1][1] = "7,5; good\r→"
    sheet.rows.append(["Noa", "9"])
    assert sheet.to_bytes().decode("cp1252") == '"Nombre";"Nota"\nÍñigo;"7,5; good\r?"\n"Ada";""\nNoa;9\n'


def test_decimal_commas_and_a_title_do_not_hide_the_separator(tmp_path):
    sheet = read_sheet(saved(tmp_path, b"Marks, spring\n\nname;a;b\nPaz, Ana;1,5;2,5\nGil, Leo;3,5;4,5\n"))
    assert sheet.rows[3] == ["Paz, Ana", "1,5", "2,5"]


def test_rows_know_their_line_in_the_file(tmp_path):
    assert read_sheet(saved(tmp_path, b'sep=,\na,b\n"two\nlines",1\nc,2\n')).lines == [2, 3, 5]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (b"PK\x03\x04rest", "Save it as CSV"),
        (b"\x89PNG\0\0\0\0", "not text"),
        ("name,mark".encode("utf-16-le"), "Save it as UTF-8"),
        (b"name,mark\nAna\0,10\n", "not text"),
        (b'a,b\n1,"never closed\n2,3\n', "line 2"),
    ],
)
def test_a_file_that_is_not_a_sheet_is_refused_with_the_cause(tmp_path, data, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_sheet(saved(tmp_path, data))


def test_a_missing_or_huge_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InvalidInput, match="Cannot read"):
        read_sheet(tmp_path / "absent.csv")
    monkeypatch.setattr(spreadsheet, "MAX_BYTES", 5)
    with pytest.raises(InvalidInput, match="larger than"):
        read_sheet(saved(tmp_path, b"a,b\n1,2\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["sí", "é;", "Peña", "2º;ü", "ÑOÑO;10;450€", "¿Qué?", "Tomás\t…\tsí\n"])
def test_a_short_spanish_file_is_not_taken_for_another_script(tmp_path, text, encoding):
    assert read_text(saved(tmp_path, text.encode(encoding))) == text


def test_text_files_get_the_same_decoding(tmp_path):
    assert read_text(saved(tmp_path, "Año\r\nnuevo".encode("utf-16"))) == "Año\nnuevo"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("7,5", 7.5),
        (" 7.5 ", 7.5),
        ("0,125", 0.125),
        ("-3", -3),
        ("1.234,50 €", 1234.5),
        ("$1,234.50", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1.234.567", 1234567),
        ("450 EUR", 450),
        ("1.29050E+03", 1290.5),
    ],
)
def test_numbers_are_read_with_either_decimal_mark(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["", "-", "nan", "inf", "1,2,3", "12 34", "ten"])
def test_other_text_is_not_a_number(text):
    with pytest.raises(InvalidInput, match="not a number"):
        parse_number(text)


def test_an_ambiguous_number_is_settled_by_its_neighbours_or_refused():
    assert parse_number("1.234", decimal_mark(["7,5", "1.234", "name"])) == 1234
    assert parse_number("1.234", decimal_mark(["7.5"])) == 1.234
    with pytest.raises(InvalidInput, match="could be 1.234 or 1234"):
        parse_number("1.234", decimal_mark(["7", "1.234"]))


def test_formulas_stay_text():
    assert [as_text(cell) for cell in ("=1+1", " @x", "Ada")] == ["'=1+1", "' @x", "Ada"]


def test_a_link_to_another_disk_is_written_through(tmp_path, monkeypatch):
    def within_one_disk(draft, target):
        if draft.parent.resolve() != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        os.replace(draft, target)

    (tmp_path / "shared").mkdir()
    link, target = tmp_path / "marks.csv", tmp_path / "shared/marks.csv"
    try:
        link.symlink_to(target)
    except OSError:
        pytest.skip("this account may not make links")
    monkeypatch.setattr(type(link), "replace", within_one_disk)
    with drafts() as write:
        write(link, b"ana,7\r\n")
    assert (link.is_symlink(), target.read_bytes()) == (True, b"ana,7\r\n")


def test_ctrl_c_does_not_leave_some_files_new_and_others_old(tmp_path, monkeypatch):
    paths, replace = [tmp_path / name for name in "abc"], type(tmp_path).replace

    def interrupted(draft, target):
        replace(draft, target)
        if target.name == "a":
            raise KeyboardInterrupt

    monkeypatch.setattr(type(tmp_path), "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), drafts() as write:
        for path in paths:
            write(path, b"new")
    assert sorted(tmp_path.iterdir()) == paths


def test_a_file_in_mac_roman_is_refused_and_not_misread(tmp_path):
    with pytest.raises(InvalidInput, match="Save it as UTF-8"):
        read_sheet(saved(tmp_path, "student,comment\rAna,Más señal\r".encode("mac_roman")))
