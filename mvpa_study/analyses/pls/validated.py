"""Validating and fitting one model, and keeping only what is reported of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np

from mvpa_core import Interval, Measure, PLSModel, fit_pls, validate_pls
from mvpa_core.checks import Floats
from mvpa_study.analyses.pls.settings import ValidationSettings
from mvpa_study.phrases import counted, listed, percent

ERROR_PERCENTILES = [2.5, 25, 50, 75, 97.5]


@dataclass(frozen=True)
class ValidatedModel:
    """Arrays over counts run from 0 components to the most that were tried."""

    name: str
    predictors: list[str]
    fit: PLSModel
    limits: dict[Measure, Interval]
    validated_r_squared: float
    n_splits: int
    best_count: int  # what validation chose, which the user may have overridden
    overridden: bool
    tied: tuple[int, ...]
    shares: Floats
    fractions: Floats  # NaN at 0
    error_percentiles: Floats  # (len(ERROR_PERCENTILES), counts)
    splits_per_count: list[int]
    notes: list[str]

    @property
    def verdict(self) -> str:
        """How the number of components was arrived at, in a few words."""
        if self.overridden:
            return f"Set by you; validation chose {self.best_count}"
        return f"Tie between {listed(self.tied)}" if self.tied else "Settled"

    @property
    def choice_in_words(self) -> str:
        chosen, splits = counted(self.best_count, "component"), f"{self.n_splits:,} random splits"
        if self.tied:
            wins = listed(percent(self.shares[count], 0) for count in self.tied)
            found = (
                f"Validation on {splits} chose {chosen}, but it is a tie between "
                f"{listed(self.tied)}, which win {wins} of the time when the splits are resampled."
            )
        else:
            found = (
                f"Validation on {splits} chose {chosen}. The choice is settled: it wins "
                f"{percent(self.shares[self.best_count], 0)} of the time when the splits are "
                "resampled."
            )
        return (
            f"You set {counted(self.fit.n_components, 'component')}. {found}"
            if self.overridden
            else found
        )


def validated_model(
    name: str,
    predictors: list[str],
    X: Floats,
    y: Floats,
    settings: ValidationSettings,
    *,
    standardize: bool,
    override: int | None,
    report: Callable[[float, str], None],
) -> ValidatedModel:
    """Validate, then fit all rows with the chosen count, or with override if there is one."""

    def follow(start: float, span: float, task: str) -> Callable[[int, int], None]:
        return lambda done, planned: report(
            start + span * done / planned, f"{name}: {task}, {done:,} splits"
        )

    validate = partial(
        validate_pls,
        X,
        y,
        n_repetitions=settings.n_repetitions,
        calibration_fraction=settings.calibration_fraction,
        standardize=standardize,
        cost=settings.cost,
        threshold=settings.threshold,
        rng=settings.seed,
        progress=follow(0.0, 0.7, "validating"),
    )
    validation = validate(
        max_components=settings.max_components and max(settings.max_components, override or 0)
    )
    if override and override > validation.max_components:
        validation = validate(max_components=override)
    fit = fit_pls(
        X, y, validation.n_components if override is None else override, standardize=standardize
    )
    count, counts = (
        min(fit.n_components, validation.max_components),
        range(validation.max_components + 1),
    )

    interval = partial(
        validation.interval,
        n_components=count,
        level=settings.confidence / 100,
        progress=follow(0.7, 0.3, "finding limits"),
    )
    shares = np.zeros(len(counts))
    shares[: len(validation.shares)] = validation.shares
    errors = [validation.errors_at(count) for count in counts]
    notes = [*fit.notes, *(validation.notes if override is None else ())]
    flat = [
        f"{predictor} ({n_flat:,})"
        for predictor, n_flat, varies in zip(
            predictors, validation.constant_splits, np.count_nonzero(X, axis=0), strict=True
        )
        if n_flat and varies
    ]
    if flat:
        notes.append(
            f"In some of {validation.n_interval_splits:,} splits a predictor did not vary, and had "
            f"no weight there: {listed(flat)}."
        )
    return ValidatedModel(
        name=name,
        predictors=predictors,
        fit=fit,
        limits={measure: interval(measure) for measure in get_args(Measure)},
        validated_r_squared=float(validation.validated_r_squared[count]),
        n_splits=validation.n_repetitions,
        best_count=validation.n_components,
        overridden=override is not None,
        tied=validation.tied,
        shares=shares,
        fractions=np.concatenate([[np.nan], validation.fractions_of_all_counts]),
        error_percentiles=np.array([np.percentile(of, ERROR_PERCENTILES) for of in errors]).T,
        splits_per_count=[len(of) for of in errors],
        notes=notes,
    )
