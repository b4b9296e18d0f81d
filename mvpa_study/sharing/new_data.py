"""Applying a study to a new data file."""

from typing import TypeVar

from mvpa_study.document import Analysis, Dataset, Study
from mvpa_study.steps.recipe import Join, Recipe, Source
from mvpa_study.steps.step import Step
from mvpa_study.steps.subsets import Rows

RecipeT = TypeVar("RecipeT", bound=Recipe)


def with_source_replaced(study: Study, old: Source, new: Source) -> Study:
    """Every dataset keeps its steps, groups and settings, and its results are to be made again."""

    def in_step(step: Step, *, other_rows: bool) -> Step:
        if isinstance(step, Join):
            return step.changed(other=in_recipe(step.other))
        # Row 17 of another file is another person, even if the file is just as long.
        numbered = isinstance(step, Rows) and step.n_rows_read is not None
        return step.changed(n_rows_read=0) if numbered and other_rows else step

    def in_recipe(recipe: RecipeT) -> RecipeT:
        replaced = recipe.source == old
        other_rows = replaced and new.sha256 != old.sha256
        return recipe.changed(
            source=new if replaced else recipe.source,
            steps=[in_step(step, other_rows=other_rows) for step in recipe.steps],
        )

    def in_dataset(dataset: Dataset) -> Dataset:
        analyses = {
            kind: Analysis(settings=of.settings, to_run=of.is_wanted)
            for kind, of in dataset.analyses.items()
        }
        return in_recipe(dataset).changed(undone=(), analyses=analyses)

    return study.changed(
        datasets=list(map(in_dataset, study.datasets)), kept=list(map(in_dataset, study.kept))
    )
