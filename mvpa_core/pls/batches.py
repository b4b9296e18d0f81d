"""Many calibration sets at once: their moments, and their products with Z'Z.

PLS touches the data only through that product. Two routes give it for a whole batch of splits.
Both treat centring and scaling as corrections, so X is never copied per split or deflated.
"""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np

from mvpa_core.checks import Floats, Mask
from mvpa_core.pls.data import ROUNDING, RegressionData
from mvpa_core.scaling import ratio

# A batch may take this much memory, and as much again as the data do.
BATCH_BYTES = 100e6
# Adjusting subtracts sums of squares. What is left below this share of them is rounding error.
ADJUSTED_AWAY = 1e-11


class Batch(ABC):
    """The calibration moments of several splits, with one row per split.

    Arrays over variables span all the columns Z = [X 1 y], which keeps them contiguous. The factor
    that scales the predictors is 0 for the last two.
    """

    largest_size = 256

    def __init__(
        self, data: RegressionData, mask: Mask, sums: Floats, squares: Floats, with_y: Floats
    ) -> None:
        self.data, self.mask = data, mask
        self.size = sums[:, -2].copy()
        self.means = sums / self.size[:, None]
        self.squares = squares - sums * self.means
        varies = self.squares > ROUNDING * squares
        self.squares *= varies
        # A column that is constant in a split gets the factor 0, and with it the weight 0.
        self.factor: Floats = varies.astype(float)
        if data.scaling == "calibration":
            self.factor = np.sqrt(ratio(self.size[:, None] - 1, self.squares))
        elif data.scaling == "full_data":
            self.factor[:, :-2] *= ratio(1.0, data.deviations)
        self.factor[:, -2:] = 0.0
        self.y_mean, self.y_squares = self.means[:, -1], self.squares[:, -1]
        self.with_y = (with_y - sums * self.y_mean[:, None]) * varies[:, -1:]
        self.unadjusted_squares = self.squares
        # Per covariate: the weights of its orthonormal scores t, and Z't. Both (splits, k, width).
        self._removed: tuple[tuple[Floats, Floats], ...] = ()

    def centred(self, weights: Floats) -> Floats:
        """Add to weights on the unscaled columns what centres and adjusts a score, in place."""
        weights[:, -2] = -np.vecdot(weights, self.means)
        for scores, loadings in self._removed:
            weights -= np.vecmat(np.matvec(loadings, weights), scores)
        return weights

    def net_outcome(self) -> Floats:
        """Return the weights of the centred and adjusted outcome."""
        weights = np.zeros_like(self.factor)
        weights[:, -1] = 1.0
        return self.centred(weights)

    def covariate_scores(self) -> list[Floats]:
        """Return each removed covariate's scores for all rows, as (n_splits, k, n_samples)."""
        return [weights @ self.data.columns.T for weights, _ in self._removed]

    def using(self, predictors: slice) -> Self:
        """Return the same splits, with only these columns as predictors."""
        narrowed = copy(self)
        narrowed.factor = np.zeros_like(self.factor)
        narrowed.factor[:, predictors] = self.factor[:, predictors]
        return narrowed

    def without(self, covariate: Floats) -> Self:
        """Return the same splits, with a covariate projected out on each one's calibration rows.

        covariate is (k, n_splits, width): k combinations of the columns of X. The net predictors
        keep the scaling that they had.
        """
        lengths = np.sqrt(np.vecdot(covariate**2, self.unadjusted_squares))
        weights = [self.centred(each) for each in ratio(covariate, lengths[..., None])]
        scores = np.stack(weights, axis=1)
        loadings = np.stack([self.multiply(each) for each in weights], axis=1)
        sizes, axes = np.linalg.eigh(scores @ loadings.mT)
        orthonormal = ratio(axes.mT, np.sqrt(sizes * (sizes > ADJUSTED_AWAY))[..., None])
        scores, loadings = orthonormal @ scores, orthonormal @ loadings

        net = copy(self)
        net._removed = (*self._removed, (scores, loadings))
        squares = self.squares - np.sum(loadings**2, axis=1)
        varies = squares > ADJUSTED_AWAY * self.unadjusted_squares
        net.squares, net.factor = squares * varies, self.factor * varies
        net.y_squares = net.squares[:, -1]
        net.with_y = (self.with_y - np.vecmat(loadings[..., -1], loadings)) * varies[:, -1:]
        return net

    @abstractmethod
    def multiply(self, combination: Floats) -> Floats:
        """Return Z'Z combination, over the calibration rows of each split."""

    @staticmethod
    @abstractmethod
    def work(data: RegressionData, n_components: int) -> float:
        """Estimate the floating-point operations that one split costs."""

    @staticmethod
    def floats_per_split(data: RegressionData, n_components: int) -> float:
        # Drawing a split takes 9 bytes a row.
        return 1.25 * data.n_rows + (2 * n_components + 20) * data.width

    @classmethod
    def best_size(cls, data: RegressionData, n_components: int) -> int:
        return cls.size_for(data, cls.floats_per_split(data, n_components))

    @classmethod
    def size_for(cls, data: RegressionData, floats_per_split: float) -> int:
        fitting = (BATCH_BYTES + data.columns.nbytes) / 8 / floats_per_split
        return int(np.clip(fitting, 1, cls.largest_size))


class RowBatch(Batch):
    """Multiplies by the masked rows: two matrix products per component. Suits any shape."""

    def __init__(self, data: RegressionData, mask: Mask) -> None:
        sums, squares, with_y = np.zeros((3, len(mask), data.width))
        for rows in data.blocks:
            calibrates, block = mask[:, rows].astype(float), data.columns[rows]
            sums += calibrates @ block
            squares += calibrates @ data.squares(rows)
            with_y += (calibrates * data.y[rows]) @ block
        super().__init__(data, mask, sums, squares, with_y)

    def multiply(self, combination: Floats) -> Floats:
        product = np.zeros_like(combination)
        for rows in self.data.blocks:
            block = self.data.columns[rows]
            scores = combination @ block.T
            scores *= self.mask[:, rows]
            product += scores @ block
        return product

    @staticmethod
    def work(data: RegressionData, n_components: int) -> float:
        per_component = data.n_rows * (4 * data.width + 40) + data.width * (300 + 20 * n_components)
        return (n_components + 1.5) * per_component


class CrossProductBatch(Batch):
    """Forms each split's Z'Z once, so components cost nothing per row. Suits few variables."""

    largest_size = 112  # keeps the batch's matrices in the processor's cache

    def __init__(self, data: RegressionData, mask: Mask) -> None:
        parts = (mask[:, rows].astype(float) @ pairs for rows, pairs in data.pair_products())
        packed = next(parts)
        for part in parts:
            packed += part
        self._products = np.take(packed, data.pair_positions, axis=1)
        squares = np.diagonal(self._products, axis1=1, axis2=2)
        super().__init__(data, mask, self._products[:, -2], squares, self._products[:, -1])

    def multiply(self, combination: Floats) -> Floats:
        return np.matvec(self._products, combination)

    @staticmethod
    def work(data: RegressionData, n_components: int) -> float:
        return (1.15 * data.n_rows + 60 + 12 * n_components) * data.width**2

    @staticmethod
    def floats_per_split(data: RegressionData, n_components: int) -> float:
        return Batch.floats_per_split(data, n_components) + data.n_rows + 2 * data.width**2


def cheaper_route(
    data: RegressionData, n_components: int
) -> type[RowBatch] | type[CrossProductBatch]:
    by_rows = RowBatch.work(data, n_components) <= CrossProductBatch.work(data, n_components)
    return RowBatch if by_rows else CrossProductBatch
