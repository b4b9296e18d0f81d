"""Deciding whether a column that was read as text holds numbers or categories."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvpa_study.phrases import listed, quoted
from mvpa_study.reading.header import RawTable
from mvpa_study.reading.numbers import MISSING_AMONG_NUMBERS, OTHER_MARK, PAST_LIMIT, parse_numbers
from mvpa_study.tables.table import row_labels


@dataclass(frozen=True)
class Typed:
    values: "pd.Series[float] | pd.Series[str]"
    note: str | None = None
    problem: str | None = None


def type_text(text: "pd.Series[str]", raw: RawTable, ids: "pd.Series[str] | None") -> Typed:
    name, decimal = quoted(text.name), raw.options.decimal or "."
    values = text.mask(text.str.lower().isin(MISSING_AMONG_NUMBERS))
    if values.dropna().str.endswith("%").all():
        values = values.str.rstrip("% \u00a0")
    n_values, remarks = values.count(), []
    usual, other = parse_numbers(values, decimal), parse_numbers(values, OTHER_MARK[decimal])

    if n_values and usual.count() == other.count() == n_values and not usual.equals(other):
        twofold = values[usual.notna() & (usual != other)]
        example = str(twofold.iloc[0])
        if _is_in_doubt(example, raw, throughout=len(twofold) == n_values):
            problem = (
                f"{name} holds values such as {quoted(example)}, where the mark could stand for "
                "decimals or for thousands. Choose the decimal mark on the Import tab."
            )
            return Typed(text, problem=problem)
        if decimal not in example:
            remarks.append(f"{quoted(example)} is read as {usual[twofold.index[0]]:.0f}")
    for numbers in (usual, other):
        if numbers.count() == n_values and (n_values or not text.count()):
            if len(words := text[values.isna()].dropna().unique()):
                remarks.append(f"{listed(map(quoted, words))} is read as a gap")
            return Typed(numbers, f"In {name}, {listed(remarks)}." if remarks else None)

    numbers = max(usual, other, key=lambda parsed: parsed.count())
    stray = values.notna() & numbers.isna()
    if _is_measurement(numbers.dropna(), values[stray]):
        problem = (
            f"{name} has text among its numbers: {listed(map(quoted, values[stray].unique()), 3)} "
            f"in {listed(row_labels(ids, np.flatnonzero(stray)))}. Replace the text with a number "
            "or empty the cells, and import the file again."
        )
        return Typed(text, problem=problem)
    return _merge_letter_case(text, raw.options.match_case)


def _is_in_doubt(example: str, raw: RawTable, *, throughout: bool) -> bool:
    """Decide about a column that can be read with either mark, such as 1,375 and 2,500."""
    decimal = raw.options.decimal or "."
    if raw.decimal_basis == "convention":
        return decimal == "," or "," in example
    # The other mark in every single value may be a column pasted in from another system.
    pasted = throughout and decimal not in example and raw.options.separator != ","
    return pasted and raw.decimal_basis == "evidence"


def _is_measurement(numbers: "pd.Series[float]", words: "pd.Series[str]") -> bool:
    """Tell faulty measurements from categories of which some are numbers, as in 0, 1, 2, 3+."""
    n_values, n_distinct = len(numbers) + len(words), numbers.nunique()
    varied = n_distinct > 3 or (numbers % 1 != 0).any()
    if words.str.match(PAST_LIMIT, case=False).any():
        return bool(varied)
    slips = (~words.str.fullmatch(r"\d+ ?(\+|[-–] ?\d+)")).all() and len(words) <= n_values / 10
    return bool(slips or (n_distinct > min(8, n_values / 3) and len(numbers) > n_values / 5))


def _merge_letter_case(text: "pd.Series[str]", match_case: bool | None) -> Typed:
    """Give "Male" and "male" the more common of their spellings."""
    spellings = text.value_counts().index.to_series()
    folded = spellings.str.lower()
    # In genotypes such as AA, Aa and aa, the case is the whole point.
    genotypes = any(
        len(value) == 2 and value[0] == value[1] for value in folded[folded.duplicated()]
    )
    if folded.is_unique or match_case or (match_case is None and genotypes):
        return Typed(text)
    common = spellings.groupby(folded).transform("first")
    changes = (
        f"{quoted(old)} as {quoted(new)}" for old, new in common[common != spellings].items()
    )
    note = f"In {quoted(text.name)}, letter case is ignored: {listed(changes, 3)}."
    return Typed(text.map(common), note)
