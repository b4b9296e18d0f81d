"""The settings of one PLS model, and fitting it."""

from dataclasses import dataclass
from typing import ClassVar, Self

from pydantic import Field

from mvpa_core import DataError, Distances, PLSModel, PLSPath, fit_pls, pls_path, row_distances
from mvpa_study.analyses.method import Report, silently
from mvpa_study.analyses.pls.settings import RESCALE_NET, ValidationSettings
from mvpa_study.analyses.pls.validated import ValidatedModel, validated_model
from mvpa_study.analyses.role_settings import OUTCOME, PREDICTORS, RoleName, RoleSettings, RoleText
from mvpa_study.modelling.covariates import MOST_COMPONENTS
from mvpa_study.modelling.prepared import Prepared
from mvpa_study.modelling.rows import FEWEST_ROWS
from mvpa_study.records import Name
from mvpa_study.tables.outline import Outline
from mvpa_study.tables.table import Table


class PLSSettings(RoleSettings, ValidationSettings):
    ROLES: ClassVar[dict[RoleName, RoleText]] = {"outcome": OUTCOME, "predictors": PREDICTORS}

    validated: bool = Field(
        default=True,
        title="Monte Carlo validation",
        description="Chooses the number of components, and gives limits and a held-out R².",
    )
    n_components: int | None = Field(
        default=None,
        ge=0,
        le=MOST_COMPONENTS,
        title="Components",
        description="Automatic takes the number that validation chooses.",
    )
    scale_from_full_data: bool = Field(
        default=False,
        title="SD from all rows",
        description="Standardizes every split by the whole data’s deviations, and not its own.",
    )
    rescale_net: bool = RESCALE_NET

    def with_roles(self, **roles: object) -> Self:
        """A number of components that was typed for other variables is forgotten."""
        changed = super().with_roles(**roles)
        same = (changed.outcome, changed.predictors) == (self.outcome, self.predictors)
        return changed if same or not self.validated else changed.changed(n_components=None)

    def check(self, outline: Outline) -> None:
        super().check(outline)
        if not self.validated and self.n_components is None:
            raise DataError("Without validation, type the number of components.")

    def in_words(self) -> list[tuple[str, str]]:
        scaling, validation = self.validation_in_words()
        count = "Chosen by validation" if self.n_components is None else str(self.n_components)
        extras = [
            *["net data again"] * self.rescale_net,
            *["by the SD of all rows"] * self.scale_from_full_data,
        ]
        return [
            *self.roles_in_words(),
            ("Scaling", ", ".join(["Standardized", *extras])) if self.standardize else scaling,
            validation if self.validated else ("Validation", "None"),
            ("Components", count),
        ]


@dataclass(frozen=True)
class PLSResult:
    """Fits are to prepared.data, and so in standard deviations if the settings standardize."""

    settings: PLSSettings
    table: Table
    prepared: Prepared
    fit: PLSModel
    path: PLSPath
    validated: ValidatedModel | None
    distances: Distances

    @property
    def outcome(self) -> Name:
        return self.prepared.variables[0]

    @property
    def predictors(self) -> list[str]:
        return self.prepared.variables[1:]


def analyse_pls(table: Table, settings: PLSSettings, report: Report = silently) -> PLSResult:
    settings.check(table.outline)
    prepared = Prepared(
        table,
        settings.outcome,
        settings.predictor_columns,
        standardize=settings.standardize,
        rescale_net=settings.rescale_net,
        fewest_rows=FEWEST_ROWS if settings.validated else 3,
    )
    X, y, validated = prepared.data[:, 1:], prepared.data[:, 0], None
    if settings.validated:
        validated = validated_model(
            "PLS model",
            prepared.variables[1:],
            prepared.data,
            settings,
            standardize=prepared.rescale_in_splits,
            override=settings.n_components,
            report=report,
            rows_to_split=prepared.independent_rows(list(range(len(prepared.variables)))),
            scale_from_full_data=settings.scale_from_full_data,
            more_limits=True,
        )
    fit = (
        validated.fit if validated else fit_pls(X, y, settings.n_components or 0, standardize=False)
    )
    most = len(validated.fractions) - 1 if validated else fit.n_components
    report(1.0, "Finding rows that stand out")
    path = pls_path(X, y, most, standardize=False)
    return PLSResult(settings, table, prepared, fit, path, validated, row_distances(fit, X, y))
