"""The PLS recursion for a batch of splits. Fitting all rows is a batch of one.

This is the kernel algorithm of Dayal and MacGregor for one outcome: only X'y is deflated.
Arrays have one row per split and span the columns Z = [X 1 y]. The letters are the literature's.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mvpa_core.checks import Floats
from mvpa_core.pls.batches import Batch
from mvpa_core.pls.data import ROUNDING
from mvpa_core.scaling import ratio


@dataclass(frozen=True)
class Component:
    w: Floats  # weights on the deflated, scaled X, not normalized
    r: Floats  # the same scores from the undeflated, scaled X
    u: Floats  # the same scores from the columns as stored: t = Z u
    zt: Floats  # Z't
    tt: Floats  # t't
    q: Floats  # slope of y on t; 0 where the split has nothing left to fit

    @property
    def explained_y(self) -> Floats:
        return self.q**2 * self.tt


def components(batch: Batch, n_components: int) -> Iterator[Component]:
    """Yield the components in order, and stop early once no split has another."""
    n_splits, width = batch.factor.shape
    R, P = np.empty((2, n_components, n_splits, width))
    w = batch.with_y * batch.factor
    usable = np.ones(n_splits, dtype=bool)
    for a in range(n_components):
        # Against every earlier component: the two-term shortcut drifts on collinear data.
        overlap = np.einsum("asv,sv->as", P[:a], w)
        r = np.subtract(w, np.einsum("as,asv->sv", overlap, R[:a]), out=R[a])
        u = batch.centred(r * batch.factor)
        zt = batch.multiply(u)
        tt, ty = np.vecdot(u, zt), np.vecdot(r, w)
        # What t't would be if nothing cancelled. Far below it, the rank has run out.
        reach = np.vecdot(u * u, batch.squares)
        usable &= (tt > ROUNDING * reach) & (ty**2 > ROUNDING**2 * reach * batch.y_squares)
        if not usable.any():
            return
        inverse = ratio(1.0, tt * usable)
        np.multiply(zt * batch.factor, inverse[:, None], out=P[a])
        yield Component(w, r, u, zt, tt, ty * inverse)
        w = w - ty[:, None] * P[a]
