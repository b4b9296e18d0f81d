"""One progress bar for a run that has several stages."""

from dataclasses import dataclass, field
from functools import partial

from mvpa_core.resampling import Progress
from mvpa_study.analyses.method import Report


@dataclass
class Stages:
    """names lists the stages in order. Each gets an equal part of the bar."""

    report: Report
    names: list[str]
    _reached: float = field(default=0.0, init=False)

    def of(self, name: str) -> Report:
        return partial(self._advance, name)

    def counting(self, name: str, unit: str, part: int = 0, n_parts: int = 1) -> Progress:
        """Follow a loop of resamples that is one of the n_parts of a stage."""
        return lambda done, planned: self._advance(
            name, (part + done / planned) / n_parts, f"{name}: {done:,} of {planned:,} {unit}"
        )

    def _advance(self, name: str, fraction: float, message: str) -> None:
        # More splits can be called for at any time, but the bar never goes back.
        self._reached = max(self._reached, (self.names.index(name) + fraction) / len(self.names))
        self.report(self._reached, message)
