"""Turning the cells that a reader found into a table of named, typed columns."""

import numpy as np
import pandas as pd

from mvpa_core import DataError
from mvpa_study.phrases import counted
from mvpa_study.reading.footer import count_footer_rows
from mvpa_study.reading.header import RawTable, distinct_names
from mvpa_study.reading.missing_codes import find_codes, settle_codes
from mvpa_study.reading.numbers import MISSING
from mvpa_study.reading.text_columns import type_text
from mvpa_study.tables.describe import describe_columns
from mvpa_study.tables.table import Outline, Table


def tidy_table(raw: RawTable) -> Table:
    body = _consolidated(raw.body)
    present = body.notna().to_numpy(dtype=bool)
    typed_names, filled = dict(enumerate(raw.header.names)), present.sum(axis=0)
    kept = [i for i in range(body.shape[1]) if typed_names.get(i) or filled[i]]
    body = body.iloc[np.flatnonzero(present.any(axis=1)), kept]
    n_footer = count_footer_rows(body)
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
    labels = {names[kept.index(position)] for position in raw.header.label_positions}
    typed = {name: type_text(text[name], raw, ids) for name in text.columns if name not in labels}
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
