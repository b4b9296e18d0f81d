"""Categories as the numbers that the statistics take."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mvpa_core.checks import Floats
from mvpa_study.tables.table import Rows, Table, levels_of, take


def categories_of(table: Table, names: Sequence[str]) -> dict[str, list[str]]:
    """The levels of those of the columns that hold text."""
    text = (name for name in names if table.outline.column(name).kind != "number")
    return {name: levels_of(table.cells[name]) for name in text}


def coded(
    table: Table,
    names: Sequence[str],
    categories: Mapping[str, Sequence[str]],
    rows: Rows | None = None,
) -> Floats:
    """Return (n_rows, len(names)), with each category as its place among the column's levels."""

    def numbers(name: str) -> Floats:
        cells = take(table.cells[name], rows)
        if isinstance(cells, np.ndarray):
            return cells
        places = pd.Index(categories[name]).get_indexer(pd.Index(cells))
        return np.where(places < 0, np.nan, places)

    return np.column_stack([numbers(name) for name in names])
