"""The shape that every analysis has, so that pages and jobs can treat them alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeAlias, TypeVar

from mvpa_study.document import Dataset
from mvpa_study.fields import named_columns
from mvpa_study.panels import Findings, View
from mvpa_study.records import Record
from mvpa_study.tables.outline import Outline
from mvpa_study.tables.table import Table

OUTCOME_FIELDS = ("outcome", "outcomes", "other_outcomes")

Report: TypeAlias = Callable[[float, str], None]
"""Called with the share of the work done and what is being done. It may raise to cancel."""


def silently(fraction: float, message: str) -> None:
    """A Report for callers who do not follow progress."""


class Settings(Record):
    """Settings may be incomplete while the user fills them in."""

    def check(self, outline: Outline) -> None:
        """Raise DataError unless these settings can be run on such a table."""
        raise NotImplementedError

    @property
    def outcome_columns(self) -> list[str]:
        """The columns that are modelled, which multiple imputation must neither fill nor use.

        Override this where they are not all in OUTCOME_FIELDS.
        """
        found: list[str] = []
        for value in (getattr(self, name, None) for name in OUTCOME_FIELDS):
            for item in filter(None, value if isinstance(value, tuple) else [value]):
                found += named_columns(item) if isinstance(item, Record) else [item]
        return found

    def group_codes(self, table: Table) -> list[str]:
        """The columns that name each row's group, where imputing would invent groups."""
        return []

    def completed(self, outline: Outline) -> Self:
        """Return these settings with any blank that means "all columns" written out."""
        return self

    def columns_in_use(self, outline: Outline) -> list[str]:
        return list(dict.fromkeys(named_columns(self.completed(outline))))

    def carried_over(self, outline: Outline) -> Self | None:
        """Return the settings to start from on another table, or None if they do not fit it."""
        return self if outline.by_name.keys() >= set(named_columns(self)) else None


SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class Materials(Generic[SettingsT]):
    """What a view is made from on demand. kept gives those of the kept models, by name."""

    arrays: Mapping[str, Any]
    settings: SettingsT
    table: Callable[[], Table]
    kept: Callable[[], Mapping[str, "Materials[SettingsT]"]] = dict


@dataclass(frozen=True)
class Method(Generic[SettingsT]):
    kind: str
    title: str
    settings_type: type[SettingsT]
    analyse: Callable[[Table, SettingsT, Report], Any]
    present: Callable[[Any], Findings]
    example: Callable[[], SettingsT]  # settings for the simulated cohort
    live: bool = False  # quick enough to run whenever the data or settings change
    # By the key of each panel that has menus, a function of Materials and a choice from each.
    views: Mapping[str, Callable[..., View]] = field(default_factory=dict)

    def run(self, table: Table, settings: SettingsT, report: Report = silently) -> Findings:
        """A panel with menus comes with the view of their defaults."""
        findings = self.present(self.analyse(table, settings, report))
        materials = Materials(findings.arrays, settings, lambda: table)
        panels = [
            panel.changed(
                views=[self.view(materials, panel.key, *(m.default for m in panel.menus))]
            )
            if panel.menus
            else panel
            for panel in findings.panels
        ]
        return findings.changed(panels=panels)

    def view(self, materials: Materials[SettingsT], key: str, *choice: str) -> View:
        return self.views[key](materials, *choice).changed(choice=choice)

    def settings_of(self, dataset: Dataset) -> SettingsT:
        return self.settings_type().changed(**dataset.analysis(self.kind).settings)

    def with_settings(self, dataset: Dataset, settings: SettingsT) -> Dataset:
        return dataset.with_analysis(self.kind, settings=settings.model_dump(mode="json"))
