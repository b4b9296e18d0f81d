"""Choosing the rows that an analysis can use, and accounting for the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvpa_core import DataError
from mvpa_study.panels import Panel, View, text_column
from mvpa_study.phrases import counted, listed
from mvpa_study.tables.table import Table

FEWEST_ROWS = 8


@dataclass(frozen=True)
class Sample:
    n_used: int
    left_out: list[str]  # the rows' labels
    missing: list[str]  # for each of them, the columns without a value
    gaps: dict[str, int]  # by column, most first

    @property
    def sentence(self) -> str:
        if not self.left_out:
            return f"All {self.n_used:,} rows were used; nobody was left out."
        return (
            f"{self.n_used:,} of {self.n_used + len(self.left_out):,} rows were used, the same in "
            f"every model. Left out for gaps in {self.gap_counts}: {listed(self.left_out)}."
        )

    @property
    def gap_counts(self) -> str:
        return listed((f"{name} ({count:,})" for name, count in self.gaps.items()), most=4)

    @property
    def cautions(self) -> list[str]:
        if len(self.left_out) < self.n_used / 4:
            return []
        return ["At least a fifth of the rows were left out, and they may differ from the rest."]

    @property
    def panels(self) -> list[Panel]:
        if not self.left_out:
            return []
        view = View(
            reading="These rows lack a value in a column that the analysis uses.",
            columns=(text_column("Row", self.left_out, "label"), text_column("Gaps", self.missing)),
        )
        return [Panel(key="left-out", title="Rows left out", views=(view,))]


def complete_rows(table: Table, columns: list[str]) -> tuple[pd.DataFrame, Sample]:
    """Return the given columns in the rows that have a value in all of them."""
    frame = table.frame[columns]
    absent = frame.isna().to_numpy()
    incomplete, names, counts = absent.any(axis=1), np.array(columns), absent.sum(axis=0)
    sample = Sample(
        n_used=int((~incomplete).sum()),
        left_out=table.row_labels(np.flatnonzero(incomplete)),
        missing=[listed(names[row]) for row in absent[incomplete]],
        gaps={columns[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable") if counts[i]},
    )
    if sample.n_used < FEWEST_ROWS:
        remedy = (
            f" Leave out the columns with most gaps: {sample.gap_counts}." if sample.gaps else ""
        )
        raise DataError(
            f"Only {counted(sample.n_used, 'row')} can be used, and validation needs at least "
            f"{FEWEST_ROWS}.{remedy}"
        )
    return frame.iloc[np.flatnonzero(~incomplete)], sample
