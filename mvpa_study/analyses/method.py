"""The shape that every analysis has, so that pages and jobs can treat them alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeAlias, TypeVar

from mvpa_study.document import Dataset
from mvpa_study.fields import named_columns
from mvpa_study.panels import Findings
from mvpa_study.records import Record
from mvpa_study.tables.outline import Outline
from mvpa_study.tables.table import Table

Report: TypeAlias = Callable[[float, str], None]
"""Called with the share of the work done and what is being done. It may raise to cancel."""


def silently(fraction: float, message: str) -> None:
    """A Report for callers who do not follow progress."""


class Settings(Record):
    """Settings may be incomplete while the user fills them in."""

    def check(self, outline: Outline) -> None:
        """Raise DataError unless these settings can be run on such a table."""
        raise NotImplementedError

    def carried_over(self, outline: Outline) -> Self | None:
        """Return the settings to start from on another table, or None if they do not fit it."""
        return self if outline.by_name.keys() >= set(named_columns(self)) else None


SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class Method(Generic[SettingsT]):
    kind: str
    settings_type: type[SettingsT]
    analyse: Callable[[Table, SettingsT, Report], Any]
    present: Callable[[Any], Findings]
    example: Callable[[], SettingsT]  # settings for the simulated cohort
    live: bool = False  # quick enough to run whenever the data or settings change

    def run(self, table: Table, settings: SettingsT, report: Report = silently) -> Findings:
        return self.present(self.analyse(table, settings, report))

    def settings_of(self, dataset: Dataset) -> SettingsT:
        return self.settings_type().changed(**dataset.analysis(self.kind).settings)

    def with_settings(self, dataset: Dataset, settings: SettingsT) -> Dataset:
        return dataset.with_analysis(self.kind, settings=settings.model_dump(mode="json"))
