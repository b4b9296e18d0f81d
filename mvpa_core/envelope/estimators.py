"""Every method's coefficients for a batch of resamples, as slopes on Moments.R1."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mvpa_core.checks import DataError, Floats, as_count
from mvpa_core.envelope.criteria import Criterion, choose, price
from mvpa_core.envelope.data import REMEDY, WITH_LIKELIHOOD, EnvelopeData, EnvelopeMethod
from mvpa_core.envelope.moments import Moments, positive_definite
from mvpa_core.envelope.search import envelope_slopes, light_search
from mvpa_core.envelope.simpls import simpls
from mvpa_core.named_columns import RANK_TOLERANCE
from mvpa_core.scaling import ratio
from mvpa_core.workload import estimate_seconds

PCR_VARIANCE = 0.9
DEFAULT_MOST = {"eppls": 50, "epls": 50, "ppls": 20, "pls": 20, "ridge": 10}


class SingularResample(DataError):
    """The responses explain part of the predictors exactly, so no envelope is defined."""


@dataclass(frozen=True)
class Estimator:
    """most is the largest dimension to consider, and ridge a share of the mean variance.

    least_price is the guard's floor under the penalty per dimension.
    """

    method: EnvelopeMethod
    most: int
    ridge: float = 0.0
    least_price: float = 0.0

    def seconds_per_fit(self, data: EnvelopeData) -> float:
        """Estimate one refit. A light search takes some 400 products of p × p per dimension."""
        size = min(data.n_reduced, len(data.X))
        if self.method in ("ppls", "pls") and size < data.n_reduced:  # these never form S
            return estimate_seconds(values=data.X.size * (self.most + 8))
        search = 400 * self.most * size**3 if self.method in (*WITH_LIKELIHOOD, "ridge") else 0
        return estimate_seconds(products=data.X.size * size + search)

    def path(self, moments: Moments) -> Floats:
        """Return slopes at each dimension, as (resample, u from 0 to most, p, r)."""
        path = np.zeros((len(moments.C), self.most + 1, *moments.C.shape[1:]))
        if self.method in ("ppls", "pls", "pcr"):
            weights, loadings = (
                _principal_components(moments, self.most)
                if self.method == "pcr"
                else simpls(moments.times, moments.C, self.most)
            )
            np.cumsum(weights[..., None] * loadings[:, :, None], axis=1, out=path[:, 1:])
            return path
        for problems in envelope_problems(moments, self.ridge):
            most = min(self.most, problems.size)
            bases = light_search(problems.S, problems.M, problems.C, most).bases
            for u in range(1, most + 1):  # a dimension beyond the rank repeats the last
                path[problems.which, u:] = problems.slopes(bases[:, u, :, :u])[:, None]
        return path

    def at_most(self, moments: Moments) -> Floats:
        """Return the slopes at the largest dimension."""
        if self.method == "ols":
            inverse = np.linalg.pinv(
                moments.S / _units(moments), rcond=RANK_TOLERANCE, hermitian=True
            )
            return inverse / _units(moments) @ moments.C
        return self.path(moments)[:, -1] if self.most else np.zeros_like(moments.C)

    def by_likelihood(
        self, moments: Moments, n_rows: Floats, criterion: Criterion
    ) -> tuple[Floats, NDArray[np.intp]]:
        """Return each resample's slopes at its own best dimension, and that dimension."""
        slopes, dimensions = np.zeros_like(moments.C), np.zeros(len(moments.C), dtype=np.intp)
        for problems in envelope_problems(moments, 0.0):
            most, n = min(self.most, problems.size), n_rows[problems.which, None]
            cost = price(moments.data, n, criterion, self.least_price)
            found = light_search(problems.S, problems.M, problems.C, most, cost)
            chosen = choose(moments.data, found, n, criterion, self.least_price)
            dimensions[problems.which] = chosen
            for u in np.unique(chosen):
                at_u = problems.slopes(found.bases[:, u, :, :u])
                slopes[problems.which[chosen == u]] = at_u[chosen == u]
        return slopes, dimensions


