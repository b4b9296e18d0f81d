"""Allowing for a weak association that the chosen dimension leaves out.

Such an association biases the estimate, and every refit at that dimension has the same bias, so
resampling cannot reveal it. A second fit with a few more PLS directions takes up most of it.
"""

import math

import numpy as np

from mvpa_core.checks import Floats
from mvpa_core.envelope.moments import Moments
from mvpa_core.envelope.simpls import simpls
from mvpa_core.named_columns import RANK_TOLERANCE

MOST_ROWS_FOR_ONE_DIRECTION = 250


def extra_directions(n_rows: int) -> int:
    """Noise falls with the number of rows and bias does not, so each tenfold adds a direction."""
    return 1 + max(0, math.ceil(math.log10(n_rows / MOST_ROWS_FOR_ONE_DIRECTION)))


def extended(moments: Moments, slopes: Floats) -> Floats:
    """Add to the slopes a PLS fit of what they leave of the responses."""
    left = moments.left_over(slopes)
    real = np.linalg.matrix_norm(left) > RANK_TOLERANCE * np.linalg.matrix_norm(moments.C)
    count = extra_directions(len(moments.data.Y))
    weights, loadings = simpls(moments.times, left * real[:, None, None], count)
    return slopes + weights.mT @ loadings


def spanning(limits: Floats) -> Floats:
    """Join (low, high and p-value, fit, ...) into limits that hold those of every fit."""
    low, high, p_value = limits
    agree = np.ptp(np.sign(low + high), axis=0) == 0
    largest = p_value.max(axis=0)
    return np.array([low.min(axis=0), high.max(axis=0), np.maximum(largest, ~agree)])
