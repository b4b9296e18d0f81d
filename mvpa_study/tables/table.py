"""A table that has been read, and its outline: all that a page needs without loading the cells."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from mvpa_core import DataError
from mvpa_study.phrases import counted, quoted
from mvpa_study.records import Record
from mvpa_study.tables.options import ReadOptions

Kind = Literal["number", "category", "text", "id"]


class ColumnInfo(Record):
    name: str
    kind: Kind
    n_missing: int
    summary: str
    problem: str | None = None  # blocks an analysis that uses the column
    caution: str | None = None  # is repeated in the results of one


class Outline(Record):
    n_rows: int
    columns: tuple[ColumnInfo, ...]
    notes: tuple[str, ...] = ()
    options: ReadOptions = ReadOptions()  # as guessed or chosen
    has_codes: bool = False  # numbers such as -99 were found

    @cached_property
    def by_name(self) -> dict[str, ColumnInfo]:
        return {column.name: column for column in self.columns}

    @property
    def size_in_words(self) -> str:
        return f"{counted(self.n_rows, 'row')} × {counted(len(self.columns), 'column')}"

    def names(self, *kinds: Kind) -> list[str]:
        return [column.name for column in self.columns if column.kind in kinds]

    def offered(self, *, categories: bool) -> list[str]:
        """The columns to choose from, with the faulty ones, so that choosing one says why not."""
        kinds = ("number", "category") if categories else ("number",)
        return [column.name for column in self.columns if column.kind in kinds or column.problem]

    def column(self, name: str) -> ColumnInfo:
        if name not in self.by_name:
            raise DataError(f"The data have no column {quoted(name)}. Choose another.")
        return self.by_name[name]

    def usable(self, name: str) -> ColumnInfo:
        """Look up a column that an analysis is about to use."""
        column = self.column(name)
        if column.problem:
            raise DataError(column.problem)
        return column


@dataclass(frozen=True)
class Table:
    """Numeric columns of frame are floats and all others are text. Gaps are NaN."""

    frame: pd.DataFrame
    outline: Outline

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading the file, and what was found wrong with it."""
        found = (text for c in self.outline.columns for text in (c.problem, c.caution) if text)
        return [*self.outline.notes, *found]

    def row_labels(self, rows: Iterable[int]) -> list[str]:
        ids = self.outline.names("id")
        return row_labels(self.frame[ids[0]] if ids else None, rows)


def row_labels(ids: "pd.Series[str] | None", rows: Iterable[int]) -> list[str]:
    """Name rows by their id, or else by their number in the preview."""
    positions = np.fromiter(rows, dtype=int)
    given = [None] * len(positions) if ids is None else ids.iloc[positions].tolist()
    return [
        label if isinstance(label, str) else f"row {row + 1}"
        for row, label in zip(positions, given, strict=True)
    ]
