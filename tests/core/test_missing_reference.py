"""Agreement with naniar, MissMech and mice on the spinal cord data."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from mvpa_core import pca
from mvpa_core.components import imputation_stability
from mvpa_core.missing import (
    Imputations,
    impute,
    jamshidian_jalal_test,
    little_test,
    missing_patterns,
)
from mvpa_core.missing.jamshidian_jalal import compare_groups, f_statistics

agree = partial(np.testing.assert_allclose, rtol=0, atol=1e-9)


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/components/expected.json").read_text())


@pytest.fixture(scope="module")
def rats(shared):
    return pd.read_csv(shared / "reference/components/incomplete.csv").to_numpy()


@pytest.fixture(scope="module")
def from_mice(shared, rats):
    cells = pd.read_csv(shared / "reference/components/imputations.csv")
    return Imputations(
        rows=cells.row.to_numpy(),
        columns=cells.column.to_numpy(),
        values=cells.filter(like="imp").to_numpy().T,
        is_category=np.zeros(rats.shape[1], dtype=bool),
        kept_rows=np.arange(len(rats)),
        notes=(),
    )


def test_patterns(rats, reference):
    found = missing_patterns(rats)
    assert list(found.per_variable) == reference["missing"]["per_variable"]
    spelled = ["".join(map(str, pattern)) for pattern in found.patterns.astype(int)]
    assert dict(zip(spelled, found.counts, strict=True)) == reference["missing"]["patterns"]


def test_little(rats, reference):
    case, found = reference["missing"]["little"], little_test(rats)
    agree([found.statistic, found.p_value], [case["statistic"], case["p"]], atol=1e-6)
    assert (found.df, found.n_patterns) == (case["df"], case["patterns"])


def test_jamshidian_jalal(rats, from_mice, reference):
    case, patterns = reference["missing"]["jamshidian_jalal"], missing_patterns(rats)
    assert list(jamshidian_jalal_test(rats, rng=0).group_sizes) == case["group_sizes"]
    common = patterns.pattern_of_row < len(case["group_sizes"])
    groups = patterns.pattern_of_row[common]
    distances = f_statistics(from_mice.tables(rats)[0][common], groups)
    agree(distances.sum(), case["f_sum"])
    agree(compare_groups(distances, groups)[0], case["standardized"])


def test_pooling_and_stability(rats, from_mice, reference):
    case = reference["imputation"]
    found = imputation_stability(from_mice.working_table(rats), from_mice.tables(rats), 3)
    agree(found.working_explained, case["vaf_mean_data"])
    agree(found.pooled_explained, case["vaf_mean_correlation"])
    agree(found.pooled_loadings, case["loadings_mean_correlation"])
    agree(found.loadings.mean, case["aligned_mean"])
    agree(found.loadings.sd, case["aligned_sd"])
    indexes = {"congruence": "congruence", "pearson": "r", "rmse": "rmse", "cattell": "s"}
    for ours, theirs in indexes.items():
        agree(getattr(found.similarity, ours).mean, case["pairwise_similarity_mean"][theirs])


def test_our_own_imputations(rats, reference):
    case, imputations = reference["monte_carlo"]["imputation"], impute(rats, rng=1)
    tables = np.array(imputations.tables(rats))
    found = {
        "vaf": [pca(table).explained[:3] for table in tables],
        "column_mean": tables.mean(axis=1)[:, case["columns"]],
        "column_sd": tables.std(axis=1, ddof=1)[:, case["columns"]],
    }
    for key, values in found.items():
        error = np.abs(np.mean(values, axis=0) - case[key]["value"])
        assert (error <= case[key]["tolerance"]).all(), key
    percent = 100 * pca(imputations.working_table(rats)).explained[:3]
    agree(percent, reference["published"]["vaf_percent"], atol=0.3)
