"""Time read_table beside a bare pandas read.

python -m benchmarks.reading_speed
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import machine, print_header, print_row, side_by_side
from mvpa_study import read_table

CASES = [
    ("csv", 836, 55),
    ("csv", 8360, 55),
    ("csv", 8360, 550),
    ("csv", 100_000, 250),
    ("csv", 200, 20_000),
    ("xlsx", 836, 55),
    ("xlsx", 2000, 250),
]


def cohort_like(n_rows: int, n_columns: int) -> pd.DataFrame:
    """An id, a category, and positive measurements of which some columns have gaps."""
    random = np.random.default_rng(n_rows)
    shared = random.normal(size=(n_rows, 3)) @ random.normal(scale=0.2, size=(3, n_columns - 2))
    shared[:, 0] = shared[:, 1:3].sum(axis=1) / shared[:, 1:3].sum(axis=1).std() / 2  # an outcome
    values = np.exp(shared + random.normal(scale=0.4, size=shared.shape)).round(4)
    values[random.random(n_rows) < 0.02, 3:8] = np.nan
    labels = {"id": [f"P{row:06}" for row in range(n_rows)], "sex": random.choice([*"FM"], n_rows)}
    return pd.DataFrame(labels).join(pd.DataFrame(values).add_prefix("x"))


if __name__ == "__main__":
    print(machine())
    print_header("File", "Rows × columns", "read_table (s)", "Bare pandas (s)", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, n_rows, n_columns in CASES:
            path, frame = Path(folder, f"table.{suffix}"), cohort_like(n_rows, n_columns)
            (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
            bare = pd.read_csv if suffix == "csv" else partial(pd.read_excel, engine="calamine")
            calls = [partial(read_table, path), partial(bare, path)]
            ours, theirs = side_by_side(calls, repeats=5 if frame.size > 1e5 else 25)
            size = f"{n_rows:,} × {n_columns:,}"
            print_row(suffix.upper(), size, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.1f}")
