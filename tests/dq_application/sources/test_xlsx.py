"""A sheet gives the rows that people see in it, on both engines."""

import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from dq_application.job.model import FileReader
from dq_application.sources.files import xlsx_copies, xlsx_sheets
from tests.support.jobs import answer

SHEET = "xl/worksheets/sheet1.xml"
ORDERS = [["id", "city"], [1, "杭州"], [2, None]]
ROWS = [("1", "杭州"), ("2", None)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def edit(file, part, old, new):
    """For what other programs write, and openpyxl does not."""
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part]
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text.replace(old, new) if name == part else text)


def rows_of(path, engine="embedded", sql="SELECT * FROM t ORDER BY 1", **options):
    return answer(FileReader("t", str(path), "", tuple(options.items())), sql, engine)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "book.xlsx"


CELLS = [
    ("007", "General", "007"),
    (7, "000", "007"),
    (100042, "000\\-0000", "010-0042"),
    (1234, "000", "1234"),
    (12, "General", "12"),
    ("110101199003071234", "@", "110101199003071234"),
    (123456789012345, "General", "123456789012345"),
    (1.23456789012346e17, "0.00E+00", "123456789012346000"),
    (0.1 + 0.2, "General", "0.3"),
    (-0.00001, "General", "-0.00001"),
    (1234.5, '"¥"#,##0.00', "1234.50"),
    (1.005, "0.00", "1.005"),
    (0.125, "0%", "0.125"),
    (True, "General", "TRUE"),
    (date(2024, 3, 4), "d/m/yy", "2024-03-04"),
    (date(2024, 3, 4), 'yyyy"年"m"月"d"日"', "2024-03-04"),
    (datetime(2024, 3, 4), "m/d/yy h:mm", "2024-03-04 00:00:00"),
    (datetime(2024, 3, 4, 13, 5, 10, 250000), "yyyy-mm-dd", "2024-03-04 13:05:10.25"),
    (time(9, 30), "h:mm AM/PM", "09:30:00"),
    (timedelta(hours=26, minutes=5), "[h]:mm", "26:05:00"),
    (-1, "yyyy-mm-dd", "########"),
    ("#DIV/0!", "General", "#DIV/0!"),
    (' say "hi",\nthere ', "General", ' say "hi",\nthere '),
    ("a_x000D_b", "General", "a\rb"),
    (None, "0.00", None),
]


@pytest.mark.parametrize("is_from_a_mac", [False, True])
def test_cells_are_read_as_they_are_seen(file, engine, is_from_a_mac):
    book = workbook(Cells=[["n", "v"], *([f"{n:02}", value] for n, (value, _, _) in enumerate(CELLS))])
    for row, (_, number_format, _) in enumerate(CELLS, 2):
        book.active.cell(row, 2).number_format = number_format
    if is_from_a_mac:
        book.epoch = MAC_EPOCH
    book.save(file)

    assert [value for _, value in rows_of(file, engine)] == [text for _, _, text in CELLS]


def test_a_chinese_edition_names_its_date_formats_by_number(file):
    book = workbook(Days=[["day"], [45365]])
    book.active["A2"].number_format = "mm-dd-yy"
    book.save(file)
    edit(file, "xl/styles.xml", 'numFmtId="14"', 'numFmtId="31"')

    assert rows_of(file) == [("2024-03-14",)]


def test_a_decimal_comma_in_text_cells_leaves_real_numbers_right(file):
    workbook(Prices=[["price"], [1.234], ["1.000,5"]]).save(file)

    assert rows_of(file, sql="SELECT price + 0 FROM t ORDER BY 1", decimal_mark=",") == [(1.234,), (1000.5,)]


