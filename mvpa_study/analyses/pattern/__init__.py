"""Pattern analysis: crude and adjusted association patterns of one outcome, in one run."""

from mvpa_study.analyses.method import Method
from mvpa_study.analyses.pattern.compute import analyse_pattern
from mvpa_study.analyses.pattern.findings import pattern_findings
from mvpa_study.analyses.pattern.settings import Covariate, PatternSettings
from mvpa_study.example import OUTCOME, simulate_cohort


def example_settings() -> PatternSettings:
    _, (adiposity, activity, lipoproteins) = simulate_cohort()
    return PatternSettings().with_roles(
        outcome=OUTCOME,
        predictors=(adiposity, activity),
        covariates=(
            Covariate(name="Age", columns=("Age",)),
            Covariate(name="Sex", columns=("Sex",), entry="categories"),
            Covariate(name=lipoproteins.name, columns=lipoproteins.columns, entry="target"),
        ),
    )


PATTERN = Method("pattern", PatternSettings, analyse_pattern, pattern_findings, example_settings)

__all__ = ["PATTERN", "Covariate", "PatternSettings", "analyse_pattern", "pattern_findings"]
