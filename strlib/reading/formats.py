"""Which format a source has."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from strlib.errors import StrlibError
from strlib.reading.columnar import open_in_memory, open_parquet
from strlib.reading.delimited import open_delimited
from strlib.reading.options import Options
from strlib.reading.records import open_json
from strlib.reading.source import MAX_EXPANSION, MAX_LINE_LENGTH, Source, unpacked
from strlib.reading.workbook import open_workbook

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
UNREADABLE = (".xls", ".ods", ".numbers", ".xml", ".docx", ".pdf", ".tar", ".tgz", ".bz2", ".xz")


def open_source(origin: Any, options: Options, count_names: Callable[[list[str]], int]) -> Source:
    """`count_names` says how many roles a row would name, if it were the header."""
    if not isinstance(origin, str | Path):
        return open_in_memory(origin)
    if not (path := Path(origin).expanduser()).is_file():
        raise StrlibError("it is not a file" if path.exists() else "it does not exist")
    with unpacked(path) as (file, name):
        start = file.read(100)
        file.seek(max(MAX_EXPANSION * path.stat().st_size, 2 * MAX_LINE_LENGTH))
        if file.read(1):
            raise StrlibError(f"it expands over {MAX_EXPANSION} times; unpack it first")
    if name.endswith(UNREADABLE):
        raise StrlibError("give a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file")
    if name.endswith(".parquet") or start.startswith(b"PAR1\x15"):
        return open_parquet(path)
    if name.endswith(".xlsx") or start.startswith(b"PK\x03\x04"):
        return open_workbook(path, options, count_names)
    if name.endswith(("json", "jsonl")) or re.match(rb'\[?\s*\{\s*"[^"]*"\s*:', start):
        return open_json(path, options)
    return open_delimited(path, options, count_names)


def table_name(path: Path) -> str:
    """A file's name without the suffixes of its format and its packing; empty if it is no table."""
    bare = path.with_suffix("") if path.suffix.lower() in (".gz", ".zip") else path
    if bare.suffix.lower() in SUFFIXES:
        return bare.stem
    return bare.name if bare != path and not bare.suffix else ""
