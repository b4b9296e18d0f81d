"""How far a pattern can be trusted: honest performance, permutation tests and contrasts."""

from mvpa_core.inference.attenuation import Attenuation, attenuation
from mvpa_core.inference.chain import Chain, Covariate, PrincipalScores, TargetScore
from mvpa_core.inference.classification import Classification, Rate, event_indicator
from mvpa_core.inference.clusters import ClusterSummary, describe_clusters
from mvpa_core.inference.contrasts import Contrast, PatternContrast
from mvpa_core.inference.limits import pattern_limits
from mvpa_core.inference.performance import CrossValidation, Performance, cross_validate
from mvpa_core.inference.permutation import PermutationTest, permutation_test
from mvpa_core.inference.subgroups import compare_patterns
from mvpa_core.inference.validation import validate_chain

__all__ = [
    "Attenuation",
    "Chain",
    "Classification",
    "ClusterSummary",
    "Contrast",
    "Covariate",
    "CrossValidation",
    "PatternContrast",
    "Performance",
    "PermutationTest",
    "PrincipalScores",
    "Rate",
    "TargetScore",
    "attenuation",
    "compare_patterns",
    "cross_validate",
    "describe_clusters",
    "event_indicator",
    "pattern_limits",
    "permutation_test",
    "validate_chain",
]
