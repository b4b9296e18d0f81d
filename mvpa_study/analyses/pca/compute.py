"""The settings of a PCA, and running it."""

from dataclasses import dataclass
from typing import ClassVar

from pydantic import Field

from mvpa_core import PCA, DataError, pca
from mvpa_study.analyses.method import Report, silently
from mvpa_study.analyses.pls.settings import RESCALE_NET, STANDARDIZE
from mvpa_study.analyses.role_settings import RoleName, RoleSettings, RoleText
from mvpa_study.modelling.prepared import Prepared
from mvpa_study.tables.table import Table

FEWEST_ROWS = 4


class PCASettings(RoleSettings):
    ROLES: ClassVar[dict[RoleName, RoleText]] = {
        "predictors": RoleText("Variables", "With none chosen, all numbers are used."),
        "covariates": RoleText(
            "Adjust for", "Optional. Taken out of every variable first.", offer="variables"
        ),
    }

    n_components: int = Field(
        default=10, ge=2, le=50, title="Components", description="How many to compute and show."
    )
    standardize: bool = STANDARDIZE
    rescale_net: bool = RESCALE_NET

    def in_words(self) -> list[tuple[str, str]]:
        once = "Standardized" + " once, before adjustment" * bool(self.covariates)
        return [*self.roles_in_words(), ("Scaling", once if self.standardize else "Centred")]


@dataclass(frozen=True)
class PCAResult:
    settings: PCASettings
    prepared: Prepared
    fit: PCA
    row_labels: list[str]


def analyse_pca(table: Table, settings: PCASettings, report: Report = silently) -> PCAResult:
    settings.check(table.outline)
    settings = settings.completed(table.outline)
    prepared = Prepared(
        table,
        None,
        settings.predictor_columns,
        settings.covariates,
        standardize=settings.standardize,
        rescale_net=settings.rescale_net,
        fewest_rows=FEWEST_ROWS,
    )
    if len(prepared.predictors) < 2:
        raise DataError("A PCA needs at least two variables that vary.")
    report(0.3, "Finding the components")
    fit = pca(prepared.net_predictors(), standardize=False, n_components=settings.n_components)
    return PCAResult(settings, prepared, fit, table.row_names.labels(prepared.sample.rows))
