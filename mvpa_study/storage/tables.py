"""A table in the cache. Numbers are one mapped array, so opening even 20,000 columns is instant."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather

from mvpa_study.records import Record
from mvpa_study.storage.files import writing
from mvpa_study.storage.memory import return_freed_memory
from mvpa_study.tables.outline import Outline
from mvpa_study.tables.table import BLOCK_CELLS, Cells, Table, Text

NUMBERS, TEXT, INDEX = "numbers.f8", "text.arrow", "index.json"


class Index(Record):
    outline: Outline
    hidden: tuple[str, ...]


def save_table(folder: Path, table: Table) -> None:
    numeric = table.outline.names("number")
    with writing(folder / NUMBERS) as file:
        for column in [
            table.row_numbers,
            *(table.cells[n] for n in numeric),
            *table.hidden.values(),
        ]:
            file.write(np.ascontiguousarray(column, dtype=float).data)
    text = [pa.array(table.cells[name]) for name in table.outline.names("category", "text", "id")]
    with writing(folder / TEXT) as file:
        columns = pa.table(text, names=list(map(str, range(len(text)))))
        feather.write_feather(columns, file, compression="uncompressed")
    with writing(folder / INDEX) as file:
        index = Index(outline=table.outline, hidden=tuple(table.hidden))
        file.write(index.model_dump_json(exclude_defaults=True).encode())


def has_table(folder: Path) -> bool:
    return all((folder / name).exists() for name in (NUMBERS, TEXT, INDEX))


def load_outline(folder: Path) -> Outline:
    return _index(folder).outline


def load_table(folder: Path) -> Table:
    index = _index(folder)
    if index.outline.n_rows * len(index.outline.columns) > BLOCK_CELLS:
        return_freed_memory()  # of the last large table, before this one comes on top of it
    mapped = np.asarray(np.memmap(folder / NUMBERS, dtype=float, mode="r"))
    numbers = iter(mapped.reshape(-1, index.outline.n_rows))
    text = iter(feather.read_table(folder / TEXT, memory_map=True).columns)
    row_numbers = next(numbers).astype(np.intp)
    cells: dict[str, Cells] = {
        column.name: next(numbers) if column.kind == "number" else _series(next(text))
        for column in index.outline.columns
    }
    return Table(cells, index.outline, row_numbers, dict(zip(index.hidden, numbers, strict=True)))


def forget_outlines() -> None:
    _index.cache_clear()


def _series(column: pa.ChunkedArray) -> Text:
    return pd.Series(pd.array(column, dtype="str"), copy=False)


@lru_cache(maxsize=3)
def _index(folder: Path) -> Index:
    return Index.model_validate_json((folder / INDEX).read_bytes())
