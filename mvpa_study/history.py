"""Adding, removing and restoring the steps of a dataset, with roles that follow a new name."""

from mvpa_core import DataError
from mvpa_study.analyses import METHODS
from mvpa_study.document import Dataset, UndoneStep
from mvpa_study.fields import with_renamed_column
from mvpa_study.steps.new_columns import Rename
from mvpa_study.steps.step import Step
from mvpa_study.storage.workspace import Workspace


def with_step(dataset: Dataset, step: Step, workspace: Workspace) -> Dataset:
    """Add a step, or refuse with its reason. It goes before a broken step, which it may mend."""
    outline = workspace.outline(dataset)
    place = len(outline.applied)
    added = _inserted(dataset, place, step.anchored(outline)).changed(undone=())
    workspace.try_last_step(added.up_to(place + 1))
    return added


def without_step(dataset: Dataset, place: int) -> Dataset:
    if not 0 <= place < len(dataset.steps):
        raise DataError("There is no such step to remove.")
    step = dataset.steps[place]
    shorter = dataset.changed(
        steps=dataset.steps[:place] + dataset.steps[place + 1 :],
        undone=(*dataset.undone, UndoneStep(place=place, step=step)),
    )
    return _renamed(shorter, step.name, str(step.column)) if isinstance(step, Rename) else shorter


def with_step_restored(dataset: Dataset) -> Dataset:
    if not dataset.undone:
        raise DataError("There is no step to redo.")
    *earlier, last = dataset.undone
    return _inserted(dataset, last.place, last.step).changed(undone=earlier)


def _inserted(dataset: Dataset, place: int, step: Step) -> Dataset:
    longer = dataset.changed(steps=(*dataset.steps[:place], step, *dataset.steps[place:]))
    if isinstance(step, Rename) and step.column and step.name:
        return _renamed(longer, step.column, step.name)
    return longer


def _renamed(dataset: Dataset, old: str, new: str) -> Dataset:
    for method in (METHODS[kind] for kind in dataset.analyses):
        settings = with_renamed_column(method.settings_of(dataset), old, new)
        dataset = method.with_settings(dataset, settings)
    return dataset.changed(groups=[with_renamed_column(g, old, new) for g in dataset.groups])
