"""One progress bar for a run that is made of several loops."""

from mvpa_core.resampling import Progress
from mvpa_study.analyses.method import Report


class Stages:
    """weights gives each stage's rough share of the work, in order."""

    def __init__(self, report: Report, weights: dict[str, float]) -> None:
        self._report, self._weights = report, weights

    def start(self, task: str) -> Progress:
        shares, total = list(self._weights.values()), sum(self._weights.values())
        before = sum(shares[: list(self._weights).index(task)])

        def progress(done: int, planned: int) -> None:
            self._report((before + self._weights[task] * done / planned) / total, task)

        progress(0, 1)
        return progress
