"""Turning the cells that a reader found into a table of named, typed columns."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvpa_core import DataError
from mvpa_study.phrases import counted, listed, quoted
from mvpa_study.reading.header import RawTable, distinct_names
from mvpa_study.reading.missing_codes import find_codes, settle_codes
from mvpa_study.reading.numbers import MISSING, MISSING_AMONG_NUMBERS, OTHER_MARK, parse_numbers
from mvpa_study.tables.describe import describe_columns
from mvpa_study.tables.table import Outline, Table, row_labels

TOTAL_LABEL = re.compile(
    r"(grand )?(totals?|sum|mean|average|median|sd|std\.? ?dev\.?|min|max|count):?", re.IGNORECASE
)
LONGEST_FOOTER = 12


@dataclass(frozen=True)
class Typed:
    values: "pd.Series[float] | pd.Series[str]"
    note: str | None = None
    problem: str | None = None


def tidy_table(raw: RawTable) -> Table:
    body = _consolidated(raw.body)
    present = body.notna().to_numpy(dtype=bool)
    typed_names, filled = dict(enumerate(raw.header.names)), present.sum(axis=0)
    kept = [i for i in range(body.shape[1]) if typed_names.get(i) or filled[i]]
    body = body.iloc[np.flatnonzero(present.any(axis=1)), kept]
    n_footer = _count_footer_rows(body)
    body = body.iloc[: len(body) - n_footer].reset_index(drop=True)
    if body.empty:
        raise DataError("The file has column names but no rows of data.")
    if body.shape[1] < 2:
        raise DataError("Only one column was found. Check the separator.")

    names, name_notes = distinct_names({i: typed_names.get(i, "") for i in kept})
    notes = [*raw.header.notes, *name_notes]
    if n_footer:
        notes.append(f"{counted(n_footer, 'row')} of totals or remarks at the end skipped.")
    body = body.set_axis(names, axis="columns")
    named_id = raw.header.id_position
    id_column = None if named_id is None else names[kept.index(named_id)]
    ids = None if id_column is None else body[id_column]

    text = body.select_dtypes(exclude="number")
    typed = {name: _type_column(text[name], raw, ids) for name in text.columns if name != id_column}
    notes += [column.note for column in typed.values() if column.note]
    problems = {name: column.problem for name, column in typed.items() if column.problem}
    converted = pd.DataFrame({name: column.values for name, column in typed.items()})
    frame = pd.concat([body.drop(columns=list(typed)), converted], axis="columns")[names]
    first = frame[names[0]]
    if id_column is None and first.dtype == "str" and first.is_unique and names[0] not in problems:
        id_column = names[0]
    codes = find_codes(frame)
    code_notes, code_problems = settle_codes(frame, codes, raw.options.codes_are_gaps)
    outline = Outline(
        n_rows=len(frame),
        columns=describe_columns(frame, id_column, problems | code_problems),
        notes=(*notes, *code_notes),
        has_codes=bool(codes),
        options=raw.options.changed(header_row=min(raw.header.row, 100)),
    )
    return Table(frame, outline)


def _consolidated(body: pd.DataFrame) -> pd.DataFrame:
    """Strip the text, and put the numbers in one block: pandas is slow with thousands of them."""
    numeric = np.array([dtype.kind in "iuf" for dtype in body.dtypes], dtype=bool)
    parts = [
        pd.DataFrame(
            body.loc[:, numeric].to_numpy(dtype=float), columns=body.columns[numeric], copy=False
        )
    ]
    for position in body.columns[~numeric]:
        cells = body[position].astype(str).str.strip()
        parts.append(cells.mask(cells.isin(MISSING)).to_frame())
    return pd.concat(parts, axis="columns")[body.columns]


def _count_footer_rows(body: pd.DataFrame) -> int:
    """Count the last rows that are labelled as totals, or hold nothing but a remark."""
    text = body.select_dtypes(exclude="number")
    last = body.iloc[-LONGEST_FOOTER:].notna().sum(axis="columns")
    count = 0
    for row in reversed(last.index):
        labels = text.loc[row].dropna()
        if labels.empty:
            break
        label = str(labels.iloc[0])
        # A label that other rows share is a category, such as the "max" of a dose.
        is_total = TOTAL_LABEL.fullmatch(label) and (text[labels.index[0]] == label).sum() == 1
        is_remark = last[row] == 1 and label.count(" ") > 1 and body.shape[1] > 2
        if not (is_total or is_remark):
            break
        count += 1
    return count


def _type_column(text: "pd.Series[str]", raw: RawTable, ids: "pd.Series[str] | None") -> Typed:
    """Read a column of text as numbers if all of it can be, and otherwise as categories."""
    name, decimal = quoted(text.name), raw.options.decimal or "."
    values = text.mask(text.str.lower().isin(MISSING_AMONG_NUMBERS))
    if (values.dropna().str.endswith("%")).all():
        values = values.str.rstrip("% \u00a0")
    n_values = values.count()
    usual, other = parse_numbers(values, decimal), parse_numbers(values, OTHER_MARK[decimal])

    if n_values and usual.count() == other.count() == n_values and not usual.equals(other):
        example = str(values[usual.notna() & (usual != other)].iloc[0])
        if not raw.decimal_is_certain and (decimal == "," or "," in example):
            problem = (
                f"{name} holds values such as {quoted(example)}, where the mark could stand for "
                "decimals or for thousands. Choose the decimal mark on the Import tab."
            )
            return Typed(text, problem=problem)
    for numbers in (usual, other):
        if numbers.count() == n_values and (n_values or not text.count()):
            words = text[values.isna()].dropna().unique()
            note = f"In {name}, {listed(map(quoted, words))} is read as a gap."
            return Typed(numbers, note if len(words) else None)

    numbers = max(usual, other, key=lambda parsed: parsed.count())
    at_limit = values.str.match("[<>≤≥]").sum()
    # "0", "1", "2", "3+" are categories; a measurement has many values or a detection limit.
    measured = at_limit or numbers.nunique() > min(8, n_values / 3)
    if numbers.count() and numbers.count() + at_limit > n_values / 2 and measured:
        stray = values.notna() & numbers.isna()
        problem = (
            f"{name} has text among its numbers: {listed(map(quoted, values[stray].unique()), 3)} "
            f"in {listed(row_labels(ids, np.flatnonzero(stray)))}. Replace the text with a number "
            "or empty the cells, and import the file again."
        )
        return Typed(text, problem=problem)
    return _merge_letter_case(text, raw.options.match_case)


def _merge_letter_case(text: "pd.Series[str]", match_case: bool | None) -> Typed:
    """Give "Male" and "male" the more common of their spellings."""
    spellings = text.value_counts().index.to_series()
    folded = spellings.str.lower()
    # If nothing but case tells the values apart, as in the genotypes AA, Aa and aa, it matters.
    if folded.is_unique or match_case or (match_case is None and folded.nunique() == 1):
        return Typed(text)
    common = spellings.groupby(folded).transform("first")
    changes = (
        f"{quoted(old)} as {quoted(new)}" for old, new in common[common != spellings].items()
    )
    return Typed(
        text.map(common), f"In {quoted(text.name)}, letter case is ignored: {listed(changes, 3)}."
    )
