"""A finished run on disk. Each view is a file of its own, so a redraw reads only that one."""

from pathlib import Path
from typing import Literal

from mvpa_core import DataError
from mvpa_study.panels import Findings, View
from mvpa_study.records import Record
from mvpa_study.storage.files import write_record

GONE = "This result has been replaced or removed. Reload the page to see the latest one."


class StoredPanel(Record):
    key: str
    title: str
    selectors: tuple[str, ...]
    personal: bool
    choices: tuple[tuple[str, ...], ...]  # of each view, in order


class StoredResult(Record):
    format_version: Literal[1] = 1
    findings: Findings  # without its panels
    panels: tuple[StoredPanel, ...]

    def panel(self, key: str) -> StoredPanel:
        for panel in self.panels:
            if panel.key == key:
                return panel
        raise DataError(GONE)


def save_result(folder: Path, findings: Findings) -> None:
    panels = []
    for panel in findings.panels:
        for number, view in enumerate(panel.views):
            write_record(folder / f"{panel.key}-{number}.json", view)
        choices = tuple(view.choice for view in panel.views)
        panels.append(StoredPanel(**panel.model_dump(exclude={"views"}), choices=choices))
    result = StoredResult(findings=findings.changed(panels=()), panels=tuple(panels))
    write_record(folder / "result.json", result, durable=True)


def has_result(folder: Path) -> bool:
    return (folder / "result.json").exists()


def load_result(folder: Path) -> StoredResult:
    return StoredResult.model_validate_json(_read(folder / "result.json"))


def load_view(folder: Path, panel: StoredPanel, choice: tuple[str, ...] | None = None) -> View:
    """Load the view with the given choice, or else the first."""
    number = panel.choices.index(choice) if choice in panel.choices else 0
    return View.model_validate_json(_read(folder / f"{panel.key}-{number}.json"))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise DataError(GONE) from None
