"""Levels of measurement: which transformations nonlinear PCA may give a variable."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mvpa_core.checks import DataError
from mvpa_core.column_names import as_incomplete, flag_columns

Levels: TypeAlias = str | Sequence[str]
"""One for all columns or one each: "numeric", "nominal", "ordinal", "spline" or "monotone".

The last two may give a degree and a number of interior knots, as in "spline:3:2".
"""

DEFAULT_DEGREE, DEFAULT_KNOTS = 2, 1
MOST_GRADES = 10


@dataclass(frozen=True)
class Level:
    kind: str
    degree: int = DEFAULT_DEGREE
    n_knots: int = DEFAULT_KNOTS

    @property
    def is_spline(self) -> bool:
        return self.kind in ("spline", "monotone")

    @property
    def has_categories(self) -> bool:
        return self.kind in ("nominal", "ordinal")

    @property
    def has_free_sign(self) -> bool:
        return self.kind in ("nominal", "spline")


def parse_levels(levels: Levels, n_features: int) -> list[Level]:
    texts = [levels] * n_features if isinstance(levels, str) else list(levels)
    if len(texts) != n_features:
        raise DataError(f"There are {len(texts)} levels for {n_features} variables. Give one each.")
    return [_parse(text) for text in texts]


def suggest_levels(X: ArrayLike, *, nominal: Iterable[int] = ()) -> list[str]:
    """Call a column ordinal if it has 3 to 10 distinct values, unless nominal lists its number."""
    table = as_incomplete(X, None)
    is_nominal = flag_columns(nominal, table.shape[1], "The nominal columns")
    distinct = [len(np.unique(column[~np.isnan(column)])) for column in table.T]
    return [
        "nominal" if unordered else "ordinal" if 3 <= count <= MOST_GRADES else "numeric"
        for unordered, count in zip(is_nominal, distinct, strict=True)
    ]


def _parse(text: str) -> Level:
    if text in ("numeric", "nominal", "ordinal", "spline", "monotone"):
        return Level(text)
    if parts := re.fullmatch(r"(spline|monotone):([1-9]):(\d\d?)", str(text)):
        return Level(parts[1], int(parts[2]), int(parts[3]))
    raise DataError(
        f"{text!r} is not a level. Choose numeric, nominal, ordinal, spline or monotone. The last "
        "two may add a degree (1 to 9) and a number of knots (0 to 99), as in spline:3:2."
    )
