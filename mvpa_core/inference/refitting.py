"""Redoing a chain on many subsets of its rows at once.

The predictors and every covariate's columns stand in one table Z. A score, an adjusted variable and
a prediction are then all weights on Z, with one row of weights per subset.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from mvpa_core.checks import MIN_ROWS, Floats, Mask
from mvpa_core.inference.chain import Chain, Columns, PrincipalScores, TargetScore
from mvpa_core.pls.batches import Batch, cheaper_route
from mvpa_core.pls.data import RegressionData, Scaling
from mvpa_core.pls.importance import PER_VARIABLE, Importance
from mvpa_core.pls.kernel import components
from mvpa_core.pls.prediction import (
    ErrorSums,
    batch_error_sums,
    held_out_sums,
    residuals_in_row_space,
)
from mvpa_core.principal_components import pca


class Refitter:
    """n_components is how many the step models will fit in all. It only guides the route taken."""

    def __init__(self, chain: Chain, n_components: int) -> None:
        self.chain = chain
        blocks = [chain.X, *(entry.columns for entry in chain.covariates)]
        edges = accumulate((block.shape[1] for block in blocks), initial=0)
        self.predictors, *self.places = [slice(*ends) for ends in pairwise(edges)]
        scaling: Scaling = "calibration" if chain.standardize else "none"
        self.data = RegressionData(np.hstack(blocks), chain.y, scaling)
        self._n_products = sum(
            entry.columns.shape[1] if isinstance(entry, Columns) else entry.n_components + 1
            for entry in chain.covariates
        )
        self._route = cheaper_route(self.data, self._n_products + n_components)

    def batch_size(self, n_components: int) -> int:
        return self._route.best_size(self.data, 2 * self._n_products + n_components)

    def work(self, n_components: int) -> float:
        """Estimate the floating-point operations that one subset costs."""
        shapes = [e.columns.shape for e in self.chain.covariates if isinstance(e, PrincipalScores)]
        # Principal components are found one subset at a time, at a fixed cost for each call.
        principal = sum(1e7 + 4 * max(shape) * min(shape) ** 2 for shape in shapes)
        orthogonalizing = 4 * self._n_products**2 * (self.data.width + 10 * self._n_products)
        products = self._route.work(self.data, self._n_products + n_components)
        return products + orthogonalizing + principal

    def error_sums(self, mask: Mask, n_components: int, *, absolute: bool) -> Iterator[ErrorSums]:
        """Yield the last step's errors on the other rows, for each count from 0."""
        net = self.last_step(mask)
        if not self.data.is_wide:
            yield from batch_error_sums(net, self._judged, n_components, absolute=absolute)
            return
        for residuals in residuals_in_row_space(self.data, mask, n_components, net):
            yield held_out_sums(self.chain.comparable(residuals.T).T, mask, absolute=absolute)

    @cached_property
    def _judged(self) -> RegressionData:
        """The table with which any combination of columns gives comparable residuals."""
        if not self.chain.adjusts_for_clusters:
            return self.data
        within = RegressionData(self.data.X, self.data.y, self.data.scaling)
        within.columns[:] = self.chain.comparable(self.data.columns)
        return within

    def scaled(self, mask: Mask) -> Batch:
        """Centre and scale the subsets that mask (n_subsets, n_samples) marks."""
        return self._route(self.data, mask)

    def covariates(self, scaled: Batch) -> list[Floats]:
        """Fit each covariate's scores, and return their weights as (k, n_subsets, width)."""
        return [self.covariate(scaled, index) for index in range(len(self.places))]

    def covariate(self, scaled: Batch, index: int) -> Floats:
        entry, place = self.chain.covariates[index], self.places[index]
        if isinstance(entry, TargetScore):
            weights = prediction_weights(scaled.using(place), entry.n_components)[None]
        elif isinstance(entry, PrincipalScores):
            weights = self._principal_weights(scaled, place, entry.n_components)
        else:
            size = entry.columns.shape[1]
            weights = np.zeros((size, *scaled.factor.shape))
            weights[..., place] = np.eye(size)[:, None]
        weights[..., -2] = 0.0  # whichever rows they are applied to will centre them
        return weights

    def steps(self, scaled: Batch, covariates: Sequence[Floats]) -> Iterator[Batch]:
        """Yield the net predictors and outcome with no covariate, and then after each."""
        for net in accumulate(covariates, Batch.without, initial=scaled):
            yield net.using(self.predictors)

    def last_step(self, mask: Mask) -> Batch:
        scaled = self.scaled(mask)
        *_, net = self.steps(scaled, self.covariates(scaled))
        return net

    def importance(self, net: Batch, n_components: int) -> Importance:
        """Fit a step's model, and return its measures for the predictors."""
        return next(self.importances(net, [n_components]))

    def importances(self, net: Batch, counts: Sequence[int]) -> Iterator[Importance]:
        for whole in Importance.at_counts(net, components(net, counts[-1]), counts):
            own = {name: getattr(whole, name)[:, self.predictors] for name in PER_VARIABLE}
            # VIP is relative to the average variable, and the covariates' columns must not count.
            own["vip"] = own["vip"] * np.sqrt(self.chain.n_features / self.data.n_features)
            yield replace(whole, **own)

    def _principal_weights(self, scaled: Batch, place: slice, n_components: int) -> Floats:
        weights = np.zeros((n_components, *scaled.factor.shape))
        for subset, rows in enumerate(scaled.mask):
            factor = scaled.factor[subset, place]
            if factor.any() and scaled.size[subset] >= MIN_ROWS:
                group = self.data.columns[rows, place] * factor
                axes = pca(group, standardize=False, n_components=n_components).loadings.T
                weights[: len(axes), subset, place] = axes * factor
        return weights


def prediction_weights(batch: Batch, n_components: int) -> Floats:
    """Fit a PLS model, and return the weights (n_subsets, width) of its centred prediction."""
    weights = np.zeros_like(batch.factor)
    for component in components(batch, n_components):
        weights += component.q[:, None] * component.u
    return weights


def all_rows(chain: Chain) -> Mask:
    return np.ones((1, chain.n_rows), dtype=bool)
