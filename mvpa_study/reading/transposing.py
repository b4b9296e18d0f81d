"""Files with a row for each variable. Cells are turned before they are typed, so text survives."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from mvpa_core import DataError
from mvpa_study.reading.header import Header
from mvpa_study.reading.raw import RawTable
from mvpa_study.tables.options import ReadOptions


def transposed(header: Header, rows: Iterable[Sequence[object]]) -> list[Sequence[object]]:
    """Return a row of names, and a row for each person under the id that headed their column."""
    filled = [row for row in rows if any(cell != "" for cell in row)]
    if not filled:
        raise DataError("The file has column names but no rows of data.")
    ids = [["id", *header.names[1:]]] if header.names else []
    return list(zip_longest(*ids, *filled, fillvalue=""))


def upright(options: ReadOptions) -> ReadOptions:
    """The options for reading what transposed returns."""
    return options.changed(transposed=False, header_row=1, units_row=False)


def as_transposed(raw: RawTable, header: Header) -> RawTable:
    options = header.options_used(raw.options, raw.options.decimal or ".")
    notes = [*header.notes, *raw.notes]
    return replace(raw, notes=notes, options=options.changed(transposed=True))
