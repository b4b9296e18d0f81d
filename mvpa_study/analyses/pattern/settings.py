"""The roles of the columns in a pattern analysis, and the models that follow from them."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field

from mvpa_core import DataError
from mvpa_study.analyses.pls.settings import MOST_COMPONENTS, ValidationSettings
from mvpa_study.fields import column_field
from mvpa_study.figures.template import PALETTE, assign_colours
from mvpa_study.phrases import counted, listed, quoted
from mvpa_study.records import Name
from mvpa_study.tables.describe import MOST_CATEGORIES
from mvpa_study.tables.groups import Group
from mvpa_study.tables.outline import Outline

Entry = Literal["joint", "categories", "target", "components"]
MOST_ENTRIES = 40
UNADJUSTED = "Unadjusted"
CHECK = "Residual-confounding check"


class Covariate(Group):
    """entry says what is projected out.

    joint: the columns themselves, with text as categories. categories: each value as a category.
    target: the score that best predicts the outcome. components: the first principal components.
    """

    entry: Entry = "joint"
    n_components: int = Field(default=2, ge=1, le=MOST_COMPONENTS, title="Principal components")

    @property
    def is_summarized(self) -> bool:
        """Scores stand in for the columns, so part of their variance stays in the data."""
        return self.entry in ("target", "components")

    @property
    def score_model(self) -> str:
        return f"Target score of {self.name}"

    @property
    def in_words(self) -> str:
        size = counted(len(self.columns), "column")
        how = {
            "joint": "" if len(self.columns) == 1 else f"{size} jointly",
            "categories": "as categories",
            "target": f"target score of {size}",
            "components": f"{counted(self.n_components, 'principal component')} of {size}",
        }[self.entry]
        return f"{self.name} ({how})" if how else self.name


class PatternSettings(ValidationSettings):
    outcome: Name | None = column_field("Outcome", "numbers")
    predictors: tuple[Group, ...] = ()
    covariates: tuple[Covariate, ...] = Field(
        default=(), max_length=MOST_ENTRIES, title="Covariates"
    )
    # By the name of a model, a count that replaces the one that validation chooses.
    components: dict[str, Annotated[int, Field(ge=0, le=MOST_COMPONENTS)]] = Field(
        default_factory=dict, title="Components"
    )
    # Remembered so that a group keeps its colour when others are moved or removed.
    colour_places: dict[str, int] = Field(default_factory=dict)

    @property
    def predictor_groups(self) -> list[Group]:
        """The groups as reported: columns that were chosen one by one make one group."""
        named = [group for group in self.predictors if not group.is_column]
        single = [group for group in self.predictors if group.is_column]
        if len(single) < 2:
            return list(self.predictors)
        taken = {group.name for group in [*named, *self.covariates]}
        name = "Other predictors" if named else "Predictors"
        while name in taken:
            name += " (single)"
        return [*named, Group(name=name, columns=tuple(group.name for group in single))]

    @property
    def columns(self) -> list[str]:
        members = (name for group in (*self.predictors, *self.covariates) for name in group.columns)
        return [*filter(None, [self.outcome]), *members]

    @property
    def colours(self) -> dict[str, str]:
        return {
            name: PALETTE[place % len(PALETTE)] for name, place in self._colour_places().items()
        }

    def _colour_places(self) -> dict[str, int]:
        names = [group.name for group in (*self.predictor_groups, *self.covariates)]
        return assign_colours(names, self.colour_places)

    def step_name(self, n_covariates: int) -> str:
        names = ", ".join(covariate.name for covariate in self.covariates[:n_covariates])
        return f"Adjusted for {names}" if names else UNADJUSTED

    @property
    def model_names(self) -> list[str]:
        """Every model of a run, in the order of fitting."""
        return [
            *(
                covariate.score_model
                for covariate in self.covariates
                if covariate.entry == "target"
            ),
            *(self.step_name(step) for step in range(len(self.covariates) + 1)),
            *([CHECK] if any(covariate.is_summarized for covariate in self.covariates) else []),
        ]

    def with_roles(self, **roles: object) -> Self:
        """Change roles, and forget the counts of the models that this changes."""
        changed = self.changed(**roles)
        changed._check_overlap()
        same = (changed.outcome, changed.predictors) == (self.outcome, self.predictors)
        names = changed.model_names if same else []
        return changed.changed(
            components={name: count for name, count in self.components.items() if name in names},
            colour_places=changed._colour_places(),
        )

    def carried_over(self, outline: Outline) -> Self | None:
        return super().carried_over(outline) and self.changed(components={})

    def check(self, outline: Outline) -> None:
        if self.outcome is None:
            raise DataError("Choose an outcome first.")
        if not self.predictors:
            raise DataError("Add at least one predictor.")
        self._check_overlap()
        if unknown := sorted(set(self.components) - set(self.model_names)):
            raise DataError(
                f"There is no model {quoted(unknown[0])} to set the components of. "
                f"The models are {listed(map(quoted, self.model_names), most=40)}."
            )
        may_be_text = {
            name for group in self.covariates if not group.is_summarized for name in group.columns
        }
        for name in self.columns:
            kind = outline.usable(name).kind
            if kind != "number" and name not in may_be_text:
                raise DataError(
                    f"{quoted(name)} holds text. An outcome, a predictor or a column of a score "
                    "must be numbers; text can be a covariate of its own."
                )
            if kind in ("text", "id"):
                raise DataError(
                    f"{quoted(name)} has too many different values to adjust for as categories. "
                    f"The limit is half the rows, and at most {MOST_CATEGORIES}."
                )

    def _check_overlap(self) -> None:
        if twice := [name for name, count in Counter(self.columns).items() if count > 1]:
            raise DataError(
                f"Each column can have only one role, but {listed(map(quoted, twice), most=3)} "
                "would be used twice."
            )
        names = Counter(group.name for group in (*self.predictors, *self.covariates))
        if twice := [name for name, count in names.items() if count > 1]:
            raise DataError(f"Two groups are called {quoted(twice[0])}. Rename one of them.")

    def in_words(self) -> list[tuple[str, str]]:
        groups = [
            group.name
            if group.is_column
            else f"{group.name} ({counted(len(group.columns), 'column')})"
            for group in self.predictors
        ]
        counts = "; ".join(f"{name}: {count}" for name, count in self.components.items())
        return [
            ("Outcome", self.outcome or ""),
            ("Predictors", listed(groups, most=12)),
            ("Covariates, in order", ", ".join(c.in_words for c in self.covariates) or "None"),
            *self.validation_in_words(),
            *([("Components set by you", counts)] if counts else []),
        ]