def test_a_formula_is_its_saved_result(file, engine):
    workbook(Sums=[["id", "sum"], [1, "=A2+1"], [2, '=""']]).save(file)
    assert "the formula in B2 has no saved result" in rows_of(file, engine)

    with zipfile.ZipFile(file) as archive:
        no_result = archive.read(SHEET).decode().partition("A2+1</f>")[2].partition("</c>")[0]
    edit(file, SHEET, f"A2+1</f>{no_result}", "A2+1</f><v>2</v>")
    edit(file, SHEET, '<c r="B3">', '<c r="B3" t="str">')
    assert rows_of(file, engine) == [("1", "2"), ("2", None)]


def test_titles_margins_empty_rows_and_merged_cells(file, engine):
    rows = [[], ["Orders of March"], ["Exported", "2024-04-01"], [" ID ", "Region", "sum", "note"]]
    rows += [[1, "east", 5], [2, None, 6], [], [3, None, 7]]
    book = workbook(Orders=[[None, *row] for row in rows])
    book.active.merge_cells("B2:E2")
    book.active.merge_cells("C5:C6")
    book.active["H900"].number_format = "0.00"
    book.save(file)

    assert rows_of(file, engine) == [("1", "east", "5", None), ("2", "east", "6", None), ("3", None, "7", None)]


def test_header_line_is_a_row_of_the_sheet(file):
    workbook(People=[["People\nof March"], ["by city"], ["name", "city"], ["ann", "Rome"]]).save(file)

    assert f"in {file}, line" in rows_of(file)
    assert rows_of(file, header_line="3") == [("ann", "Rome")]


def test_a_wrong_declared_size_loses_no_row(file):
    workbook(Orders=ORDERS).save(file)
    edit(file, SHEET, 'ref="A1:B3"', 'ref="A1"')

    assert rows_of(file) == ROWS


def test_the_only_visible_sheet_with_cells_needs_no_name(file):
    book = workbook(Empty=[], Lists=[["x"], [1]], Orders=ORDERS)
    book["Lists"].sheet_state = "hidden"
    book.save(file)

    assert rows_of(file) == ROWS


def test_one_of_several_sheets_must_be_named(file, engine):
    workbook(Notes=[["read me"]], 订单=ORDERS).save(file)

    assert "has the sheets Notes, 订单; give the datasource its `sheet`" in rows_of(file, engine)
    assert "has no sheet Note. Did you mean Notes?" in rows_of(file, engine, sheet="Note")
    assert rows_of(file, engine, sheet="订单") == ROWS


def test_a_folder_of_workbooks_is_one_table(tmp_path, engine):
    for day in "12":
        (tmp_path / f"dt={day}").mkdir()
        workbook(Orders=ORDERS[:2]).save(tmp_path / f"dt={day}/book.XLSX")
        (tmp_path / f"dt={day}/~$book.xlsx").write_text("lock")

    assert rows_of(tmp_path, engine, "SELECT * FROM t ORDER BY dt") == [("1", "杭州", "1"), ("1", "杭州", "2")]


@pytest.mark.parametrize(("content", "fault"), [(b"", "is empty"), (b"id,secret\n", "is not an xlsx workbook")])
def test_what_is_no_workbook_is_named(file, content, fault):
    file.write_bytes(content)

    assert rows_of(file).startswith(f"{file} {fault}")


@pytest.mark.parametrize("growth", ["packed", "repeated", "merged"])
def test_a_small_file_that_grows_too_much_is_refused(file, monkeypatch, growth):
    for module in (xlsx_sheets, xlsx_copies):
        monkeypatch.setattr(module, "MOST_UNPACKED_BYTES", 1 << 20)
    workbook(Orders=[*ORDERS, [3, "x" * 30_000]]).save(file)
    more = {
        "packed": " " * (1 << 20),
        "repeated": '<mergeCells><mergeCell ref="B4:B100"/></mergeCells>',
        "merged": '<mergeCells><mergeCell ref="A4:A1000000"/></mergeCells>',
    }
    edit(file, SHEET, "</sheetData>", f"</sheetData>{more[growth]}")

    assert rows_of(file) == f"{file} unpacks to more than 1 MB; save the sheet as CSV"
