"""One reader for every file of sentence pairs or predictions.

A format (delimited, records, workbook) gives numbered rows of strings. `table` finds their header
and the role of each column, and `pairs` turns the cells into checked texts, scores and ids.
"""

from strlib.reading.cells import parse_numbers
from strlib.reading.pairs import read_pairs, read_predictions, read_table, stream_pairs

__all__ = [
    "SUFFIXES",
    "parse_numbers",
    "read_pairs",
    "read_predictions",
    "read_table",
    "stream_pairs",
]

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
