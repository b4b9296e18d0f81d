"""Reading Excel workbooks."""

import datetime
import zipfile
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from mvpa_core import DataError
from mvpa_study.phrases import listed, quoted
from mvpa_study.reading.header import Grid, RawTable, find_header, sample_is_enough
from mvpa_study.reading.limits import MOST_UNPACKED_BYTES, check_shape
from mvpa_study.reading.numbers import find_decimal
from mvpa_study.tables.options import ReadOptions


def read_workbook(path: Path, options: ReadOptions) -> RawTable:
    try:
        _check_unpacked_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            names = workbook.sheet_names
            sheet = _choose_sheet(workbook, options.sheet)
            last_row, last_column = sheet.end or (0, 0)
            check_shape(last_row + 1, last_column + 1)
            rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile):
        raise DataError(
            "The workbook cannot be opened. It may be damaged or protected by a password. "
            "Open it in Excel and save a plain copy."
        ) from None

    grid: Grid = []
    while len(grid) < len(rows) and not sample_is_enough(len(grid), len(grid) * len(rows[0])):
        grid.append([_as_text(cell) for cell in rows[len(grid)]])
    header = find_header(grid, options.header_row)
    if len(names) > 1:
        others = listed(quoted(name) for name in names if name != sheet.name)
        header.notes.insert(0, f"Sheet {quoted(sheet.name)} was read. There is also {others}.")
    # Only numbers stored as text say anything about the decimal mark.
    sample = chain.from_iterable(rows[header.first_data_row : len(grid)])
    typed = (cell.strip() for cell in sample if isinstance(cell, str))
    decimal, basis = find_decimal(typed, options.decimal, ".")

    columns = zip(*rows[header.first_data_row :], strict=True)
    body = pd.DataFrame({
        position: _as_column(cells, decimal, as_text=position in header.label_positions)
        for position, cells in enumerate(columns)
    })  # fmt: skip
    used = options.changed(sheet=sheet.name, decimal=decimal, separator=None, encoding=None)
    return RawTable(body, header, used, basis)


def sheet_names(path: Path) -> list[str]:
    """Return no names for a file that is not a readable workbook."""
    try:
        _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            return workbook.sheet_names
    except (CalamineError, zipfile.BadZipFile, DataError, FileNotFoundError):
        return []


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise DataError(
                    f"The workbook unpacks to more than the limit of "
                    f"{MOST_UNPACKED_BYTES // 10**6:,} MB. Save the sheet as CSV instead."
                )


def _choose_sheet(workbook: CalamineWorkbook, chosen: str | None) -> CalamineSheet:
    """Take the chosen sheet, or else the largest visible one: covers and keys are small."""
    load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    if chosen is None:
        visible = [
            s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible
        ]
        sheets = map(load, visible or workbook.sheet_names)
        return max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if chosen not in workbook.sheet_names:
        raise DataError(f"The workbook has no sheet {quoted(chosen)}.")
    return load(chosen)


def _as_text(cell: object, decimal: str = ".") -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell).replace(".", decimal)
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).strip()


def _as_column(cells: tuple[object, ...], decimal: str, *, as_text: bool) -> object:
    if not as_text and all(type(cell) in (float, int) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
    return pd.Series([_as_text(cell, decimal) or None for cell in cells], dtype=str)
