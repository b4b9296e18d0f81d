"""Describing each column of a table: its kind, its range and what looks wrong with it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mvpa_core.checks import LARGEST_VALUE
from mvpa_study.phrases import counted, listed, number, quoted
from mvpa_study.tables.table import ColumnInfo, Kind, row_labels

MOST_CATEGORIES = 500


def describe_columns(
    frame: pd.DataFrame, id_column: str | None, problems: dict[str, str]
) -> tuple[ColumnInfo, ...]:
    ids = None if id_column is None else frame[id_column]
    numeric = frame.select_dtypes("number")
    described = {column.name: column for column in _describe_numbers(numeric, ids, problems)}
    return tuple(
        described.get(name) or _describe_text(frame[name], name == id_column, problems.get(name))
        for name in frame.columns
    )


def _describe_numbers(
    numeric: pd.DataFrame, ids: "pd.Series[str] | None", problems: dict[str, str]
) -> Iterator[ColumnInfo]:
    values = numeric.to_numpy(dtype=float)
    lows, highs = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    gaps = np.isnan(values).sum(axis=0)
    for index, name in enumerate(numeric.columns):
        column, low, high = values[:, index], float(lows[index]), float(highs[index])
        summary, problem = f"{_short(low)} to {_short(high)}", problems.get(name)
        if gaps[index] == len(values):
            summary, problem = "empty", f"{quoted(name)} is empty, so it cannot be analysed."
        elif max(-low, high) > LARGEST_VALUE:
            rows = listed(row_labels(ids, np.flatnonzero(np.abs(column) > LARGEST_VALUE)))
            problem = f"{quoted(name)} is infinite in {rows}. Correct or empty those cells."
        elif low == high:
            summary = f"always {_short(low)}"
        yield ColumnInfo(
            name=name,
            kind="number",
            n_missing=int(gaps[index]),
            summary=summary,
            problem=problem,
        )


def _short(value: float) -> str:
    return number(value, ",.0f" if 1000 <= abs(value) < 1e12 else ".4g")


def _describe_text(column: "pd.Series[str]", is_id: bool, problem: str | None) -> ColumnInfo:
    name, counts = str(column.name), column.value_counts(sort=False)
    few = len(counts) <= min(MOST_CATEGORIES, max(2, counts.sum() // 2))
    kind: Kind = "id" if is_id else "category" if few and not problem else "text"
    summary, caution = counted(len(counts), "different value"), None
    if kind == "category":
        summary = listed(sorted(counts.index), most=3)
    if is_id and column.hasnans:
        rows = listed(row_labels(None, np.flatnonzero(column.isna())))
        caution = f"{quoted(name)} is empty in {rows}. Check that these are people, and not totals."
    if is_id and (counts > 1).any():
        caution = (
            f"Some ids in {quoted(name)} are repeated: {listed(counts.index[counts > 1])}. "
            "Every row is kept and counts as a separate person, which makes results look more "
            "certain than they are if these are repeat visits or copies."
        )
    n_missing = len(column) - int(counts.sum())
    return ColumnInfo(
        name=name, kind=kind, n_missing=n_missing, summary=summary, problem=problem, caution=caution
    )
