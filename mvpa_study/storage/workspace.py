"""One owner's folder: the study document, the uploaded files, cached tables and jobs."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
from filelock import FileLock
from pyarrow import feather
from pydantic import TypeAdapter, ValidationError

from mvpa_core import DataError
from mvpa_study.document import Dataset, Source, Study
from mvpa_study.phrases import quoted
from mvpa_study.reading import file_suffix, read_table
from mvpa_study.reading.limits import check_bytes
from mvpa_study.reading.workbook import sheet_names
from mvpa_study.records import Handle, fingerprint, new_handle
from mvpa_study.storage.files import private_folder, write_record, writing
from mvpa_study.tables.table import Outline, Table

# Raise this whenever the same recipe would give other cells or another outline.
TABLE_CACHE_VERSION = "1"
HANDLE: TypeAdapter[str] = TypeAdapter(Handle)


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @classmethod
    def of_owner(cls, root: Path, secret: str) -> "Workspace":
        """The folder is named by a hash, so a look at the disk does not reveal the secret."""
        return cls(root / "owners" / fingerprint(secret))

    def load(self) -> Study:
        try:
            return Study.model_validate_json((self.folder / "study.json").read_bytes())
        except FileNotFoundError:
            return Study()
        except ValidationError:
            raise DataError(
                "Your saved study is damaged, or was made by a newer version of MVPA Studio. "
                "It has been left as it is."
            ) from None

    def edit(self, change: Callable[[Study], Study]) -> Study:
        """Apply a change to the latest document, so that overlapping edits all take effect."""
        with FileLock(private_folder(self.folder) / "study.lock"):
            before = self.load()
            after = change(before)
            if after != before:
                after = after.changed(revision=before.revision + 1)
                write_record(self.folder / "study.json", after, durable=True)
                for path in self._files_of(before) - self._files_of(after):
                    _remove(path)
            return after

    def add_source(self, file_name: str, content: IO[bytes], *, simulated: bool = False) -> Source:
        source = Source(handle=new_handle(), file_name=file_name[-200:], simulated=simulated)
        path = self._source_path(source)
        private_folder(self.folder)
        private_folder(path.parent)
        with writing(path, durable=True) as file:
            while block := content.read(1 << 20):
                file.write(block)
                check_bytes(file.tell())
            check_bytes(file.tell())
        return source

    def sheet_names(self, source: Source) -> list[str]:
        return sheet_names(self._source_path(source))

    def outline(self, dataset: Dataset) -> Outline:
        return _read_outline(self._cached(dataset) / "outline.json")

    def table(self, dataset: Dataset) -> Table:
        return Table(self._cells(dataset).to_pandas(), self.outline(dataset))

    def window(self, dataset: Dataset, rows: range, n_columns: int) -> pd.DataFrame:
        """Return some rows of the first columns, without loading the rest."""
        cells = self._cells(dataset)
        first = cells.select(range(min(n_columns, cells.num_columns)))
        frame: pd.DataFrame = first.slice(rows.start, len(rows)).to_pandas()
        return frame

    def job_folder(self, job: str) -> Path:
        return self.folder / "jobs" / HANDLE.validate_python(job)

    def _cells(self, dataset: Dataset) -> pa.Table:
        return feather.read_table(self._cached(dataset) / "cells.arrow", memory_map=True)

    def _cached(self, dataset: Dataset) -> Path:
        """Return the folder of the dataset's table, making it from the recipe if need be."""
        folder, source = self._table_folder(dataset), self._source_path(dataset.source)
        if _is_complete(folder):
            return folder
        if not source.exists():
            name = quoted(dataset.source.file_name)
            raise DataError(f"The file {name} is no longer stored here. Import it again.")
        with FileLock(private_folder(folder) / "lock"):
            if not _is_complete(folder):  # another request may have made it meanwhile
                table = read_table(source, dataset.options)
                cells = pa.Table.from_pandas(table.frame, preserve_index=False)
                with writing(folder / "cells.arrow") as file:
                    feather.write_feather(
                        cells.replace_schema_metadata(), file, compression="uncompressed"
                    )
                write_record(folder / "outline.json", table.outline)
        return folder

    def _source_path(self, source: Source) -> Path:
        return self.folder / "sources" / (source.handle + file_suffix(source.file_name))

    def _table_folder(self, dataset: Dataset) -> Path:
        return self.folder / "tables" / fingerprint(dataset.recipe, TABLE_CACHE_VERSION)

    def _files_of(self, study: Study) -> set[Path]:
        paths = set()
        for dataset in study.datasets:
            paths |= {self._source_path(dataset.source), self._table_folder(dataset)}
            runs = (run for analysis in dataset.analyses.values() for run in analysis.runs)
            paths |= {self.job_folder(run.job) for run in runs}
        return paths


def _is_complete(folder: Path) -> bool:
    return (folder / "outline.json").exists() and (folder / "cells.arrow").exists()


@lru_cache(maxsize=8)
def _read_outline(path: Path) -> Outline:
    return Outline.model_validate_json(path.read_bytes())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
