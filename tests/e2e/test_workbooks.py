"""Workbooks in and out: a cell is read as Excel shows it or refused by name, and comes back as it went in."""

import csv
import datetime
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from harness import otiumctl

TYPES = {
    "note": {"type": "string"},
    "code": {"type": "string"},
    "price": {"type": "number"},
    "paid": {"type": "boolean"},
    "due": {"type": "string", "format": "date"},
}
COPY = {
    "name": "copy",
    "input": {"schema": {"type": "object", "required": ["note"], "properties": TYPES}},
    "nodes": {"seen": {"value": "${input}"}},
}
HEADER = ["Note", "Code", "Price", "Paid", "Due"]
FORMATS = ["General", "00000", '"$"#,##0.00', "General", "dd/mm/yyyy"]
ROWS = [
    ["two\nlines <&> é", 501, 1234.567, True, datetime.datetime(2026, 1, 2)],
    ["=not a formula", 4006381333931, 0.1 + 0.2, False, datetime.datetime(1999, 12, 31)],
]
INPUTS = [
    {"note": "two\nlines <&> é", "code": "00501", "price": 1234.567, "paid": True, "due": "2026-01-02"},
    {"note": "=not a formula", "code": "4006381333931", "price": 0.3, "paid": False, "due": "1999-12-31"},
]


def by_openpyxl(path, rows=(HEADER, *ROWS), edit=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for row in book.active.iter_rows():
        for cell, code in zip(row, FORMATS, strict=False):
            cell.number_format = code
            if cell.value == "=not a formula":
                cell.data_type = "s"
    edit(book)
    book.save(path)


def by_xlsxwriter(path, **options):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, **options}) as book:
        sheet = book.add_worksheet()
        formats = [book.add_format({"num_format": code}) for code in FORMATS]
        sheet.merge_range("B1:F1", "Orders in January")
        for number, row in enumerate([HEADER, ROWS[0], [], ROWS[1]], start=2):
            for column, value in enumerate(row):
                sheet.write(number, column + 1, value, formats[column])


class Folder:
    def __init__(self, path):
        self.path = path
        self.items = path / "in.xlsx"
        self.workflow = COPY

    def run(self, *options, status=0):
        (self.path / "flow.json").write_text(json.dumps(self.workflow))
        return otiumctl(
            "exec", "flow.json", self.items, "--backend", "simulated", *options, cwd=self.path, status=status
        )

    def read(self, *options, status=0):
        """Each row's input, or why it has none."""
        lines = map(json.loads, self.run(*options, status=status).stdout.splitlines())
        return [
            line["error"]["message"] if "error" in line else line["nodes"]["seen"]["body"] for line in lines
        ]

    def written(self, status=0):
        self.run("--out", "out.xlsx", status=status)
        return openpyxl.load_workbook(self.path / "out.xlsx")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.mark.parametrize(
    "write",
    [
        by_openpyxl,
        lambda path: by_openpyxl(path, edit=lambda book: setattr(book, "epoch", CALENDAR_MAC_1904)),
        lambda path: by_openpyxl(path, edit=lambda book: setattr(book, "iso_dates", True)),
        by_xlsxwriter,
        lambda path: by_xlsxwriter(path, constant_memory=True, date_1904=True),
        lambda path: path.write_bytes((Path(__file__).parent / "files/libreoffice.xlsx").read_bytes()),
    ],
)
def test_every_programs_workbook_gives_the_same_items(folder, write):
    write(folder.items)
    assert folder.read() == INPUTS


def test_rich_text_merged_cells_and_stored_values_are_read_as_shown(folder):
    with xlsxwriter.Workbook(folder.items) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["note", "code", "price"])
        sheet.write_rich_string(1, 0, "very ", book.add_format({"bold": True}), "bold", "!")
        sheet.merge_range("B2:B3", "a\r_x0041_")
        sheet.write_formula(1, 2, "=2*21", None, 42)
        sheet.write(2, 0, 0.155, book.add_format({"num_format": "0.0%"}))
        sheet.set_row(2, None, None, {"hidden": True})
    assert folder.read() == [
        {"note": "very bold!", "code": "a\r_x0041_", "price": 42},
        {"note": "15.5%", "code": "a\r_x0041_"},
    ]
    assert "hidden rows are read" in folder.run().stderr
    by_openpyxl(folder.items, [["note"], [CellRichText("a ", TextBlock(InlineFont(b=True), "b"))]])
    assert folder.read() == [{"note": "a b"}]


def test_a_cell_that_cannot_be_read_fails_its_row_by_name(folder):
    def edit(book):
        book.active["A5"].number_format = "# ?/?"

    rows = [["note", "other"], ["sound", "=1+1"], ["=A2"], ["#DIV/0!"], [1.5]]
    by_openpyxl(folder.items, rows, edit)
    sound, formula, error, fraction = folder.read(status=1)
    assert sound == {"note": "sound"}
    assert formula.startswith('row 3, column "note": the cell has a formula that was never calculated')
    assert error == 'row 4, column "note": the cell shows the error #DIV/0!'
    assert "cannot be shown in its number format, # ?/?" in fraction

    with xlsxwriter.Workbook(folder.items) as book:
        book.add_worksheet().write_column(0, 0, ["note", "sound", "=2*21"])
    assert "never calculated" in folder.read(status=1)[1]


