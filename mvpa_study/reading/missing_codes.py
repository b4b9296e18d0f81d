"""Numbers such as -99 that may stand for "missing"."""

import numpy as np
import pandas as pd

from mvpa_core.checks import Floats
from mvpa_study.phrases import listed, number, quoted

_REPEATED_DIGITS = [int(digit * length) for digit in "789" for length in range(2, 8)]
CODES = [-7, -8, -9, 99.9, 999.9, -999.9, *_REPEATED_DIGITS, *(-code for code in _REPEATED_DIGITS)]


def find_codes(frame: pd.DataFrame) -> dict[str, list[float]]:
    """Return, by column, the usual codes that lie far from the column's other values."""
    numeric = frame.select_dtypes("number")
    values = numeric.to_numpy(dtype=float)
    extremes = [np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)]
    candidates = np.flatnonzero(np.isin(extremes, CODES).any(axis=0)).tolist()
    found = {str(numeric.columns[index]): _outlying_codes(values[:, index]) for index in candidates}
    return {name: codes for name, codes in found.items() if codes}


def settle_codes(
    frame: pd.DataFrame, found: dict[str, list[float]], are_gaps: bool | None
) -> tuple[list[str], dict[str, str]]:
    """Empty the codes in place if the user said so. Returns notes, and problems by column."""
    notes, problems = [], {}
    for name, codes in found.items():
        shown = listed(number(code, "g") for code in codes)
        if are_gaps is None:
            problems[name] = (
                f"{quoted(name)} holds {shown}, far from its other values. On the Import tab, say "
                "whether such codes mean “missing”."
            )
        elif are_gaps:
            frame.loc[frame[name].isin(codes), name] = np.nan
            notes.append(f"In {quoted(name)}, {shown} is read as a gap.")
    return notes, problems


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
        # 99 is also an everyday value, so a handful of others cannot make it suspect.
        and (not 0 < code < 100 or len(others) >= 10)
    ]
