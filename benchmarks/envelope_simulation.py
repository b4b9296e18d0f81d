"""Estimation error and interval coverage of the envelope methods, on simulated studies.

python -m benchmarks.envelope_simulation [error] [small] [coverage]
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.envelope_designs import PAPER_SIZE, Study, simulate
from benchmarks.timing import print_header, print_row
from mvpa_core.envelope import CoefficientLimits, envelope_intervals, fit_envelope

# The rule for widening intervals was chosen on studies with lower seeds.
FIRST_SEED = 1000


def error(estimate: np.ndarray, study: Study) -> float:
    return float(np.linalg.norm(estimate - study.beta1))


def covered(limits: CoefficientLimits, study: Study) -> np.ndarray:
    return (limits.low <= study.beta1) & (study.beta1 <= limits.high)


def estimation_error(n_studies: int = 200) -> None:
    """The mean Frobenius error of beta1, with nothing standardized."""
    methods = ("eppls", "ppls", "epls", "ols")
    print_header("Design", "n", "BIC picks 2", *map(str.upper, methods), "EPPLS / OLS")
    for design, n in [("A", 50), ("A", 200), ("A", 1000), ("B", 200), ("C", 200)]:
        errors, dimensions = [], []
        for seed in range(n_studies):
            study = simulate(design, seed, n=n)
            fits = [
                fit_envelope(*study.tables, method=m, standardize=False, n_repeats=2, rng=seed)
                for m in methods
            ]
            errors.append([error(fit.beta1, study) for fit in fits])
            dimensions.append(fits[0].dimension)
        mean = np.mean(errors, axis=0)
        figures = (f"{value:.2f}" for value in [*mean, mean[0] / mean[-1]])
        print_row(design, n, f"{np.mean(np.equal(dimensions, 2)):.0%}", *figures)


def small_studies(n_studies: int = 30) -> None:
    """The default beside its alternatives, with 64 rows and 49 variables.

    A fit of dimension 0 has no intervals, and is scored by those of least squares beside it.
    """
    recipes = {
        "Default": ({}, {}),
        "Not widened": ({}, {"widen": False}),
        "Plain BIC, asymptotic": ({"criterion": "bic"}, {"kind": "asymptotic"}),
        "PPLS": ({"method": "ppls"}, {}),
        "Least squares": ({"method": "ols"}, {}),
    }
    print_header(
        "Design", "Fit and intervals", "Dimension 0", "Error", "Coverage", "Of non-zeros",
        "Width", "Non-zeros found",
    )  # fmt: skip
    for design in "ABC":
        for name, (options, interval) in recipes.items():
            scores = []
            for seed in range(FIRST_SEED, FIRST_SEED + n_studies):
                study = simulate(design, seed, **PAPER_SIZE)
                model = fit_envelope(*study.tables, rng=seed, **options)
                result = envelope_intervals(model, n_resamples=100, rng=seed, **interval)
                limits, real = (
                    result.beta1 if model.dimension else result.ols_beta1,
                    study.beta1 != 0,
                )
                hits = covered(limits, study)
                scores.append([
                    model.dimension == 0, error(model.beta1, study), hits.mean(), hits[real].mean(),
                    np.mean(limits.high - limits.low), limits.significant[real].mean(),
                ])  # fmt: skip
            formats = [".0%", ".2f", ".0%", ".0%", ".2f", ".0%"]
            print_row(design, name, *map(format, np.mean(scores, axis=0), formats))


def coverage(n_studies: int = 40, n_resamples: int = 100) -> None:
    """The share of beta1's 95% intervals that hold the truth, and their width."""
    recipes = {
        "Default": {},
        "Not widened": {"widen": False},
        "Reselected": {"reselect": True},
        "Asymptotic": {"kind": "asymptotic"},
        "Least squares": {"kind": "least_squares"},
    }
    print_header("Design", "n", *recipes)
    cases = [("A", 200), ("A", 1000), ("A", 2500), ("A, raw units", 200), ("B", 200), ("C", 200)]
    for label, n in cases:
        scores = []
        for seed in range(FIRST_SEED, FIRST_SEED + n_studies):
            study = simulate(label[0], seed, n=n)
            model = fit_envelope(*study.tables, standardize="raw" not in label)
            limits = (
                envelope_intervals(model, n_resamples=n_resamples, rng=seed, **options).beta1
                for options in recipes.values()
            )
            scores.append([(covered(each, study), each.high - each.low) for each in limits])
        cells = np.mean(scores, axis=0)
        for name, which in {"": study.beta1 < np.inf, ", non-zeros": study.beta1 != 0}.items():
            if not (name and which.all()):
                means = cells[..., which].mean(axis=2)
                print_row(label + name, n, *(f"{hit:.0%} ({width:.2f})" for hit, width in means))


if __name__ == "__main__":
    parts = {"error": estimation_error, "small": small_studies, "coverage": coverage}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
            print()