def make_estimator(
    data: EnvelopeData, method: EnvelopeMethod, max_dimension: int | None, dimension: int | None
) -> Estimator:
    """Check the dimensions asked for against those that the method and the data allow."""
    n_rows, n_columns = data.X.shape
    rank = min(data.n_reduced, n_rows - 1 - (n_columns - data.n_reduced))
    if method in ("ols", "covariates"):
        if dimension is not None:
            raise DataError(f"The method {method!r} has no dimension to set.")
        return Estimator(method, rank if method == "ols" else 0)
    most = DEFAULT_MOST.get(method, rank)
    if max_dimension is not None:
        most = as_count(max_dimension, "The largest dimension", minimum=1)
    if dimension is not None and as_count(dimension, "The dimension", minimum=0) > rank:
        raise DataError(f"These data allow a dimension of at most {rank}, not {dimension}.")
    return Estimator(method, max(min(most, rank), dimension or 0))


@dataclass(frozen=True)
class EnvelopeProblems:
    """The resamples numbered in which. If axes is set, the matrices are in those coordinates."""

    which: NDArray[np.intp]
    S: Floats
    M: Floats
    C: Floats
    axes: Floats | None

    @property
    def size(self) -> int:
        return self.S.shape[1]

    def slopes(self, G: Floats) -> Floats:
        slopes = envelope_slopes(self.S, self.C, G)
        return slopes if self.axes is None else self.axes @ slopes


def envelope_problems(moments: Moments, ridge: float) -> Iterator[EnvelopeProblems]:
    """Yield the full-rank resamples together, and each other one in the space that it spans."""

    def problems(
        which: NDArray[np.intp], S: Floats, C: Floats, axes: Floats | None
    ) -> EnvelopeProblems:
        M = S - C @ moments.SY_inverse[which] @ C.mT
        sd = np.sqrt(S.diagonal(axis1=1, axis2=2))
        if not positive_definite(M / (sd[:, :, None] * sd[:, None])).all():
            raise SingularResample(
                f"Leaving rows out leaves too few for an envelope of these variables. {REMEDY}"
            )
        return EnvelopeProblems(which, S, M, C, axes)

    regular = np.zeros(len(moments.C), dtype=bool)
    if not ridge:
        regular = positive_definite(moments.S / _units(moments))
    if regular.any():
        yield problems(np.flatnonzero(regular), moments.S[regular], moments.C[regular], None)
    if regular.all():
        return
    for which, rows in zip(np.argwhere(~regular), moments.weighted_rows[~regular], strict=True):
        (variances,), (axes,) = _principal_axes(rows[None])
        if rank := np.count_nonzero(variances):
            S = np.diag(variances[:rank] + ridge * variances.sum() / rows.shape[1])
            yield problems(which, S[None], axes[:rank] @ moments.C[which], axes[:rank].T)


def principal_counts(moments: Moments) -> NDArray[np.intp]:
    """The fewest principal components that explain 90% of each resample's variance."""
    explained = _principal_axes(moments.weighted_rows)[0].cumsum(axis=1)
    return 1 + np.argmax(explained >= PCR_VARIANCE * explained[:, -1:], axis=1)


def _principal_components(moments: Moments, count: int) -> tuple[Floats, Floats]:
    variances, axes = (values[:, :count] for values in _principal_axes(moments.weighted_rows))
    return axes, ratio(axes @ moments.C, variances[..., None])


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """Return variances, zero beyond the rank, and their axes as rows."""
    _, lengths, axes = np.linalg.svd(rows, full_matrices=False)
    variances = lengths**2
    return variances * (variances > RANK_TOLERANCE * variances[:, :1]), axes


def _units(moments: Moments) -> Floats:
    sd = moments.data.x_sd[: moments.data.n_reduced]
    return np.outer(sd, sd)
