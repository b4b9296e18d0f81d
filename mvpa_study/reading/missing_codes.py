"""Numbers such as -99 that may stand for "missing"."""

from collections.abc import Mapping

import numpy as np

from mvpa_core.checks import Floats
from mvpa_study.tables.table import in_blocks

_REPEATED_DIGITS = [int(digit * length) for digit in "789" for length in range(2, 8)]
_USUAL = [*_REPEATED_DIGITS, *(10**length - less for length in range(2, 8) for less in (2, 3, 4))]
CODES = [-1, -7, -8, -9, 99.9, 999.9, -999.9, *_USUAL, *(-code for code in _USUAL)]


def find_codes(numbers: Mapping[str, Floats], n_rows: int) -> dict[str, list[float]]:
    """Return, by column, the usual codes that lie far from the column's other values."""
    found = {}
    for names in in_blocks(list(numbers), n_rows):
        values = np.array([numbers[name] for name in names])
        extremes = np.array([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])
        for index in np.flatnonzero((extremes[..., None] == CODES).any(axis=(0, 2))).tolist():
            found[names[index]] = _outlying_codes(values[index])
    return {name: codes for name, codes in found.items() if codes}


def _outlying_codes(column: Floats) -> list[float]:
    present = column[np.isfinite(column)]
    others = present[~np.isin(present, CODES)]
    if not others.size:
        return []
    low, high = others.min(), others.max()
    reach = high - low
    return [
        code
        for code in np.intersect1d(present, CODES).tolist()
        if (not low - reach <= code <= high + reach or code < 0 <= low)
        # −1 is also an everyday value, but not among amounts.
        and (code != -1 or low > 0)
        # 99 is also an everyday value, so a handful of others cannot make it suspect.
        and (not 0 < code < 100 or (len(others) >= 10 and code > 1.5 * high))
    ]
