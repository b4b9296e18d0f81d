"""Finding the rows of a text file that a stray separator or quotation mark has broken."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from mvpa_core import DataError
from mvpa_study.phrases import listed
from mvpa_study.reading.header import Header
from mvpa_study.tables.outline import Note
from mvpa_study.tables.table import Cells


def check_row_lengths(rows: Iterable[list[str]], header: Header, width: int) -> tuple[Header, int]:
    """Refuse rows that spill past the names and point out short ones. Returns the full width."""
    expected, short = len(header.names) or width, []
    for number, row in enumerate(rows, start=header.first_data_row + 1):
        width = max(width, len(row))
        if any(cell.strip() for cell in row[expected:]):
            raise DataError(
                f"Row {number} of the file has {len(row)} cells, but the table has {expected} "
                "columns. Check the separator, or look for a stray one in that row."
            )
        if 1 < len(row) < expected and any(row):
            short.append(number)
    if short:
        note = (
            f"Some rows of the file have too few cells (row {listed(short)}). Their last columns "
            "are read as gaps. Check that no cell is missing earlier in the row."
        )
        header = replace(header, notes=[*header.notes, Note(text=note, doubtful=True)])
    return header, width


def check_swallowed_rows(columns: list[Cells], separator: str) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    per_row = len(columns) - 1
    for column in (column for column in columns if isinstance(column, pd.Series)):
        for row, cell in column[column.str.contains("\n", na=False, regex=False)].items():
            whole_rows = any(line.count(separator) == per_row for line in cell.split("\n")[1:-1])
            if whole_rows or (per_row > 1 and cell.count(separator) == per_row * cell.count("\n")):
                raise DataError(
                    f"A quotation mark near data row {int(str(row)) + 1} is only closed on a later "
                    "row, which would lose the rows between. Remove it."
                )
