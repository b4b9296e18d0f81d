"""Time 500 cross-validations and 500 bootstraps of a multiblock model, on one core.

    python -m benchmarks.multiblock_speed [chickenk.csv]

Given the chickenk data of the R package ade4 (an id, 4 outcomes, then 20 variables), it times
those. Without them, a simulated table of the same shape stands in.
"""

import sys
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import machine, peak_megabytes, print_header, print_row, side_by_side
from mvpa_core.multiblock import bootstrap_multiblock, validate_multiblock

FLOCK_BLOCKS = (5, 4, 6, 5)


def split(X: np.ndarray, sizes: tuple[int, ...]) -> list[np.ndarray]:
    return np.hsplit(X, np.cumsum(sizes)[:-1])


def simulated(n_rows: int, sizes: tuple[int, ...]) -> tuple[list[np.ndarray], np.ndarray]:
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(n_rows, 6))
    X = factors @ rng.normal(size=(6, sum(sizes))) + rng.normal(size=(n_rows, sum(sizes)))
    return split(X, sizes), factors @ rng.normal(size=(6, 4)) + 3 * rng.normal(size=(n_rows, 4))


def measure(name: str, blocks: list[np.ndarray], Y: np.ndarray, repeats: int) -> None:
    for method in ("redundancy", "pls"):
        validate = partial(validate_multiblock, blocks, Y, method=method, rng=1)
        bootstrap = partial(bootstrap_multiblock, blocks, Y, 4, method=method, rng=1)
        times = side_by_side([validate, bootstrap], repeats)
        figures = (f"{value:.2f}" for value in [*times, sum(times)])
        print_row(name, method, *figures, f"{peak_megabytes(validate):.0f}")


if __name__ == "__main__":
    print(machine())
    print_header("Data", "Method", "Validation (s)", "Bootstrap (s)", "Together (s)", "Peak MB")
    with threadpool_limits(1):
        if sys.argv[1:]:
            flocks = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
            measure("chickenk, 351 × 20", split(flocks[:, 5:], FLOCK_BLOCKS), flocks[:, 1:5], 5)
        else:
            measure("Simulated, 351 × 20", *simulated(351, FLOCK_BLOCKS), 5)
        measure("Simulated, 20,000 × 200", *simulated(20_000, (50,) * 4), 1)