def test_the_sheet_whose_header_fits_is_read_and_two_that_fit_need_a_name(folder):
    def add_sheets(book, *names):
        book.active.title = "Notes"
        for name in names:
            sheet = book.create_sheet(name)
            sheet.append(["note"])
            sheet.append([name])
        book["Old"].sheet_state = "hidden"

    by_openpyxl(folder.items, [["Read me"], ["first"]], lambda book: add_sheets(book, "Old", "May"))
    assert folder.read() == [{"note": "May"}]
    by_openpyxl(folder.items, [["Read me"]], lambda book: add_sheets(book, "Old", "May", "June"))
    assert 'several sheets that fit, "May", "June"; name one with --sheet' in folder.run(status=1).stderr
    assert folder.read("--sheet", "june") == [{"note": "June"}]
    assert 'has no sheet "July"; it has "Notes", "Old"' in folder.run("--sheet", "July", status=1).stderr


def test_a_users_own_cells_come_back_as_they_went_in(folder):
    by_openpyxl(folder.items, [HEADER, ROWS[0], [*ROWS[1], None, "a remark beside the table"]])
    given = openpyxl.load_workbook(folder.items).active
    sheet = folder.written()["results"]
    for row_in, row_out in zip(
        given.iter_rows(min_row=2), sheet.iter_rows(min_row=2, min_col=2), strict=True
    ):
        assert [(c.value, c.data_type) for c in row_in] == [
            (c.value, c.data_type) for c in row_out[: len(row_in)]
        ]
        assert [cell.number_format for cell in row_out[:5]] == FORMATS
    assert sheet.freeze_panes == "A2"

    folder.run("--out", "out.csv")
    with (folder.path / "out.csv").open(encoding="utf-8-sig", newline="") as table:
        assert list(csv.reader(table))[1][1:6] == [
            "two\nlines <&> é",
            "00501",
            "$1,234.57",
            "TRUE",
            "02/01/2026",
        ]
    flat = json.loads(folder.run("--flat").stdout.splitlines()[0])
    assert [flat[name] for name in HEADER] == ["two\nlines <&> é", 501, 1234.567, True, "2026-01-02"]


def test_results_are_typed_text_stays_text_and_set_steps_have_a_sheet(folder):
    folder.items = folder.path / "in.json"
    texts = ["=1+1", "007", "a\x00\x1b_x0041_\uffff", "<r>no markup</r>", " spaced "]
    folder.items.write_text(json.dumps([{"note": text, "n": 0.5, "id": 2**63} for text in texts], indent=2))
    folder.workflow = {
        "name": "typed",
        "nodes": {
            "seen": {"value": {"n": "${input.n}", "ok": True, "long": "${input.note}" + "x" * 32_766}},
            "sizes": {
                "scope": "set",
                "reduce": {"in": "set.nodes.seen.outputs", "by": "output.n", "chunk": 9},
                "value": "all",
            },
        },
    }
    book = folder.written()
    header, first, *_ = book["results"].iter_rows(values_only=True)
    row = dict(zip(header, first, strict=True))
    assert [row[name] for name in ("note", "n", "id", "seen.n", "seen.ok")] == [
        "=1+1",
        0.5,
        str(2**63),
        0.5,
        True,
    ]
    assert book["results"]["B2"].data_type == "s"
    assert (len(row["seen.long"]), row["error"][:35]) == (32_767, "seen.long is cut at Excel's limit; ")
    assert list(book["set"].iter_rows(min_row=2, values_only=True)) == [
        ("sizes", 0.5, 5, "all", "succeeded", None)
    ]

    folder.items, folder.workflow = folder.path / "out.xlsx", COPY
    assert [item["note"] for item in folder.read()] == texts


def test_what_a_sheet_cannot_hold_is_refused_before_anything_is_spent(folder):
    folder.items = folder.path / "in.csv"
    folder.items.write_text("note\nshort\n" + "x" * 32_768 + "\n")
    assert 'a cell can hold in row 3, column "note"' in folder.run("--out", "out.xlsx", status=1).stderr
    assert (
        "only kind of workbook that can be written is .xlsx"
        in folder.run("--out", "out.ods", status=2).stderr
    )
    assert not (folder.path / ".otium").exists()


def repack(path, part, edit):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, edit(content) if name == part else content)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (
            lambda xml: xml + b" " * 40_000_000,
            "would expand past the limit of 2 GiB, or of 200 times its size",
        ),
        (lambda xml: b'<!DOCTYPE a [<!ENTITY a "b">]>' + xml, "is damaged"),
        (lambda xml: xml[:-200], "is damaged or cut off"),
        (lambda xml: xml.replace(b'<row r="3"', b'<row r="9999999"'), "a row is out of its place"),
    ],
)
def test_a_damaged_or_swollen_workbook_is_refused(folder, edit, cause):
    by_openpyxl(folder.items)
    repack(folder.items, "xl/worksheets/sheet1.xml", edit)
    assert cause in folder.run(status=1).stderr
