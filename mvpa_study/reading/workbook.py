"""Reading Excel workbooks."""

import datetime
import zipfile
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from mvpa_core import DataError
from mvpa_study.phrases import listed, quoted
from mvpa_study.reading.header import Grid, find_header, sample_is_enough
from mvpa_study.reading.limits import MOST_UNPACKED_BYTES, check_shape
from mvpa_study.reading.numbers import find_decimal
from mvpa_study.reading.raw import Naming, RawTable
from mvpa_study.reading.transposing import as_transposed, transposed, upright
from mvpa_study.tables.options import ReadOptions
from mvpa_study.tables.outline import Note
from mvpa_study.tables.table import Cells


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

    options = options.changed(sheet=sheet.name, separator=None, encoding=None)
    if options.transposed:
        header = find_header(_sample(rows), options)
        check_shape(last_column + 1, last_row + 1)
        turned = transposed(header, rows[header.first_data_row :])
        raw = as_transposed(_read_rows(turned, upright(options)), header)
    else:
        raw = _read_rows(rows, options)
    if len(names) > 1:
        others = listed(quoted(name) for name in names if name != sheet.name)
        text = f"Sheet {quoted(sheet.name)} was read. There is also {others}."
        raw.notes.insert(0, Note(text=text))
    return raw


def _sample(rows: Sequence[Sequence[object]]) -> Grid:
    grid: Grid = []
    while len(grid) < len(rows) and not sample_is_enough(len(grid), len(grid) * len(rows[0])):
        grid.append([_as_text(cell) for cell in rows[len(grid)]])
    return grid


def _read_rows(rows: Sequence[Sequence[object]], options: ReadOptions) -> RawTable:
    grid = _sample(rows)
    header = find_header(grid, options)
    # Only numbers stored as text say anything about the decimal mark.
    sample = chain.from_iterable(rows[header.first_data_row : len(grid)])
    typed = (cell.strip() for cell in sample if isinstance(cell, str))
    decimal, basis = find_decimal(typed, options.decimal, ".")
    first_column = [row[0] for row in grid[header.first_data_row :] if row[0]]
    naming = Naming.of(header.names or [""] * len(grid[0]), options, first_column)
    columns = [
        _as_column(cells, decimal, as_text=position in naming.label_positions)
        for position, cells in enumerate(zip(*rows[header.first_data_row :], strict=True))
    ]
    return RawTable(columns, naming, header.notes, header.options_used(options, decimal), basis)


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


def _as_column(cells: tuple[object, ...], decimal: str, *, as_text: bool) -> Cells:
    numbers = [np.nan if cell == "" else cell for cell in cells] if "" in cells else cells
    if not as_text and {float, int}.issuperset(map(type, numbers)):
        return np.array(numbers, dtype=float)
    mark = "." if as_text else decimal
    return pd.Series([_as_text(cell, mark) or None for cell in cells], dtype=str)
