"""Time reading and a whole default pattern analysis on larger tables, on one core.

python -m benchmarks.large_tables

Each analysis has six models: a group score, four steps and the residual-confounding check.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.timing import machine, print_header, print_row, seconds, side_by_side
from benchmarks.validation_speed import collinear_data
from mvpa_study import read_table
from mvpa_study.analyses.pattern import PATTERN, Covariate, PatternSettings
from mvpa_study.tables.groups import Group

SHAPES = [(836, 55), (8360, 55), (8360, 550), (200, 20_000), (100_000, 250)]


def time_shape(n_rows: int, n_columns: int, path: Path) -> None:
    X, y = collinear_data(n_rows, n_columns)
    frame = pd.DataFrame(X).add_prefix("x")
    names, random = list(frame), np.random.default_rng(0)
    others = {"y": y, "age": random.normal(size=n_rows), "sex": random.choice(["F", "M"], n_rows)}
    frame.join(pd.DataFrame(others)).round(4).to_csv(path, index=False)
    ours, bare = side_by_side([partial(read_table, path), partial(pd.read_csv, path)], repeats=3)
    settings = PatternSettings(
        outcome="y",
        predictors=[Group(name="Predictors", columns=names[n_columns // 10 :])],
        covariates=[
            *(Covariate(name=name, columns=[name]) for name in ("age", "sex")),
            Covariate(name="Mediators", columns=names[: n_columns // 10], entry="target"),
        ],
    )
    analysis = seconds(partial(PATTERN.run, read_table(path), settings))
    print_row(f"{n_rows:,} × {n_columns:,}", f"{ours:.2f}", f"{bare:.2f}", f"{analysis:.1f}")


if __name__ == "__main__":
    print(machine())
    print_header("Rows × columns", "read_table (s)", "pandas.read_csv (s)", "Analysis (s)")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for shape in SHAPES:
            time_shape(*shape, Path(folder, "table.csv"))
