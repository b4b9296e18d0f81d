"""Clusters, yes-or-no outcomes, tests and comparisons, for the Pattern analysis and PLS tabs."""
