"""Finding the rows of totals and remarks in a table, which must not be analysed as people."""

import re

import numpy as np
import pandas as pd

from mvpa_core.checks import LARGEST_VALUE, Floats, Mask
from mvpa_core.scaling import ratio
from mvpa_study.reading.words import joined, matching
from mvpa_study.tables.table import Cells, Text

LONGEST_FOOTER = 15
FEWEST_SUMMED_ROWS = 5
MOST_COLUMNS_SEEN = 10
_ENDING = r"\.?( ?\(.*\))?:?"
TOTAL = re.compile(
    rf"(grand )?(totals?|sum|mean|average|median|minimum|maximum|st(andar)?d?\.? ?dev\w*){_ENDING}",
    re.IGNORECASE,
)
# On its own, one of these could be a name or a code.
MAYBE_TOTAL = re.compile(rf"(n|count|min|max|sd|sem?|cv|iqr|q[13]|range|variance){_ENDING}", re.I)


def count_footer_rows(columns: list[Cells]) -> int:
    """A footer starts at a row that looks like one, and most rows from there on do too."""
    n_rows = len(columns[0])
    start = max(1, n_rows - LONGEST_FOOTER)
    numbers = [column for column in columns if isinstance(column, np.ndarray)]
    text = [column for column in columns if isinstance(column, pd.Series)][:MOST_COLUMNS_SEEN]
    tail = np.array([column[start:] for column in numbers]).reshape(len(numbers), n_rows - start)
    words = [joined([column])[start:].to_pylist() for column in text]
    no_numbers = np.isnan(tail).all(axis=0) & (len(columns) > 2)
    summed = np.flatnonzero(np.isfinite(tail).any(axis=1))[:MOST_COLUMNS_SEEN]
    computed = _are_computed(np.array([numbers[i] for i in summed]).reshape(-1, n_rows), start)
    marks = [
        max(_label_mark(text, [of[row] for of in words], no_numbers[row]), computed[row])
        for row in range(n_rows - start)
    ]
    for first, mark in enumerate(marks):
        rest = marks[first:]
        if mark and sum(rest) >= 1 and np.count_nonzero(rest) > len(rest) / 2:
            return len(rest)
    return 0


def totals_among(labels: Text) -> Mask:
    """Mark totals anywhere in a column that otherwise tells people apart, as under each group."""
    words = joined([labels])
    sure = matching(words, f"^{TOTAL.pattern}$", ignore_case=True)
    if not sure.any() or labels[~sure].nunique() <= max(2, (~sure).sum() / 4):
        return np.zeros(len(labels), dtype=bool)
    maybe = matching(words, f"^{MAYBE_TOTAL.pattern}$", ignore_case=True)
    for _ in range(LONGEST_FOOTER):  # an SD right under a mean is one too
        sure = sure | (maybe & np.concatenate([[False], sure[:-1]]))
    return sure


def _label_mark(text: list[Text], cells: list[object], no_numbers: bool) -> float:
    """Return 1 for a total or a remark, 0.5 for what may be a total, and otherwise 0."""
    labels = [(of, cell) for of, cell in zip(text, cells, strict=True) if isinstance(cell, str)]
    if not labels:
        return 0.0
    column, label = labels[0]
    remark = label.count(" ") > 1 or not any(map(str.isalnum, label))  # or a line such as -----
    if len(labels) == 1 and no_numbers and remark:
        return 1.0
    mark = 1.0 if TOTAL.fullmatch(label) else 0.5 if MAYBE_TOTAL.fullmatch(label) else 0.0
    # A label that other rows share is a category, such as the "max" of a dose.
    return mark if mark and (column == label).sum() == 1 else 0.0


def _are_computed(columns: Floats, start: int) -> Mask:
    """Tell rows of sums or means by their values, whatever their label or language."""
    present = np.isfinite(columns)
    filled = np.where(present, columns, 0.0).clip(-LARGEST_VALUE, LARGEST_VALUE)

    def above(values: Floats, combine: np.ufunc = np.add) -> Floats:
        """For each row from start on, combine the rows above it."""
        head = combine.reduce(values[:, :start], axis=1, keepdims=True)
        combined: Floats = combine.accumulate(np.hstack([head, values[:, start:]]), axis=1)
        return combined[:, :-1]

    values, counts, sums = columns[:, start:], above(present * 1.0), above(filled)
    means = ratio(sums, counts)
    spread = np.sqrt(np.maximum(ratio(above(filled**2), counts) - means**2, 0.0))
    telling = present[:, start:] & (spread > 1e-7 * np.abs(means))

    def matches(statistic: Floats, share: float, fewest: int) -> Mask:
        close = telling & (np.abs(values - statistic) < share * spread)  # allows for rounding
        return np.asarray((close == telling).all(axis=0) & (close.sum(axis=0) >= fewest))

    # Only a sum that no person could have counts: the sums of centred columns are ordinary values.
    outside = (np.abs(values) > above(np.abs(filled), np.maximum)).any(axis=0)
    found: Mask = (matches(sums, 0.1, 2) & outside) | matches(means, 0.005, 3)
    return found & (np.arange(start, columns.shape[1]) >= FEWEST_SUMMED_ROWS)
