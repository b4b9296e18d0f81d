"""Fitting many splits: the prediction errors of every count, and the importance at one count."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mvpa_core.checks import Floats
from mvpa_core.pls.batches import Batch, RowBatch, cheaper_route
from mvpa_core.pls.data import RegressionData
from mvpa_core.pls.importance import Importance
from mvpa_core.pls.kernel import components
from mvpa_core.pls.prediction import error_sums, is_wide
from mvpa_core.resampling import Progress, Splits, chunks

Cost: TypeAlias = Literal["rmsep", "mae"]


@dataclass(frozen=True)
class SplitErrors:
    cost: Floats  # (n_splits, counts from 0)
    mean_squares: Floats  # the same shape, whatever the cost
    most_components: int  # the most that any split could fit
    constant_splits: NDArray[np.intp]  # per predictor, the splits in which it does not vary

    def up_to(self, count: int) -> Self:
        keep = slice(count + 1)
        return replace(self, cost=self.cost[:, keep], mean_squares=self.mean_squares[:, keep])


@dataclass(frozen=True)
class MonteCarlo:
    """A regression problem with its series of splits."""

    data: RegressionData
    splits: Splits
    cost: Cost
    batch_size: int | None = None

    def work(self, n_components: int) -> float:
        """Estimate the floating-point operations that one split costs."""
        data = self.data
        if is_wide(data) and data.scaling != "calibration":  # XX' serves every split
            return RowBatch.work(data, 0) + 2 * n_components * data.n_rows**2
        return cheaper_route(data, n_components).work(data, n_components)

    def errors(self, numbers: range, max_components: int, progress: Progress | None) -> SplitErrors:
        # The recursion in row space keeps nothing per variable and component.
        sized_for = 0 if is_wide(self.data) else max_components
        parts = [
            self._batch_errors(batch, max_components)
            for batch in self._batches(numbers, sized_for, progress)
        ]
        return SplitErrors(
            np.vstack([part.cost for part in parts]),
            np.vstack([part.mean_squares for part in parts]),
            max(part.most_components for part in parts),
            np.sum([part.constant_splits for part in parts], axis=0),
        )

    def importance(
        self, numbers: range, n_components: int, progress: Progress | None
    ) -> Importance:
        batches = self._batches(numbers, n_components, progress)
        parts = (Importance.accumulate(batch, components(batch, n_components)) for batch in batches)
        return Importance.stack(parts, len(numbers))

    def _batches(
        self, numbers: range, n_components: int, progress: Progress | None
    ) -> Iterator[Batch]:
        route = cheaper_route(self.data, n_components)
        size = self.batch_size or route.best_size(self.data, n_components)
        for chunk in chunks(numbers, size, progress):
            yield route(self.data, self.splits.masks(chunk))

    def _batch_errors(self, batch: Batch, max_components: int) -> SplitErrors:
        found = list(error_sums(batch, max_components, absolute=self.cost == "mae"))
        # Counts past the last component repeat its error.
        padded = found + found[-1:] * (max_components + 1 - len(found))
        n_validation = batch.data.n_rows - batch.size
        mean_squares = (np.array([sums.squared for sums in padded]) / n_validation).T
        cost = np.sqrt(mean_squares)
        if self.cost == "mae":
            cost = (np.array([sums.absolute for sums in padded]) / n_validation).T
        constant = np.count_nonzero(batch.squares[:, :-2] == 0, axis=0)
        return SplitErrors(cost, mean_squares, len(found) - 1, constant)
