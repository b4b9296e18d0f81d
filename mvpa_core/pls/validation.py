"""Repeated Monte Carlo validation of a PLS model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mvpa_core.checks import DataError, Floats, as_count, as_regression
from mvpa_core.pls.data import RegressionData, Scaling
from mvpa_core.pls.importance import MEASURE_RANGES, Importance, Measure
from mvpa_core.pls.limits import Interval, WidenedSplits, subsample_interval
from mvpa_core.pls.monte_carlo import Cost, MonteCarlo, SplitErrors
from mvpa_core.pls.prediction import error_work
from mvpa_core.pls.selection import (
    SETTLED_SHARE,
    choose_count,
    exceedance_fractions,
    measure_stability,
)
from mvpa_core.resampling import Progress, Seed, Splits, draw_splits, given_splits
from mvpa_core.scaling import ratio

FIRST_SPLITS = 1_000
MOST_SPLITS = 20_000
# Floating-point operations after which a model stops adding splits. Never the clock, so that the
# same data and seed give the same answer on any machine.
WORK_CAP = 1e11
FIRST_MAXIMUM = 20
# The lowest error must be followed by this many counts before it is trusted to be the lowest.
LOOK_AHEAD = 3
TIE_SHARE = 0.05


@dataclass(frozen=True)
class PLSValidation:
    """The errors of every split, and the number of components that they support.

    errors is (n_splits, counts from 0). When splits are added until the choice settles, counts far
    past the contenders are dropped from it; errors_at still has their first splits.
    """

    errors: Floats
    n_components: int
    threshold: float
    max_components: int
    notes: tuple[str, ...]
    _first: SplitErrors = field(repr=False)
    _monte_carlo: MonteCarlo = field(repr=False)
    _refits: dict[int, Importance] = field(default_factory=dict, repr=False)

    @property
    def n_repetitions(self) -> int:
        return len(self.errors)

    @property
    def n_interval_splits(self) -> int:
        """Intervals use the splits asked for, or the first 1,000 when the number is automatic."""
        return len(self._first.cost)

    @property
    def fractions(self) -> Floats:
        """For counts from 1, the share of splits with an error of at least the previous median."""
        return exceedance_fractions(self.errors)

    @property
    def fractions_of_all_counts(self) -> Floats:
        """fractions, continued over the dropped counts from their first splits."""
        kept = self.fractions
        return np.concatenate([kept, exceedance_fractions(self._first.cost)[len(kept) :]])

    @cached_property
    def shares(self) -> Floats:
        """For counts from 0, how often each is chosen when the splits are resampled."""
        return measure_stability(self.errors, self.threshold).shares

    @property
    def settled(self) -> bool:
        return bool(self.shares[self.n_components] >= SETTLED_SHARE)

    @property
    def tied(self) -> tuple[int, ...]:
        """The counts that these splits cannot tell apart, ascending. Empty when settled."""
        if self.settled:
            return ()
        rivals = np.where(np.arange(len(self.shares)) == self.n_components, 0.0, self.shares)
        close = np.flatnonzero(rivals >= min(TIE_SHARE, rivals.max()))
        return tuple(sorted([self.n_components, *close.tolist()]))

    @property
    def validated_r_squared(self) -> Floats:
        """For counts from 0, 1 - squared prediction error / that of the calibration mean."""
        pooled = self._first.mean_squares.mean(axis=0)
        return ratio(pooled[0] - pooled, pooled[:1])

    @property
    def constant_splits(self) -> NDArray[np.intp]:
        """For each predictor, in how many of n_interval_splits it was constant and had weight 0."""
        refit = next(iter(self._refits.values()), None) or self._refit([], 0)  # any count will do
        return np.count_nonzero(refit.x_squares == 0, axis=0)

    def errors_at(self, n_components: int) -> Floats:
        """Return every error that was computed for a count up to max_components."""
        source = self.errors if n_components < self.errors.shape[1] else self._first.cost
        return source[:, n_components]

    def importance(self, measure: Measure, n_components: int | None = None) -> Floats:
        """Return a measure in each calibration set, as (n_interval_splits, n_features)."""
        return getattr(self._refit([measure], n_components), measure)

    def interval(
        self, measure: Measure, n_components: int | None = None, *, level: float = 0.95
    ) -> Interval:
        """Return the low limit, median and high limit of a measure, each (n_features,)."""
        return self.intervals([measure], n_components, level=level)[measure]

    def intervals(
        self,
        measures: Sequence[Measure],
        n_components: int | None = None,
        *,
        level: float = 0.95,
        progress: Progress | None = None,
    ) -> dict[Measure, Interval]:
        """Return the intervals of several measures in one pass."""
        return self._limits(
            self._refit(measures, n_components, progress), measures, level, progress
        )

    def interval_grid(
        self,
        counts: Sequence[int],
        levels: ArrayLike,
        *,
        measures: Sequence[Measure] = get_args(Measure),
        progress: Progress | None = None,
    ) -> dict[int, dict[Measure, Interval]]:
        """Return the limits to report at each count, with a row of them for each level.

        They span the intervals of that count and the next. Validation drops a real component that
        is too weak to predict with, and no resampling at the chosen count can show that bias. The
        splits are fitted once, and held at all these counts together.
        """
        _check_measures(measures)
        wanted = sorted({as_count(count, "A count", minimum=0) for count in counts})
        ordered = sorted({*wanted, *(count + 1 for count in wanted)})
        capped = [min(count, _ceiling(self._monte_carlo)) for count in ordered]
        refits = self._monte_carlo.importance(range(self.n_interval_splits), capped, progress)
        self._refits.clear()
        self._refits[ordered[-1]] = refits[-1]
        own = {
            count: self._limits(refit, measures, np.asarray(levels, float), progress)
            for count, refit in zip(ordered, refits, strict=True)
        }
        return {
            count: {name: of.spanning(own[count + 1][name]) for name, of in own[count].items()}
            for count in wanted
        }

    def _limits(
        self,
        refit: Importance,
        measures: Sequence[Measure],
        level: float | Floats,
        progress: Progress | None,
    ) -> dict[Measure, Interval]:
        limits = partial(subsample_interval, odds=self._monte_carlo.splits.odds, level=level)
        parts: dict[Measure, list[Interval]] = {measure: [] for measure in measures}
        for block in refit.blocks():
            for measure, found in parts.items():
                bounds = MEASURE_RANGES.get(measure, (-np.inf, np.inf))
                found.append(limits(getattr(block, measure), bounds=bounds))
            if progress:
                progress(self.n_interval_splits, self.n_interval_splits)
        return {
            measure: Interval(*map(np.hstack, zip(*found, strict=True)))
            for measure, found in parts.items()
        }

    def _refit(
        self,
        measures: Sequence[Measure],
        n_components: int | None,
        progress: Progress | None = None,
    ) -> Importance:
        """Fit the splits again at one count, and remember it until another is asked for.

        Keeping every count's patterns would take splits x counts x features of memory.
        """
        _check_measures(measures)
        count = self.n_components if n_components is None else n_components
        count = as_count(count, "The number of components", minimum=0)
        if count not in self._refits:
            monte_carlo, splits = self._monte_carlo, range(self.n_interval_splits)
            self._refits.clear()
            (self._refits[count],) = monte_carlo.importance(
                splits, [min(count, _ceiling(monte_carlo))], progress
            )
        return self._refits[count]


def validate_pls(
    X: ArrayLike,
    y: ArrayLike,
    *,
    max_components: int | None = None,
    n_repetitions: int | None = None,
    calibration_fraction: float = 0.5,
    calibration_rows: Sequence[ArrayLike] | NDArray[np.intp] | None = None,
    standardize: bool = True,
    scale_from_full_data: bool = False,
    cost: Cost = "rmsep",
    threshold: float = 0.5,
    clusters: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    rng: Seed = None,
    batch: int | None = None,
    progress: Progress | None = None,
) -> PLSValidation:
    """Choose the number of PLS components for y (n_samples,) on X (n_samples, n_features).

    max_components=None tries 20, and more while the lowest error is among the last three.
    n_repetitions=None doubles the splits from 1,000 until one count wins 99% of resamples of them,
    up to 20,000 or a cap on work. calibration_rows (lists of 0-based rows) replaces the random
    splits. clusters (a label per row) keeps clusters whole, and strata (likewise) splits each
    stratum in proportion. batch is the number of splits fitted together; it changes memory use and
    never the answer.
    """
    check_rule(cost, threshold, max_components, n_repetitions, batch)
    scaling: Scaling = "full_data" if scale_from_full_data else "calibration"
    data = RegressionData(*as_regression(X, y), scaling if standardize else "none")
    splits: Splits
    if calibration_rows is None:
        splits = WidenedSplits(
            draw_splits(
                data.n_rows, calibration_fraction, clusters=clusters, strata=strata, rng=rng
            )
        )
    elif clusters is None and strata is None:
        splits, n_repetitions = given_splits(data.n_rows, calibration_rows), len(calibration_rows)
    else:
        design = "strata" if clusters is None else "clusters"
        raise DataError(f"Give either calibration rows or {design}, not both.")
    return run_validation(
        MonteCarlo(data, splits, cost, batch),
        work=partial(error_work, data),
        max_components=max_components,
        n_repetitions=n_repetitions,
        threshold=threshold,
        progress=progress,
    )


def check_rule(
    cost: Cost,
    threshold: float,
    max_components: int | None,
    n_repetitions: int | None,
    batch: int | None,
) -> None:
    """Refuse settings with which no number of components can be chosen."""
    if cost not in get_args(Cost):
        raise DataError(f"The cost must be 'rmsep' or 'mae', not {cost!r}.")
    if not 0 < threshold <= 1:
        raise DataError(f"The threshold must lie above 0 and at most at 1, not {threshold}.")
    for name, count in [
        ("The maximum number of components", max_components),
        ("The number of repetitions", n_repetitions),
        ("The batch size", batch),
    ]:
        if count is not None:
            as_count(count, name, minimum=1)


def run_validation(
    monte_carlo: MonteCarlo,
    *,
    work: Callable[[int], float],
    max_components: int | None,
    n_repetitions: int | None,
    threshold: float,
    progress: Progress | None,
) -> PLSValidation:
    """Fit the splits and choose. work gives the operations of one split, up to a given count."""
    first = _first_round(monte_carlo, n_repetitions or FIRST_SPLITS, max_components, progress)
    errors = first.cost if n_repetitions else _settle(monte_carlo, first, threshold, work, progress)
    tried = first.cost.shape[1] - 1
    return PLSValidation(
        errors=errors,
        n_components=choose_count(errors, threshold),
        threshold=threshold,
        max_components=tried,
        notes=_notes(monte_carlo, errors, tried, max_components),
        _first=first,
        _monte_carlo=monte_carlo,
    )


def _check_measures(measures: Sequence[Measure]) -> None:
    if unknown := set(measures) - set(get_args(Measure)):
        raise DataError(f"Unknown measure {unknown.pop()!r}. Use one of {get_args(Measure)}.")


def _ceiling(monte_carlo: MonteCarlo) -> int:
    return min(monte_carlo.data.n_features, monte_carlo.splits.calibration_size - 1)


def _first_round(
    monte_carlo: MonteCarlo, n_splits: int, maximum: int | None, progress: Progress | None
) -> SplitErrors:
    """Find the errors of every count worth trying."""
    ceiling = min(maximum or np.iinfo(int).max, _ceiling(monte_carlo))
    count = min(maximum or FIRST_MAXIMUM, ceiling)
    while True:
        found = monte_carlo.errors(range(n_splits), count, progress)
        if found.most_components < count:
            return found.up_to(monte_carlo.data.rank)
        if count == ceiling or np.argmin(np.median(found.cost, axis=0)) <= count - LOOK_AHEAD:
            return found
        count = min(count * 3 // 2, ceiling)


def _settle(
    monte_carlo: MonteCarlo,
    first: SplitErrors,
    threshold: float,
    work: Callable[[int], float],
    progress: Progress | None,
) -> Floats:
    """Double the splits until the choice no longer depends on which were drawn."""
    stability = measure_stability(first.cost, threshold)
    errors = first.cost
    count = min(stability.last_contender + LOOK_AHEAD, errors.shape[1] - 1)
    most = min(MOST_SPLITS, int(WORK_CAP / work(count)) // FIRST_SPLITS * FIRST_SPLITS)
    while len(errors) < most and stability.shares[choose_count(errors, threshold)] < SETTLED_SHARE:
        more = monte_carlo.errors(range(len(errors), min(2 * len(errors), most)), count, progress)
        errors = np.vstack([errors[:, : count + 1], more.cost])
        if len(errors) < most:
            stability = measure_stability(errors, threshold)
    return errors


def _notes(
    monte_carlo: MonteCarlo, errors: Floats, tried: int, maximum: int | None
) -> tuple[str, ...]:
    if maximum is not None and tried < maximum:
        data = monte_carlo.data
        reason = (
            f"calibration sets of {monte_carlo.splits.calibration_size} rows support no more"
            if tried < data.rank
            else f"the {data.n_features} predictors have rank {data.rank}"
        )
        return (f"{tried} components were tried instead of {maximum}, because {reason}.",)
    if np.argmin(np.median(errors, axis=0)) == maximum and tried < _ceiling(monte_carlo):
        return (f"The error is lowest at the maximum of {maximum} components. More may do better.",)
    return ()
