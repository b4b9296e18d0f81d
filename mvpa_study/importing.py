"""Bringing data into a study."""

import io
from pathlib import Path
from typing import IO

from mvpa_study.analyses import METHODS
from mvpa_study.document import Dataset, Study
from mvpa_study.example import EXAMPLE_NAME, simulate_cohort
from mvpa_study.storage.workspace import Workspace


def import_file(workspace: Workspace, file_name: str, content: IO[bytes]) -> Study:
    """Store a file as the active dataset. It stays even if unreadable, so that options can help."""
    source = workspace.add_source(file_name, content)
    dataset = Dataset(name=Path(source.file_name).stem, source=source)
    return workspace.edit(lambda study: study.with_new_dataset(dataset))


def with_example(study: Study, workspace: Workspace) -> Study:
    """Make the simulated cohort active, with every analysis set up.

    A copy that the user has changed is their work, so it is kept and a fresh one is added.
    """
    for dataset in study.datasets:
        if dataset.source.simulated and all(
            method.settings_of(dataset) == method.example() for method in METHODS.values()
        ):
            return study.changed(active_id=dataset.id)
    table, groups = simulate_cohort()
    content = io.BytesIO(table.to_csv(index=False).encode())
    source = workspace.add_source("simulated cohort.csv", content, simulated=True)
    dataset = Dataset(name=EXAMPLE_NAME, source=source, groups=tuple(groups))
    for method in METHODS.values():
        dataset = method.with_settings(dataset, method.example())
    return study.with_new_dataset(dataset)
