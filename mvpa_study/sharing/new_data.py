"""Applying a study to a new data file."""

from typing import TypeVar

from mvpa_study.document import Analysis, Dataset, Study
from mvpa_study.steps.recipe import Join, Recipe, Source

RecipeT = TypeVar("RecipeT", bound=Recipe)


def with_source_replaced(study: Study, old: Source, new: Source) -> Study:
    """Every dataset keeps its steps, groups and settings, and its results are to be made again."""

    def in_recipe(recipe: RecipeT) -> RecipeT:
        return recipe.changed(
            source=new if recipe.source == old else recipe.source,
            steps=[
                step.changed(other=in_recipe(step.other)) if isinstance(step, Join) else step
                for step in recipe.steps
            ],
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
