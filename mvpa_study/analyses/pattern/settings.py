"""The settings of a pattern analysis, and the models that follow from them."""

from typing import ClassVar

from mvpa_study.analyses.role_settings import (
    OUTCOME,
    PREDICTORS,
    AdjustingSettings,
    RoleName,
    RoleText,
)

UNADJUSTED = "Unadjusted"
CHECK = "Residual-confounding check"


class PatternSettings(AdjustingSettings):
    ROLES: ClassVar[dict[RoleName, RoleText]] = {
        "outcome": OUTCOME,
        "predictors": PREDICTORS,
        "covariates": RoleText(
            "Covariates",
            "Optional. Adjusted for from the top down: confounders first, then mediators.",
            offer="variables",
        ),
    }

    def step_name(self, n_covariates: int) -> str:
        names = ", ".join(covariate.name for covariate in self.covariates[:n_covariates])
        return f"Adjusted for {names}" if names else UNADJUSTED

    @property
    def model_names(self) -> list[str]:
        return [
            *super().model_names,
            *(self.step_name(step) for step in range(len(self.covariates) + 1)),
            *([CHECK] if any(covariate.is_summarized for covariate in self.covariates) else []),
        ]
