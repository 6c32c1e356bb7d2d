"""One reader for every file of sentence pairs, gold scores or predictions.

A format (delimited, records, workbook) gives numbered rows of strings. `table` finds their header,
`layout` the role of each column, and `stream` checks the cells. None of these imports pandas, so
that `strlib score` starts sooner; the names below are imported on first use for the same reason.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "pairs": "parse_numbers read_frame read_gold read_pairs read_table stream_pairs",
    "predicted": "read_predictions",
    "joining": "Joined join_predictions",
    "predictions": "find_predictions find_submissions parse_assignments",
    "writing": "as_text write_predictions",
    "source": "SUFFIXES",
}
__all__ = " ".join(_HOMES.values()).split()


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
