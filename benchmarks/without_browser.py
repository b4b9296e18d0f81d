"""Time each analysis from Python, and the commands from a shell, with default settings.

python -m benchmarks.without_browser [ROWSxCOLUMNS ...]

Each is timed once. Python runs on one core. Multiblock and Envelope have four outcomes.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w
from threadpoolctl import threadpool_limits

from benchmarks.reading_speed import cohort_like
from benchmarks.timing import machine, print_header, print_row, seconds
from mvpa_core import DataError
from mvpa_study import read_table
from mvpa_study.analyses import METHODS

COMMAND = Path(sys.executable).with_name("mvpa")


def timed(call: Callable[[], Any]) -> str:
    try:
        return f"{seconds(call):.3f}"
    except DataError:
        return "refused"


def time_shape(shape: str, folder: Path) -> dict[str, str]:
    frame = cohort_like(*map(int, shape.split("x")))
    frame = frame.fillna(frame.median(numeric_only=True))
    frame.to_csv(path := folder / "table.csv", index=False)
    names = [name for name in frame if name.startswith("x")]
    blocks = [{"name": f"Block {n}", "columns": names[4 + n :: 2]} for n in range(2)]
    one = {"outcome": names[0], "predictors": blocks}
    several = {"outcomes": names[:4], "predictors": blocks}
    adjusted = {"covariates": [{"name": "sex", "columns": ["sex"], "entry": "categories"}]}
    roles = {
        "inspect": {}, "pca": {}, "projection": adjusted, "pls": one,
        "multiblock": several, "envelope": several | adjusted,
    }  # fmt: skip
    cells, table = {}, read_table(path)
    with threadpool_limits(1):
        for kind, given in roles.items():
            method = METHODS[kind]
            settings = method.settings_type().changed(**given)
            cells[method.title] = timed(partial(method.run, table, settings))
            print(shape, method.title, cells[method.title], file=sys.stderr)
    study = {"file": path.name, "analysis": [{"kind": "pca"}]}
    (folder / "study.toml").write_text(tomli_w.dumps(study))
    for title, arguments in [
        ("`mvpa check`", ["check", path]),
        ("`mvpa run`, a PCA and its report", ["run", "study.toml", "--out", "results"]),
    ]:
        command = [COMMAND, *arguments]
        cells[title] = timed(
            partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
        )
    return cells


if __name__ == "__main__":
    print(machine())
    shapes, rows = sys.argv[1:] or ["836x55"], defaultdict(list)
    for each in shapes:
        with tempfile.TemporaryDirectory() as scratch:
            for action, cell in time_shape(each, Path(scratch)).items():
                rows[action].append(cell)
    print_header("Seconds", *(" × ".join(f"{int(n):,}" for n in s.split("x")) for s in shapes))
    for action, cells in rows.items():
        print_row(action, *cells)
