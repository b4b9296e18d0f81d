"""Tables whose columns have names and may hold categories, coded as numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mvpa_core.checks import LARGEST_VALUE, DataError, Floats

MOST_NAMES_LISTED = 8
# An eigenvalue below this share of the largest is rounding error.
RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Variable:
    """levels is empty for a number. For categories, the first level is the reference."""

    name: str
    levels: tuple[str, ...] = ()

    @property
    def coded_levels(self) -> tuple[str, ...]:
        # A lone level keeps its column, so that it is reported as constant and not lost.
        return self.levels[1:] or self.levels

    @property
    def columns(self) -> tuple[str, ...]:
        contrasts = (f"{self.name} ({level} vs {self.levels[0]})" for level in self.levels[1:])
        return tuple(contrasts) or (self.name,)


def read_columns(table: ArrayLike, label: str) -> tuple[Floats, tuple[Variable, ...]]:
    """Code a table as (n_samples, n_columns), with a 0/1 column per non-reference level of text.

    Names come from the table's `columns` or `name` if it has them, and are otherwise "label 1"...
    """
    cells = _as_cells(table, label)
    names = getattr(table, "columns", [getattr(table, "name", None)] * cells.shape[1])
    variables = tuple(
        Variable(f"{label} {number}" if name is None else str(name), _levels(column))
        for number, (name, column) in enumerate(zip(names, cells.T, strict=True), start=1)
    )
    return code_columns(cells, variables, label), variables


def read_numbers(table: ArrayLike, label: str) -> tuple[Floats, tuple[Variable, ...]]:
    """As read_columns, for a table that may hold no categories."""
    values, variables = read_columns(table, label)
    if text := [variable.name for variable in variables if variable.levels]:
        raise DataError(f"Only numbers will do here, and there is text in {listing(text)}.")
    return values, variables


def code_columns(table: ArrayLike, variables: Sequence[Variable], label: str) -> Floats:
    """Code any number of rows in the way that read_columns coded these variables."""
    cells = _as_cells(table, label)
    if np.ndim(table) == 1 and len(variables) > 1:
        cells = cells.T
    if cells.shape[1] != len(variables):
        names = listing(variable.name for variable in variables)
        raise DataError(f"The model needs the columns {names}, and {cells.shape[1]} were given.")
    return np.column_stack([_code(*pair) for pair in zip(variables, cells.T, strict=True)])


def column_names(variables: Iterable[Variable]) -> tuple[str, ...]:
    return tuple(name for variable in variables for name in variable.columns)


def require_same_rows(tables: Iterable[Floats]) -> None:
    lengths = list(dict.fromkeys(len(table) for table in tables))
    if len(lengths) > 1:
        raise DataError(
            f"One table has {lengths[0]} rows and another has {lengths[1]}. "
            "They must describe the same subjects."
        )


def dependent_columns(standardized: Floats) -> tuple[int, NDArray[np.intp]]:
    """Return the rank, and the non-zero columns that are exact combinations of others."""
    if len(standardized) > standardized.shape[1]:  # far quicker than decomposing the rows
        squares, vectors = np.linalg.eigh(standardized.T @ standardized)
        directions = vectors.T
    else:
        _, lengths, directions = np.linalg.svd(standardized, full_matrices=False)
        squares = lengths**2
    real = squares > RANK_TOLERANCE * squares.max()
    in_null_space = 1 - np.sum(directions[real] ** 2, axis=0) > 1e-8
    return int(real.sum()), np.flatnonzero(in_null_space & standardized.any(axis=0))


def listing(names: Iterable[str]) -> str:
    quoted = [f"“{name}”" for name in names]
    rest = len(quoted) - MOST_NAMES_LISTED
    return ", ".join(quoted[:MOST_NAMES_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def _as_cells(table: ArrayLike, label: str) -> NDArray[Any]:
    try:
        cells = np.asarray(table)
    except ValueError:
        raise DataError(f"The {label} table must have rows of equal length.") from None
    if cells.dtype.kind not in "biuf":
        cells = np.asarray(table, dtype=object)  # keeps the numbers of a mixed table as numbers
    if cells.ndim not in (1, 2) or not cells.size:
        raise DataError(f"The {label} table needs subjects (rows) and at least one variable.")
    return cells.reshape(len(cells), -1)


def _levels(column: NDArray[Any]) -> tuple[str, ...]:
    if column.dtype != object:
        return ()
    return tuple(sorted({str(cell) for cell in column if isinstance(cell, str)}))


def _code(variable: Variable, column: NDArray[Any]) -> Floats:
    if variable.levels:
        text = np.array([cell if isinstance(cell, str) else None for cell in column], dtype=object)
        matches = text[:, None] == np.array(variable.levels, dtype=object)
        coded, valid = matches[:, -len(variable.coded_levels) :].astype(float), matches.any(axis=1)
        fault = f"none of its categories ({listing(variable.levels)})"
    else:
        numbers = list(map(_number, column)) if column.dtype == object else column
        coded = np.asarray(numbers, dtype=float)
        valid, fault = np.abs(coded) <= LARGEST_VALUE, "a missing, infinite or enormous value"
    if not valid.all():
        raise DataError(
            f"“{variable.name}” has {fault} in row {valid.argmin() + 1}. "
            "Correct it or leave that row out."
        )
    return coded


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan
