"""Rows such as "Mean" under a table are no pairs."""

import re
from collections.abc import Iterator

import numpy as np

from strlib.reading.cells import lengths, matches
from strlib.reading.columns import Column
from strlib.reading.header import is_short
from strlib.reading.table import Cells, Table

SUMMARY = (
    r"(?i)^(grand )?(totals?|sum|count|mean|average|avg|median|(min|max)(imum)?|std\.?( ?dev)?|sd"
    r"|standard deviation|variance|pearson|spearman|correlation)"
)
SUMMARY_ALONE, SUMMARY_FIRST = f"{SUMMARY}:?$", f"{SUMMARY}([ :(]|$)"


def without_summary(table: Table, wanted: list[Column], left_out: list[int]) -> Iterator[Cells]:
    """The table's blocks, less the lines that go to `left_out`. A doubtful row is refused."""
    texts, doubtful = table.texts, 0
    labels = [table.roles["id"]] if "id" in table.roles else [*filter(_may_label, table.free)][:1]
    labels = labels if len(table.columns) > 1 else []
    has_numbers = any(each.is_numeric and not each.is_index for each in table.columns)
    has_only_codes = not texts and any(each.is_codes for each in labels)
    for lines, found in table.blocks(wanted + labels):
        # Unlike a pair, such a row has no code, and it lacks a text or a label.
        is_odd = np.full(len(lines), has_only_codes)
        for column in texts or labels:
            is_odd |= lengths(found[column]) == 0
        for column in labels if is_odd.any() else []:
            is_odd &= ~matches(found[column], r"\d")
        kept, words = len(lines), [found[column] for column in labels + texts if has_numbers]
        is_summary = is_odd & np.any(
            [matches(each, SUMMARY_ALONE) for each in words if is_odd.any()], axis=0
        )
        while kept and is_summary[kept - 1]:
            kept -= 1
        if kept and (left_out or is_summary[:kept].any()):
            doubtful = [*left_out, *lines[is_summary]][0]
            break
        left_out += lines[kept:].tolist()
        if kept:
            last = [each[kept - 1].as_py() for each in words]
            is_bare = words and is_odd[kept - 1] and is_short(last) and lines[kept - 1] > 3
            is_lacking = has_only_codes or not all(last[len(labels) :])
            pattern = SUMMARY_FIRST if is_lacking else SUMMARY_ALONE
            is_named = (is_lacking or not texts) and any(re.match(pattern, cell) for cell in last)
            doubtful = lines[kept - 1] if is_bare or is_named else 0
            yield lines[:kept], {column: found[column][:kept] for column in wanted}
    if doubtful:
        table.refuse(
            f"{table.source.unit} {doubtful}: this looks like a summary of the rows; remove it"
        )


def _may_label(column: Column) -> bool:
    is_named = any(re.match(SUMMARY_ALONE, cell) for cell in column.cells[-20:])
    return is_named or bool(column.values and not (column.is_plain_index or column.could_be_scores))
