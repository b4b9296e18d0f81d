"""Running a pattern analysis: the group scores, a model after each covariate, and the checks."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mvpa_core import (
    CovariateProjection,
    DataError,
    covariate_correlations,
    pca,
    project_covariates,
    total_model,
)
from mvpa_core.checks import Floats, constant_columns
from mvpa_core.scaling import centre, sums_of_squares
from mvpa_study.analyses.method import Report, silently
from mvpa_study.analyses.pattern.result import Adjustment, PatternResult, Step
from mvpa_study.analyses.pattern.settings import CHECK, Covariate, PatternSettings
from mvpa_study.analyses.pls.validated import ValidatedModel, validated_model
from mvpa_study.analyses.rows import complete_rows
from mvpa_study.phrases import counted, listed, quoted
from mvpa_study.tables.describe import MOST_CATEGORIES
from mvpa_study.tables.table import Table

RESIDUAL_COMPONENTS = 10
FEWEST_FREE_ROWS = 6
# Covariates that use up less than this share of the rows tie the net rows too weakly to matter,
# and the people themselves are split, as in the published method.
WEAKLY_TIED = 0.01


def analyse_pattern(
    table: Table, settings: PatternSettings, report: Report = silently
) -> PatternResult:
    settings.check(table.outline)
    frame, sample = complete_rows(table, settings.columns)
    groups = [*settings.predictor_groups, *settings.covariates]
    group_of = {name: group.name for group in groups for name in group.columns}
    run = _Run(frame, settings, report)
    adjustments = [run.adjustment(covariate) for covariate in settings.covariates]
    final = run.project(adjustments)
    steps, residuals = run.steps(adjustments, final)
    check = run.check(final)
    return PatternResult(
        settings=settings,
        sample=sample,
        variables=run.variables,
        variances=sums_of_squares(run.data),
        group_of=group_of,
        adjustments=adjustments,
        correlations=covariate_correlations(
            [*(each.values for each in adjustments), run.data[:, 0]]
        ),
        steps=steps,
        check=check,
        residual_pca=pca(residuals, standardize=False, n_components=RESIDUAL_COMPONENTS)
        if residuals.any()
        else None,
        notes=[*table.outline.cautions(settings.columns), *run.notes],
    )


class _Run:
    """The scaled data of one run, and the notes and progress that build up as it goes."""

    def __init__(self, frame: pd.DataFrame, settings: PatternSettings, report: Report) -> None:
        self.frame, self.settings, self._report = frame, settings, report
        self.notes: list[str] = []
        self._progress = 0.0
        outcome = str(settings.outcome)
        predictors = [name for group in settings.predictor_groups for name in group.columns]
        numeric = set(frame.select_dtypes("number"))
        others = [
            name
            for covariate in settings.covariates
            for name in covariate.columns
            if name in numeric and covariate.entry != "categories"
        ]
        names = np.array([outcome, *predictors, *others], dtype=object)
        values = frame[names].to_numpy()
        varies = ~constant_columns(values)
        if not varies[0]:
            raise DataError(f"The outcome {quoted(outcome)} has the same value in every row used.")
        self.n_predictors = int(varies[1 : len(predictors) + 1].sum())
        if not self.n_predictors:
            raise DataError("Every predictor has the same value in every row used.")
        if not varies.all():
            self.notes.append(
                f"Left out for not varying in the rows used: {listed(names[~varies])}."
            )
        self.variables: list[str] = names[varies].tolist()
        self._position = {name: index for index, name in enumerate(self.variables)}
        self.data = centre(values[:, varies], standardize=settings.standardize)

    def adjustment(self, covariate: Covariate) -> Adjustment:
        if not covariate.is_summarized:
            return self._as_given(covariate)
        members = self._members(covariate)
        if not members:
            raise DataError(f"No column of {quoted(covariate.name)} varies in the rows used.")
        if covariate.entry == "components":
            found = pca(
                self.data[:, members], standardize=False, n_components=covariate.n_components
            )
            if len(found.explained) < covariate.n_components:
                self.notes.append(
                    f"{covariate.name} has only {counted(len(found.explained), 'component')}."
                )
            label = f"{covariate.name} ({counted(len(found.explained), 'PC')})"
            return Adjustment(covariate, found.scores, label, None, float(found.explained.sum()))
        model = self._fit(covariate.score_model, members)
        target = model.fit.target
        label = f"{covariate.name} score"
        return Adjustment(covariate, target.scores[:, None], label, model, target.explained_x)

    def project(self, adjustments: list[Adjustment]) -> CovariateProjection:
        return project_covariates(self.data, [each.values for each in adjustments])

    def steps(
        self, adjustments: list[Adjustment], final: CovariateProjection
    ) -> tuple[list[Step], Floats]:
        """Fit a model after each covariate. Also returns the predictors' final residuals."""
        predictors = list(range(1, self.n_predictors + 1))
        self._check_room(adjustments, final)
        steps: list[Step] = []
        for count in range(len(adjustments) + 1):
            name = self.settings.step_name(count)
            projection = final if count == len(adjustments) else self.project(adjustments[:count])
            if count:
                self._review(adjustments[count - 1], projection)
            unchanged = count and not projection.ranks[-1]
            if (
                unchanged
                and not steps[-1].model.overridden
                and name not in self.settings.components
            ):
                model = replace(steps[-1].model, name=name)
            else:
                model = self._fit(name, predictors, projection)
            total = total_model(projection, model.fit.target.scores)
            steps.append(Step(model, total.variance_fraction))
        emptied = [self.variables[i] for i in predictors if not final.net[:, i].any()]
        if emptied:
            self.notes.append(
                f"The covariates explain all of {listed(emptied)}, so no association is left."
            )
        return steps, total.residuals[:, predictors]

    def check(self, projection: CovariateProjection) -> Step | None:
        """Refit with what the scores left of their groups among the predictors."""
        summarized = [each for each in self.settings.covariates if each.is_summarized]
        if not summarized:
            return None
        members = [index for covariate in summarized for index in self._members(covariate)]
        model = self._fit(CHECK, [*range(1, self.n_predictors + 1), *members], projection)
        return Step(model, total_model(projection, model.fit.target.scores).variance_fraction)

    def _members(self, covariate: Covariate) -> list[int]:
        return [self._position[name] for name in covariate.columns if name in self._position]

    def _as_given(self, covariate: Covariate) -> Adjustment:
        parts, label = [], covariate.name
        for name in covariate.columns:
            column = self.frame[name]
            if covariate.entry == "categories" or column.dtype == "str":
                codes, levels = pd.factorize(column, sort=True)
                if len(levels) > min(MOST_CATEGORIES, len(column) // 2):
                    raise DataError(
                        f"{quoted(name)} has {len(levels):,} different values in {len(column):,} "
                        "rows, too many to adjust for as categories."
                    )
                parts.append(codes[:, None] == np.arange(len(levels)))
                if len(levels) == 2 and len(covariate.columns) == 1:
                    high, low = (v if isinstance(v, str) else f"{v:g}" for v in levels[::-1])
                    label = f"{covariate.name} ({high} vs {low})"
            else:
                parts.append(column.to_numpy()[:, None])
        return Adjustment(covariate, np.hstack(parts).astype(float), label)

    def _check_room(self, adjustments: list[Adjustment], projection: CovariateProjection) -> None:
        """Refuse, before any long fit, covariates that leave nothing to model."""
        if sum(projection.ranks) > max(0, len(self.data) - FEWEST_FREE_ROWS):
            raise DataError(
                f"The covariates use up {sum(projection.ranks):,} degrees of freedom of "
                f"{len(self.data):,} rows. Use fewer, or enter a large group by its target score."
            )
        predictors = slice(1, self.n_predictors + 1)
        for part, what in [(slice(1), "the outcome"), (predictors, "every predictor")]:
            if not projection.net[:, part].any():
                culprit = adjustments[projection.variance_fraction[:-1, part].sum(axis=1).argmax()]
                raise DataError(
                    f"The covariates explain all of {what}, so nothing is left to model. "
                    f"Check {quoted(culprit.covariate.name)}."
                )

    def _review(self, adjustment: Adjustment, projection: CovariateProjection) -> None:
        if projection.ranks[-1]:
            return
        name, model = adjustment.covariate.name, adjustment.score_model
        if model and not model.fit.n_components:
            self.notes.append(
                f"The model of {name} has 0 components, so there is no score to adjust for."
            )
        else:
            self.notes.append(
                f"{name} was skipped: it has no variation beyond the covariates before it."
            )

    def _fit(
        self, name: str, predictors: list[int], projection: CovariateProjection | None = None
    ) -> ValidatedModel:
        """Model a projection's net data, which are never rescaled, or else the unadjusted data."""
        names, columns = self.settings.model_names, [0, *predictors]

        def report(fraction: float, message: str) -> None:
            # More splits can be called for at any time, but the bar never goes back.
            self._progress = max(self._progress, (names.index(name) + fraction) / len(names))
            self._report(self._progress, message)

        rows_to_split = None
        if projection and sum(projection.ranks) >= WEAKLY_TIED * len(self.data):
            rows_to_split = projection.independent_rows()[:, columns]
        return validated_model(
            name,
            [self.variables[index] for index in predictors],
            (projection.net if projection else self.data)[:, columns],
            self.settings,
            standardize=self.settings.standardize and not projection,
            override=self.settings.components.get(name),
            report=report,
            rows_to_split=rows_to_split,
        )
