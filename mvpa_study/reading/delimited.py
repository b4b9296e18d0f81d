"""Reading text files of separated values."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

import charset_normalizer
import pandas as pd

from mvpa_core import DataError
from mvpa_study.phrases import listed
from mvpa_study.reading.header import Grid, Header, RawTable, find_header, sample_is_enough
from mvpa_study.reading.limits import check_shape
from mvpa_study.reading.numbers import MISSING, find_decimal
from mvpa_study.tables.options import Decimal, ReadOptions, Separator

USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# The comma comes last, because it is also a decimal mark and common in names.
SEPARATORS: list[Separator] = ["\t", ";", "|", ","]


def read_delimited(path: Path, options: ReadOptions) -> RawTable:
    encoding = _encoding(path, options.encoding)
    with path.open(encoding="utf_8_sig" if encoding == "utf_8" else encoding) as file:
        lines = _first_lines(file)
        separator = options.separator or _guess_separator(lines)
        grid = [[cell.strip() for cell in row] for row in _split(lines, separator)]
        header = _allow_for_row_names(find_header(grid, options.header_row), grid)
        sample = grid[header.first_data_row :]
        usual: Decimal = "," if separator == ";" else "."
        decimal, basis = find_decimal(chain.from_iterable(sample), options.decimal, usual)
        width = max([len(header.names), *map(len, sample)])

        _seek_row(file, separator, header.first_data_row)
        separators_per_line = Counter(line.count(separator) for line in file if line.strip())
        check_shape(separators_per_line.total(), width)
        if set(separators_per_line) != {(len(header.names) or width) - 1}:
            _seek_row(file, separator, header.first_data_row)
            header, width = _check_row_lengths(_split(file, separator), header, width)
        _seek_row(file, separator, header.first_data_row)
        as_text = set(header.label_positions)
        if decimal == "," and basis == "convention":  # "1,375" gets a closer look
            as_text |= {i for row in sample for i, cell in enumerate(row) if "," in cell}
        body = _parse(file, separator, decimal, width, as_text)
    if len(body) < separators_per_line.total():
        _check_swallowed_rows(body, separator)

    used = options.changed(separator=separator, decimal=decimal, encoding=encoding, sheet=None)
    return RawTable(body, header, used, basis)


def _encoding(path: Path, chosen: str | None) -> str:
    allowed = [chosen] if chosen else USUAL_ENCODINGS
    # Mostly numeric text looks like noise to the detector, so any amount of "mess" is allowed.
    match = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=allowed, threshold=1.0
    ).best()
    if match is None or match.encoding not in allowed:
        raise DataError(
            "The file is not text in the expected encoding. "
            "Choose another encoding, or save it again as “CSV UTF-8”."
        )
    return match.encoding


def _first_lines(file: IO[str]) -> list[str]:
    lines: list[str] = []
    size = 0
    while not sample_is_enough(len(lines), size // 8) and (line := file.readline()):
        lines.append(line)
        size += len(line)
    if any("\0" in line for line in lines):
        raise DataError("This is not a text file. If it is a workbook, its name must end in .xlsx.")
    return lines


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error:
        raise DataError("A cell is far too long. Look for a quotation mark left open.") from None


def _guess_separator(lines: list[str]) -> Separator:
    """Choose the separator that cuts the most lines into the same number of cells."""

    def steadiness(separator: Separator) -> int:
        try:
            widths = Counter(len(row) for row in _split(lines, separator) if len(row) > 1)
        except DataError:
            return 0
        return max(widths.values(), default=0)

    best = max(SEPARATORS, key=steadiness)
    return best if steadiness(best) else " "


def _allow_for_row_names(header: Header, grid: Grid) -> Header:
    """R writes no name above its row names, which leaves every row one cell longer."""
    rows = [row for row in grid[header.first_data_row :] if any(row)]
    longer = all(len(row) == len(header.names) + 1 for row in rows)
    labelled = len({row[0] for row in rows}) == len(rows) > 1
    if header.names and longer and labelled and sum(bool(row[-1]) for row in rows) > len(rows) / 2:
        note = "The names are one fewer than the cells, so the first column is read as row names."
        return replace(header, names=["", *header.names], notes=[*header.notes, note])
    return header


def _seek_row(file: IO[str], separator: str, row: int) -> None:
    file.seek(0)
    for _ in islice(_split(iter(file.readline, ""), separator), row):
        pass


def _check_row_lengths(rows: Iterable[list[str]], header: Header, width: int) -> tuple[Header, int]:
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
        header = replace(header, notes=[*header.notes, note])
    return header, width


def _parse(
    file: IO[str], separator: str, decimal: str, width: int, as_text: set[int]
) -> pd.DataFrame:
    try:
        return pd.read_csv(
            file,
            sep=separator,
            decimal=decimal,
            header=None,
            names=range(width),
            index_col=False,
            dtype=dict.fromkeys(as_text, str),
            keep_default_na=False,
            na_values=MISSING,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        open_quote = re.search(r"EOF inside string starting at row (\d+)", str(error))
        where = f" near data row {int(open_quote[1]) + 1}" if open_quote else ""
        raise DataError(f"A quotation mark{where} is never closed. Remove or close it.") from None


def _check_swallowed_rows(body: pd.DataFrame, separator: str) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    per_row = body.shape[1] - 1
    for _, column in body.select_dtypes(exclude="number").astype(str).items():
        for row, cell in column[column.str.contains("\n", na=False)].items():
            whole_rows = any(line.count(separator) == per_row for line in cell.split("\n")[1:-1])
            if whole_rows or (per_row > 1 and cell.count(separator) == per_row * cell.count("\n")):
                raise DataError(
                    f"A quotation mark near data row {int(str(row)) + 1} is only closed on a later "
                    "row, which would lose the rows between. Remove it."
                )
