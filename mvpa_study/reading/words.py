"""Work on columns of text, done by Arrow because a pandas call costs more than a cohort's cells.

pandas holds text in Arrow's format, so passing between the two copies nothing.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mvpa_core.checks import Mask
from mvpa_study.reading.numbers import MISSING
from mvpa_study.tables.table import Text

# The apostrophe that keeps a spreadsheet from running text as a formula, as in our own downloads.
GUARD = r"^'([=+@-])"
_MISSING = pa.array(MISSING)
_GAP = pa.scalar(None, pa.large_string())
_NO = pa.scalar(False)
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def joined(columns: Iterable[Text]) -> pa.Array:
    """Put columns end to end, so that one call serves them all."""
    arrays = [pa.array(column.array) for column in columns]
    parts = [part for array in arrays for part in getattr(array, "chunks", [array])]
    return pa.chunked_array(parts, pa.large_string()).combine_chunks()


def as_series(words: pa.Array) -> Text:
    return pd.Series(words, dtype=_TEXT)


def matching(words: pa.Array, pattern: str, *, ignore_case: bool = False) -> Mask:
    """Mark the words in which the pattern is found. No gap matches."""
    found = pc.match_substring_regex(words, pattern, ignore_case=ignore_case)
    return np.asarray(pc.coalesce(found, _NO).to_numpy(zero_copy_only=False))


def trimmed(words: pa.Array) -> pa.Array:
    """Drop what only the way of saving added, and turn the words for "missing" into gaps."""
    words = pc.replace_substring(pc.utf8_trim_whitespace(words), "\r\n", "\n")
    if pc.starts_with(words, "'").true_count:
        words = pc.replace_substring_regex(words, GUARD, r"\1")
    return pc.if_else(pc.is_in(words, _MISSING), _GAP, words)
