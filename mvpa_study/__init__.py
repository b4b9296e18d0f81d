"""A study without a browser: tables, analyses, figures, storage and jobs."""

from mvpa_study.reading import read_table
from mvpa_study.tables.options import ReadOptions
from mvpa_study.tables.table import Table

__all__ = ["ReadOptions", "Table", "read_table"]
