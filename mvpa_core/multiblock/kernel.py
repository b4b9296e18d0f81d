"""The multiblock recursion for a batch of resamples. Fitting all rows is a batch of one.

S is the covariance of the scaled X and C its covariance with the scaled Y. Only they are deflated.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvpa_core.checks import Floats
from mvpa_core.multiblock.data import MultiblockData
from mvpa_core.multiblock.moments import Moments
from mvpa_core.named_columns import RANK_TOLERANCE
from mvpa_core.scaling import ratio

# An eigenvalue below this, or below this share of the first, is rounding error.
NOTHING_LEFT = 1e-12


@dataclass(frozen=True)
class Components:
    """Arrays are (resample, component, ...), and zero once a resample has no more components."""

    x_factor: Floats  # (resample, column)
    y_factor: Floats  # (resample, outcome)
    eigenvalue: Floats
    runner_up: Floats  # the second eigenvalue
    v: Floats  # outcome weights
    block_weights: Floats  # squared, summing to 1
    d: Floats  # the blocks' own weights, stacked
    w: Floats  # the shortest weights on the deflated X
    r: Floats  # the same scores from the undeflated X
    tau: Floats  # variance of the scores
    p: Floats  # X loadings
    c: Floats  # Y loadings

    @cached_property
    def explained(self) -> Floats:
        """Shares of the variance of all of Y, as (resample, component, outcome)."""
        return self.tau[..., None] * self.c**2

    @cached_property
    def scaled_coefficients(self) -> Floats:
        return self.r.mT @ self.c

    @property
    def standardized_coefficients(self) -> Floats:
        """In standard deviations of the full data."""
        return self.scaled_coefficients * self.x_factor[..., None] / self.y_factor[:, None]

    @property
    def vip_share(self) -> Floats:
        return self._averaged(ratio(self.w**2, np.vecdot(self.w, self.w)[..., None]))

    @property
    def bip_share(self) -> Floats:
        return self._averaged(self.block_weights)

    @property
    def bip_share_by_outcome(self) -> Floats:
        return ratio(self.block_weights.mT @ self.explained, self.explained.sum(axis=1)[:, None])

    def _averaged(self, shares: Floats) -> Floats:
        explained = self.explained.sum(axis=2)
        return ratio(np.vecmat(explained, shares), explained.sum(axis=1, keepdims=True))


def extract(data: MultiblockData, moments: Moments, n_components: int) -> Components:
    x_factor, y_factor = moments.x_factor(data), moments.y_factor
    C = moments.with_y * x_factor[..., None] * y_factor[:, None]
    route = (
        _Rows(data, moments, x_factor)
        if moments.covariance is None
        else _Blocks(moments.covariance * x_factor[..., None] * x_factor[:, None], data)
    )
    n_resamples, n_columns, n_outcomes = C.shape
    shape = (n_resamples, n_components)
    eigenvalue, runner_up, tau = np.zeros((3, *shape))
    D, W, R, P = np.zeros((4, *shape, n_columns))
    V, loadings = np.zeros((2, *shape, n_outcomes))
    block_weights = np.zeros((*shape, len(data.layout.blocks)))
    alive = np.ones(n_resamples, dtype=bool)
    for h in range(n_components):
        G = route.block_regressions(C)
        values, vectors = np.linalg.eigh(C.mT @ G)
        floor = NOTHING_LEFT * (eigenvalue[:, 0] if h else 1.0)
        alive &= (values[:, -1] > floor) & (h < route.rank)
        if not alive.any():
            break
        eigenvalue[:, h] = values[:, -1] * alive
        runner_up[:, h] = values[:, :-1].max(axis=1, initial=0.0) * alive
        v = vectors[..., -1] * alive[:, None]
        v *= np.sign(np.take_along_axis(v, np.abs(v).argmax(axis=1)[:, None], axis=1))
        root = np.sqrt(eigenvalue[:, h, None])
        d = ratio(np.matvec(G, v), root)
        block_weights[:, h] = ratio(data.layout.sum_by_block(np.matvec(C, v) * d), root).clip(0)
        earlier = W[:, :h]
        overlap = ratio(np.matvec(earlier, d), np.vecdot(earlier, earlier))
        w = route.within_range(d) - np.vecmat(overlap, earlier)
        r = w - np.vecmat(np.matvec(P[:, :h], w), R[:, :h])
        with_scores = route.times(r)
        tau[:, h] = np.vecdot(r, with_scores)
        p, c = ratio(with_scores, tau[:, h, None]), ratio(np.vecmat(w, C), tau[:, h, None])
        C = C - with_scores[..., None] * c[:, None]
        route.deflate(with_scores, p)
        V[:, h], D[:, h], W[:, h], R[:, h], P[:, h], loadings[:, h] = v, d, w, r, p, c
    return Components(
        x_factor, y_factor, eigenvalue, runner_up, V, block_weights, D, W, R, tau, P, loadings
    )


class _Rows:
    """PLS inverts nothing, and its weights already lie in the range of S."""

    def __init__(self, data: MultiblockData, moments: Moments, x_factor: Floats) -> None:
        self.data, self.moments, self.x_factor = data, moments, x_factor
        self.rank = np.count_nonzero(moments.row_shares, axis=1) - 1

    def block_regressions(self, C: Floats) -> Floats:
        return C

    def within_range(self, d: Floats) -> Floats:
        return d

    def times(self, r: Floats) -> Floats:
        scores = self.moments.scores(self.data, r * self.x_factor)
        return (scores * self.moments.row_shares) @ self.data.X * self.x_factor

    def deflate(self, with_scores: Floats, p: Floats) -> None:
        """Deflating C is enough."""


class _Blocks:
    """Redundancy analysis regresses Y on what is left of each block."""

    def __init__(self, S: Floats, data: MultiblockData) -> None:
        self.S, self.spans = S, data.layout.spans
        self.blocks = [S[:, span, span].copy() for span in self.spans]
        # Floors come from the undeflated blocks, or an exhausted block's noise would count.
        self.floors = [RANK_TOLERANCE * np.linalg.eigvalsh(block)[:, -1] for block in self.blocks]
        self.rank, self.range = np.full(len(S), S.shape[1]), None
        if not _exceeds(S, RANK_TOLERANCE * np.trace(S, axis1=1, axis2=2)):
            values, vectors = np.linalg.eigh(S)
            real = values > RANK_TOLERANCE * values[:, -1:]
            self.rank, self.range = real.sum(axis=1), vectors * real[:, None]

    def block_regressions(self, C: Floats) -> Floats:
        blocks = zip(self.blocks, self.floors, self.spans, strict=True)
        return np.hstack([_shortest_solution(S, C[:, span], floor) for S, floor, span in blocks])

    def within_range(self, d: Floats) -> Floats:
        return d if self.range is None else np.matvec(self.range, np.vecmat(d, self.range))

    def times(self, r: Floats) -> Floats:
        return np.matvec(self.S, r)

    def deflate(self, with_scores: Floats, p: Floats) -> None:
        for block, span in zip(self.blocks, self.spans, strict=True):
            block -= with_scores[:, span, None] * p[:, None, span]


def _shortest_solution(S: Floats, C: Floats, floor: Floats) -> Floats:
    if _exceeds(S, floor):
        return np.asarray(np.linalg.solve(S, C), dtype=float)
    values, vectors = np.linalg.eigh(S)
    return vectors @ ratio(vectors.mT @ C, (values * (values > floor[:, None]))[..., None])


def _exceeds(S: Floats, floor: Floats) -> bool:
    """Whether all eigenvalues are above floor. This costs a tenth as much as finding them."""
    try:
        np.linalg.cholesky(S - floor[:, None, None] * np.eye(S.shape[1]))
    except np.linalg.LinAlgError:
        return False
    return True
