"""Write prediction files, as the organisers' scorer reads them."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from strlib.reading.cells import matches

# How a cell begins that a spreadsheet would run. Ids such as -7 or @ann are harmless.
FORMULA = r"=|[-+@].*[(|!]"


def as_csv(table: Any) -> str:
    """A pandas table, in which no cell is then a formula."""
    texts = table.select_dtypes("str").items()
    plain = {name: cells.str.replace(f"^({FORMULA})", r"'\1", regex=True) for name, cells in texts}
    return table.assign(**plain).to_csv(index=False, lineterminator="\n")


def write_predictions(file: BinaryIO, batches: Iterable[dict[str, Any]]) -> None:
    """A batch is columns by name. Scores keep every digit: rounding would make false ties."""
    for number, batch in enumerate(batches):
        if number == 0:
            file.write(f"{','.join(batch)}\n".encode())
        quoting = "none"  # Or pyarrow would quote every id.
        for name, cells in batch.items():
            if cells.type == pa.large_string() and matches(cells, f'^({FORMULA})|[,"\r\n]').any():
                batch[name] = pc.replace_substring_regex(cells, f"^({FORMULA})", r"'\1")
                quoting = "needed"
        csv.write_csv(
            pa.table(batch), file, csv.WriteOptions(include_header=False, quoting_style=quoting)
        )
