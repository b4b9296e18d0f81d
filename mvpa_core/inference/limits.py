"""Limits of a pattern that allow for validation choosing a component too few."""

from collections.abc import Sequence

import numpy as np

from mvpa_core.pls.importance import Measure
from mvpa_core.pls.limits import Interval
from mvpa_core.pls.validation import PLSValidation
from mvpa_core.resampling import Progress


def pattern_limits(
    validation: PLSValidation,
    measures: Sequence[Measure],
    n_components: int | None = None,
    *,
    level: float = 0.95,
    progress: Progress | None = None,
) -> dict[Measure, Interval]:
    """Return limits that span those of the chosen count and the next, with the chosen median.

    Validation drops a real component that is too weak to predict with. The pattern is then biased
    in a way that no resampling at the chosen count can show.
    """
    count = validation.n_components if n_components is None else n_components

    def at(extra: int) -> dict[Measure, Interval]:
        def follow(done: int, planned: int) -> None:
            if progress:
                progress(extra * planned + done, 2 * planned)

        return validation.intervals(measures, count + extra, level=level, progress=follow)

    chosen, following = at(0), at(1)
    return {
        measure: Interval(
            np.minimum(low, following[measure].low),
            median,
            np.maximum(high, following[measure].high),
        )
        for measure, (low, median, high) in chosen.items()
    }
