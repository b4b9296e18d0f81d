"""Turning a table over, and joining two by id."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from mvpa_core import DataError
from mvpa_study.phrases import counted, listed, quoted
from mvpa_study.reading.limits import check_shape
from mvpa_study.steps.editing import CARRIED, check_new_names, with_cells, with_rows
from mvpa_study.steps.step import Change, Step
from mvpa_study.tables.outline import Outline
from mvpa_study.tables.table import Cells, Rows, Table, Text

VARIABLE = "Variable"


class Transpose(Step):
    step: Literal["transpose"] = "transpose"

    @property
    def in_words(self) -> str:
        return "Swap rows and columns"

    def apply(self, table: Table) -> Change:
        outline = table.outline
        names = [name for name in table.cells if name != outline.id_column]
        if text := [name for name in names if outline.column(name).kind != "number"]:
            raise DataError(
                f"Only numbers can be swapped here, and {listed(map(quoted, text))} holds text. "
                "For a file with variables in rows, say so on the Import tab."
            )
        for name in names:
            if outline.column(name).fault != "empty":
                outline.usable(name)
        check_shape(len(names), outline.n_rows + 1)
        ids, labels = pd.Series(names, dtype=str), table.row_names.labels(range(outline.n_rows))
        blank = outline.changed(n_rows=len(names), columns=(), grouping=None, repeated_names=())
        check_new_names(blank, [VARIABLE, *labels])
        turned = Table({}, blank, np.arange(len(names)) + 1)
        turned = with_cells(turned, {VARIABLE: ids}, {VARIABLE: {"kind": "id"}})
        rows = np.ascontiguousarray(table.numbers(names))
        return Change(with_cells(turned, dict(zip(labels, rows, strict=True))))


def joined(table: Table, other: Table, name: str, *, matched_only: bool) -> Change:
    """Add the other table's columns to the rows with the same id. No row is ever multiplied."""
    ids, other_ids = _ids(table, "this dataset"), _ids(other, quoted(name))
    keys, other_keys = _keys(ids, other_ids)
    known = other_keys.dropna()
    if len(repeated := other_ids[known.index[known.duplicated()]].unique()):
        raise DataError(
            f"Some ids are repeated in {quoted(name)}, so it is not clear which row to take: "
            f"{listed(repeated)}. Mend them in that dataset first."
        )
    places = pd.Index(known).get_indexer(pd.Index(keys))
    if not (found := places >= 0).any():
        raise DataError(
            f"No id matches. This dataset has ids such as {listed(ids.dropna()[:2])}, and "
            f"{quoted(name)} has {listed(other_ids.dropna()[:2])}."
        )
    rows = np.where(found, known.index.to_numpy()[places], -1)
    cells, facts, renamed = _columns_to_add(table.outline, other, name, rows)
    result = with_cells(table, cells, facts)
    unused = ~np.isin(np.arange(other.outline.n_rows), rows)
    fate = "removed" if matched_only else "given gaps"
    parts = [
        f"Adds {counted(len(cells), 'column')}. {found.sum():,} of {len(found):,} rows match.",
        f"Unmatched here, and {fate}: {table.row_names.listed(~found)}." if (~found).any() else "",
        f"Only in {quoted(name)}: {other.row_names.listed(unused)}." if unused.any() else "",
        f"Repeated here, and given the same values: {listed(twice)}."
        if len(twice := ids[found & keys.duplicated()].unique())
        else "",
        f"Renamed, as both have them: {listed(renamed)}." if renamed else "",
    ]
    effect = " ".join(filter(None, parts))
    return Change(with_rows(result, found) if matched_only else result, effect)


def _ids(table: Table, name: str) -> Text:
    if table.row_names.ids is None:
        raise DataError(f"A join needs ids, and {name} has no id column. Choose one on Import.")
    return table.row_names.ids


def _keys(ids: Text, other_ids: Text) -> tuple[Text, Text]:
    """Ignore letter case and leading zeros, which spreadsheets drop, unless they tell ids apart."""

    def loose(text: Text) -> Text:
        return text.str.lower().str.replace(r"^0+(\d+)$", r"\1", regex=True)

    exact = any(loose(text).nunique() < text.nunique() for text in (ids, other_ids))
    return (ids, other_ids) if exact else (loose(ids), loose(other_ids))


def _columns_to_add(
    outline: Outline, other: Table, name: str, rows: Rows
) -> tuple[dict[str, Cells], dict[str, dict[str, Any]], list[str]]:
    columns = [column for column in other.outline.columns if column.kind != "id"]
    check_shape(len(rows), len(outline.columns) + len(columns))
    names = {c.name: f"{c.name} ({name})" if c.name in outline.by_name else c.name for c in columns}
    check_new_names(outline, list(names.values()))
    cells: dict[str, Cells] = {}
    for column in columns:
        if column.kind == "text" and column.problem:  # its text is read by its own file's rules
            raise DataError(f"{column.problem} Mend that in {quoted(name)} first.")
        own = other.cells[column.name]
        cells[names[column.name]] = (
            np.where(rows >= 0, own[rows], np.nan)
            if isinstance(own, np.ndarray)
            else pd.Series(own.array.take(rows, allow_fill=True))
        )
    facts = {names[c.name]: {field: getattr(c, field) for field in CARRIED} for c in columns}
    return cells, facts, [new for old, new in names.items() if new != old]
