"""Finding the rows of totals and remarks under a table, which must not be analysed as people."""

import re

import numpy as np
import pandas as pd

from mvpa_core.checks import Floats

LONGEST_FOOTER = 15
FEWEST_SUMMED_ROWS = 5
_ENDING = r"\.?( ?\(.*\))?:?"
TOTAL = re.compile(
    rf"(grand )?(totals?|sum|mean|average|median|minimum|maximum|st(andar)?d?\.? ?dev\w*){_ENDING}",
    re.IGNORECASE,
)
# On its own, one of these could be a name or a code.
MAYBE_TOTAL = re.compile(rf"(n|count|min|max|sd|sem?|cv|iqr|q[13]|range|variance){_ENDING}", re.I)


def count_footer_rows(body: pd.DataFrame) -> int:
    """A footer starts at a row that looks like one, and most rows from there on do too."""
    text, numbers = body.select_dtypes(exclude="number"), body.select_dtypes("number").to_numpy()
    rows = range(max(1, len(body) - LONGEST_FOOTER), len(body))
    marks = [max(_label_mark(text, row, numbers), _is_computed(numbers, row)) for row in rows]
    for start, mark in enumerate(marks):
        rest = marks[start:]
        if mark and sum(rest) >= 1 and np.count_nonzero(rest) > len(rest) / 2:
            return len(rest)
    return 0


def _label_mark(text: pd.DataFrame, row: int, numbers: Floats) -> float:
    """Return 1 for a total or a remark, 0.5 for what may be a total, and otherwise 0."""
    labels = text.iloc[row].dropna()
    if labels.empty:
        return 0.0
    label, alone = str(labels.iloc[0]), len(labels) == 1 and np.isnan(numbers[row]).all()
    if alone and label.count(" ") > 1 and text.shape[1] + numbers.shape[1] > 2:
        return 1.0
    mark = 1.0 if TOTAL.fullmatch(label) else 0.5 if MAYBE_TOTAL.fullmatch(label) else 0.0
    # A label that other rows share is a category, such as the "max" of a dose.
    return mark if mark and (text[labels.index[0]] == label).sum() == 1 else 0.0


def _is_computed(numbers: Floats, row: int) -> bool:
    """Tell a row of sums or means by its values, whatever its label or language."""
    columns = np.flatnonzero(np.isfinite(numbers[row]))[:8]
    if row < FEWEST_SUMMED_ROWS or len(columns) < 2:
        return False
    above = np.ma.masked_invalid(numbers[:row, columns])
    values, spread = numbers[row, columns], above.std(axis=0).filled(0.0)

    def matches(statistic: Floats, share: float, fewest: int) -> bool:
        close = np.abs(values - statistic) < share * spread  # leaves room for rounding
        return bool(close[spread > 0].all() and close.sum() >= fewest)

    sums, means = above.sum(axis=0).filled(np.nan), above.mean(axis=0).filled(np.nan)
    # Only a sum that no person could have counts: the sums of centred columns are ordinary values.
    outside = np.abs(values) > np.abs(above).max(axis=0).filled(np.inf)
    return (matches(sums, 0.1, 2) and bool(outside.any())) or matches(means, 0.005, 3)
