"""One reader for every file of sentence pairs or predictions.

A format (delimited, records, workbook) gives numbered rows of strings. `table` finds their header
and the role of each column, and `pairs` turns the cells into checked texts, scores and ids.
"""

from strlib.reading.cells import parse_numbers
from strlib.reading.pairs import (
    read_frame,
    read_gold,
    read_pairs,
    read_predictions,
    read_table,
    stream_pairs,
)
from strlib.reading.predictions import (
    Joined,
    as_text,
    find_predictions,
    find_submissions,
    join_predictions,
    write_predictions,
)
from strlib.reading.source import SUFFIXES

__all__ = [
    "SUFFIXES",
    "Joined",
    "as_text",
    "find_predictions",
    "find_submissions",
    "join_predictions",
    "parse_numbers",
    "read_frame",
    "read_gold",
    "read_pairs",
    "read_predictions",
    "read_table",
    "stream_pairs",
    "write_predictions",
]
