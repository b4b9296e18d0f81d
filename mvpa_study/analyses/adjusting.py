"""Validating the models of a run, and turning its covariates into what is projected out."""

from dataclasses import dataclass, field

from mvpa_core import CovariateProjection
from mvpa_core.checks import Floats
from mvpa_study.analyses.method import Report
from mvpa_study.analyses.pls.validated import ValidatedModel, validated_model
from mvpa_study.analyses.role_settings import AdjustingSettings
from mvpa_study.modelling.covariates import Covariate
from mvpa_study.modelling.prepared import Prepared


@dataclass(frozen=True)
class Adjustment:
    """A covariate as it is projected out."""

    covariate: Covariate
    values: Floats  # (n_samples, k)
    label: str  # says what counts as high
    score_model: ValidatedModel | None = None
    share_of_group: float = 1.0  # of the variance of the covariate's columns, held by its scores


@dataclass
class Modeller:
    """Fits the models that the settings name, under one progress bar."""

    prepared: Prepared
    settings: AdjustingSettings
    report: Report
    _progress: float = field(default=0.0, init=False)

    def adjustment(self, covariate: Covariate) -> Adjustment:
        model = None
        if covariate.entry == "target":
            model = self.fit(covariate.score_model, self.prepared.members(covariate))
        values, label, share = self.prepared.entered(covariate, model.fit if model else None)
        return Adjustment(covariate, values, label, model, share)

    def review(self, adjustment: Adjustment, rank: int) -> None:
        """Make a note of a covariate that took nothing out."""
        if rank:
            return
        name, model = adjustment.covariate.name, adjustment.score_model
        self.prepared.notes.append(
            f"The model of {name} has 0 components, so there is no score to adjust for."
            if model and not model.fit.n_components
            else f"{name} was skipped: it has no variation beyond the covariates before it."
        )

    def fit(
        self, name: str, predictors: list[int], projection: CovariateProjection | None = None
    ) -> ValidatedModel:
        """Model a projection's net data, which are never rescaled, or else the unadjusted data."""
        names, columns, prepared = self.settings.model_names, [0, *predictors], self.prepared

        def report(fraction: float, message: str) -> None:
            # More splits can be called for at any time, but the bar never goes back.
            self._progress = max(self._progress, (names.index(name) + fraction) / len(names))
            self.report(self._progress, message)

        return validated_model(
            name,
            [prepared.variables[index] for index in predictors],
            (projection.net if projection else prepared.data)[:, columns],
            self.settings,
            standardize=prepared.rescale_in_splits and not projection,
            override=self.settings.components.get(name),
            report=report,
            rows_to_split=prepared.independent_rows(columns, projection),
        )
