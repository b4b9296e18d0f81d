"""Time the envelope methods on one core.

    python -m benchmarks.envelope_speed

A fit searches every dimension from every start, and then chooses one.
"""

from collections.abc import Callable
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.envelope_designs import PAPER_SIZE, Study, simulate
from benchmarks.timing import machine, print_header, print_row, side_by_side
from mvpa_core.envelope import compare_methods, envelope_intervals, fit_envelope


def fit(study: Study) -> object:
    return fit_envelope(*study.tables)


def default_run(study: Study) -> object:
    return envelope_intervals(fit_envelope(*study.tables, rng=1), rng=1)


def comparison(study: Study) -> object:
    return compare_methods(*study.tables, rng=1)


# The task, the size of the study, the designs, and the goal in seconds.
CASES: list[tuple[Callable[[Study], object], dict[str, int], str, float | None]] = [
    (fit, {"n": 200, "p1": 20}, "ABC", 0.3),
    (fit, {"n": 200, "p1": 40}, "ABC", 2.5),
    (default_run, PAPER_SIZE, "ABC", 10),
    (default_run, {"n": 200, "p1": 8}, "A", None),
    (default_run, {"n": 100, "p1": 2000}, "A", None),
    (comparison, {"n": 200, "p1": 8}, "A", None),
    (comparison, PAPER_SIZE, "A", None),
]

if __name__ == "__main__":
    print(machine())
    print_header("Task", "Size", "Design", "Seconds", "Goal")
    with threadpool_limits(1):
        for task, size, designs, goal in CASES:
            calls = [partial(task, simulate(design, 1, **size)) for design in designs]
            label = ", ".join(f"{name} = {value}" for name, value in size.items())
            for design, time in zip(designs, side_by_side(calls, 3 if goal else 1), strict=True):
                print_row(task.__name__.replace("_", " "), label, design, f"{time:.2f}", goal or "")
