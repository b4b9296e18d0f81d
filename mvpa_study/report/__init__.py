"""The report of a study: one outline of blocks, written as HTML, Word, Excel or CSV."""
