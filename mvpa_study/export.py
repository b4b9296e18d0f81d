"""Writing a view's table to a file, with users' text kept as text."""

import csv
import io
import math
from collections.abc import Iterable, Iterator

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from mvpa_study.panels import View

Cell = str | float | None
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_delimited(view: View, separator: str) -> str:
    """A spreadsheet would run text such as "=1+1", so it gets the apostrophe that marks text."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        ["'" + c if isinstance(c, str) and c.startswith(FORMULA_STARTS) else c for c in row]
        for row in _rows(view)
    )
    return text.getvalue()


def to_workbook(view: View, settings: Iterable[tuple[str, str]]) -> bytes:
    workbook = Workbook(write_only=True)
    _add_sheet(workbook, "Table", _rows(view))
    _add_sheet(workbook, "Settings", [*settings, ("Reading", view.reading)])
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def _rows(view: View) -> Iterator[list[Cell]]:
    yield [column.full_title for column in view.columns]
    for row in zip(*(column.values for column in view.columns), strict=True):
        yield [_plain(value) for value in row]


def _plain(value: str | float) -> Cell:
    if isinstance(value, str):
        return value
    return None if math.isnan(value) else int(value) if value.is_integer() else value


def _add_sheet(workbook: Workbook, title: str, rows: Iterable[Iterable[Cell]]) -> None:
    sheet = workbook.create_sheet(title)
    sheet.column_dimensions["A"].width = 28

    def cell(value: Cell) -> object:
        if value is None or (not isinstance(value, str) and math.isfinite(value)):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        text.data_type = "s"  # or openpyxl stores text that starts with "=" as a formula
        return text

    for row in rows:
        sheet.append([cell(value) for value in row])
