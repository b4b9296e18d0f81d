"""Missing values: their patterns, tests of whether they are random, and multiple imputation."""

from mvpa_core.missing.imputation import impute
from mvpa_core.missing.jamshidian_jalal import JamshidianJalalTest, jamshidian_jalal_test
from mvpa_core.missing.little import LittleTest, little_test
from mvpa_core.missing.patterns import MissingPatterns, missing_patterns, patterns_of
from mvpa_core.missing.pooling import Imputations

__all__ = [
    "Imputations",
    "JamshidianJalalTest",
    "LittleTest",
    "MissingPatterns",
    "impute",
    "jamshidian_jalal_test",
    "little_test",
    "missing_patterns",
    "patterns_of",
]
