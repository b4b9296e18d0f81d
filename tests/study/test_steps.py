"""Every step gives the right cells, or says why it cannot."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from mvpa_core import DataError
from mvpa_study.steps.gaps import DropFlat, DropGaps, Impute
from mvpa_study.steps.new_columns import Composite, Encode, Pairs, Rename
from mvpa_study.steps.recipe import apply_step
from mvpa_study.steps.reshaping import Transpose, joined
from mvpa_study.steps.subsets import Columns, Compare, Levels, Range, Rows
from mvpa_study.steps.transforms import Log, Normalize, Offset, Root, Scale, Square

SMALL = "id,a,b,c,sex\nP,1,2,7,F\nQ,4,,1,M\nR,9,5,2.5,\nS,2.5,11,3,F\n"


@pytest.fixture(scope="module")
def small(read):
    return read(SMALL)


def after(table, *steps):
    for step in steps:
        table = apply_step(table, step)
    return table


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (Log(base="e"), np.log),
        (Log(base="2", offset=1), lambda x: np.log2(x + 1)),
        (Log(), np.log10),
        (Root(), np.sqrt),
        (Root(degree=3), np.cbrt),
        (Square(), np.square),
        (Offset(value=-2), lambda x: x - 2),
        (Offset(how="minimum", value=1), lambda x: x - x.min() + 1),
        (Scale(), lambda x: (x - x.mean()) / x.std()),
        (Scale(how="centre"), lambda x: x - x.mean()),
        (Scale(how="pareto"), lambda x: (x - x.mean()) / x.std() ** 0.5),
        (Scale(how="deviation"), lambda x: x / x.std()),
        (Scale(how="maximum"), lambda x: x / x.max()),
        (Scale(how="range"), lambda x: (x - x.min()) / (x.max() - x.min())),
        (Normalize(how="median"), lambda x: x.div(x.median(axis=1), axis=0)),
        (Normalize(how="quotient"), lambda x: x.div((x / x.median()).median(axis=1), axis=0)),
        (Impute(how="mean"), lambda x: x.fillna(x.mean())),
        (Impute(), lambda x: x.fillna(x.median())),
        (Impute(how="mode"), lambda x: x.fillna(2)),
        (Impute(columns=["b"], how="constant", value="0,5"), lambda x: x.fillna(0.5)),
        (Impute(columns=["b"], how="half_limit"), lambda x: x.fillna(1)),
        (Impute(columns=["b"], how="half_limit", value="0.2"), lambda x: x.fillna(0.1)),
    ],
    ids=lambda value: getattr(value, "in_words", ""),
)
def test_numbers_agree_with_pandas(small, step, expected):
    before = small.frame[["a", "b", "c"]].copy()
    pd.testing.assert_frame_equal(after(small, step).frame[["a", "b", "c"]], expected(before))
    assert small.numbers(["a", "b", "c"]) == approx(before.to_numpy(), nan_ok=True)


def test_sums_and_log_ratios_of_rows(small):
    parts = small.frame[["a", "c"]]
    shares = after(small, Normalize(leave_out=["b"])).frame[["a", "c"]]
    assert shares.to_numpy() == approx(parts.div(parts.sum(axis=1), axis=0).to_numpy())
    ratios = after(small, Normalize(how="log_ratio", columns=["a", "c"])).frame
    assert ratios.a.to_numpy() == approx(np.log(parts.a / np.sqrt(parts.a * parts.c)))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Offset(value=-2), Log()], "“a” has 1 negative, “b” has 1 zero .* more than 1 first"),
        ([Offset(value=-2), Root()], "“a” has 1 negative and “c” has 1 negative"),
        ([Normalize()], "gaps in “b”"),
        ([Log(columns=["sex"])], "“sex” holds text"),
        ([Log(columns=["z"])], "no column “z”"),
        ([Offset(value=-1), Pairs(how="ratio")], "“c” is 0 in Q"),
        ([Pairs(columns=["a", "b"])] * 2, "already a column “a × b”"),
        ([Rename(column="a", name="b")], "already a column “b”"),
        ([Compare(column="a", value=99)], "no rows"),
        ([Range(column="a", low=3, high=1)], "lower end"),
        ([Levels(column="sex", levels=["X"])], "no level “X”"),
        ([Rows(rows=["Z"])], "no row “Z”"),
        ([Transpose()], "“sex” holds text"),
        ([Square()] * 6, "larger than"),
        ([Compare(column="a")], "Fill in “Value”"),
    ],
)
def test_refusals_name_the_cause(small, steps, message):
    with pytest.raises(DataError, match=message):
        after(small, *steps)


def test_a_faulty_column_is_never_skipped_in_silence(read):
    table = read("id,crp,bmi\nA,<0.2,20\nB,2.4,21\nC,0.6,22\nD,4.1,23\n")
    with pytest.raises(DataError, match="“crp” has 1 value past"):
        after(table, Log())
    assert after(table, Rows(rows=["A"]), Log()).frame.crp[0] == approx(np.log10(2.4))


@given(order=st.permutations(["no diabetes", "diabetes", "no diabetes", "diabetes", ""]))
def test_the_reference_level_does_not_depend_on_row_1_and_gaps_stay(read, order):
    table = after(read("x,dm\n" + "".join(f"1,{value}\n" for value in order)), Encode())
    expected = [{"diabetes": 1, "no diabetes": 0}.get(value, np.nan) for value in order]
    assert table.cells["dm: diabetes vs no diabetes"] == approx(expected, nan_ok=True)


def test_categories_get_a_column_per_level(read):
    table = read("x,site\n" + "1,B\n2,A\n3,C\n" * 2)
    assert list(after(table, Encode(reference="B")).cells)[2:] == ["site: A vs B", "site: C vs B"]
    assert after(table, Encode(every_level=True)).frame.iloc[:, 2:].sum(axis=1).eq(1).all()


def test_yes_and_blank_is_never_guessed(read):
    table = read("x,smokes\n1,yes\n2,\n3,yes\n4,\n")
    for step in (Encode(), Impute()):
        with pytest.raises(DataError, match="only “yes”"):
            after(table, step)
    coded = after(table, Impute(how="constant", value="no"), Encode())
    assert coded.cells["smokes: yes vs no"].tolist() == [1, 0, 1, 0]


def test_gaps_are_filled_by_type_and_counted(read):
    coded = after(read("x,smokes\n1,yes\n2,no\n3,yes\n4,\n5,yes\n"), Encode())
    filled = after(coded, Impute(how="mean"))
    assert filled.frame.iloc[3].tolist() == [4, "yes", 1]
    assert "Fills 2 gaps" in filled.outline.applied[-1].effect
    assert "count as measured" in filled.outline.cautions(["smokes"])[0]


def test_dropping(small, read):
    assert after(small, DropGaps()).frame.id.tolist() == ["P", "S"]
    assert after(small, DropGaps(most=25)).outline.n_rows == 4
    assert list(after(small, DropGaps(drop="columns", most=24)).cells) == ["id", "a", "c"]
    flat = read("a,b,c,d\n1,5,1.0,x\n2,5,1.1,x\n9,5,1.2,x\n")
    assert list(after(flat, DropFlat()).cells) == ["a", "c"]
    assert list(after(flat, DropFlat(deviation=0.2)).cells) == ["a"]


def test_new_columns(small):
    a, b, c = (small.frame[name] for name in "abc")
    steps = [
        Pairs(columns=["a", "c"], how=how) for how in ("product", "sum", "difference", "ratio")
    ]
    made = after(small, *steps, Composite(higher=["a", "b"], lower=["c"])).frame
    score = ((a - a.mean()) / a.std() + (b - b.mean()) / b.std() - (c - c.mean()) / c.std()) / 3
    expected = np.transpose([a * c, a + c, a - c, a / c, score])
    assert made.iloc[:, 5:].to_numpy() == approx(expected, nan_ok=True)


def test_generated_columns_are_limited(as_table):
    with pytest.raises(DataError, match="add 11,175 columns, and the limit"):
        after(as_table(pd.DataFrame(np.eye(3, 150)).add_prefix("x")), Pairs())


@given(
    ages=st.lists(st.integers(90, 120) | st.none(), min_size=1, max_size=30),
    action=st.sampled_from(["keep", "remove"]),
)
def test_a_range_holds_every_decimal_in_it(read, ages, action):
    ages = [100, 110, 50, *ages]
    table = read("x,age\n" + "".join(f"1,{age / 10 if age else ''}\n" for age in ages))
    kept = after(table, Range(column="age", low=10, high=11, action=action))
    inside = [age is not None and 100 <= age <= 110 for age in ages]
    expected = [row for row, hit in enumerate(inside, start=1) if hit == (action == "keep")]
    assert kept.row_numbers.tolist() == expected
    assert f"Removes {len(ages) - len(expected)} row" in kept.outline.applied[0].effect


@pytest.mark.parametrize(
    ("step", "ids"),
    [
        (Compare(column="a", test=">", value=2.5), "QR"),
        (Compare(column="a", test="<=", value=2.5), "PS"),
        (Compare(column="b", test="!=", value=5), "PS"),
        (Compare(column="b", test="=", value=5, action="remove"), "PQS"),
        (Compare(column="b", against="median"), "RS"),
        (Compare(column="b", against="mean", test="<"), "PR"),
        (Levels(column="sex", levels=["F"]), "PS"),
        (Levels(column="a", levels=["4", "2.5"], action="remove"), "PR"),
        (Rows(rows=["Q", "row 4"]), "PR"),
    ],
)
def test_filters(small, step, ids):
    assert "".join(after(small, step).frame.id) == ids


def test_row_numbers_survive_filters(read):
    table = read("x,y\n1,1\n2,2\n3,3\n4,4\n")
    step = Rows(rows=["row 3"]).anchored(table.outline)
    assert after(table, Compare(column="x", value=2), step).frame.x.tolist() == [2, 4]


def test_transposing_twice_changes_nothing(small):
    numbers = after(small, Columns(columns=["a", "b", "c"]))
    back = after(numbers, Transpose(), Transpose(), Rename(column="Variable", name="id"))
    pd.testing.assert_frame_equal(back.frame, numbers.frame)


def test_a_join_reports_what_does_not_match(read):
    visits = read("id,x\n007,1\n012,2\n012,3\n020,4\n")
    lab = read("id,x,site\n12,20,B\n7,70,A\n99,5,A\n,6,B\n")
    table, effect = joined(visits, lab, "lab", matched_only=False)
    assert table.frame.fillna({"x (lab)": 0, "site": ""}).iloc[:, 2:].to_numpy().tolist() == [
        [70, "A"],
        [20, "B"],
        [20, "B"],
        [0, ""],
    ]
    for part in ["given gaps: 020", "“lab”: 99 and row 4", "same values: 012", "them: x (lab)"]:
        assert part in effect
    assert joined(visits, lab, "lab", matched_only=True).table.outline.n_rows == 3
    with pytest.raises(DataError, match=r"repeated in “visits”.*012"):
        joined(lab, visits, "visits", matched_only=False)
