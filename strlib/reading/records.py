"""JSON, JSON Lines and Parquet as rows of strings."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from strlib.errors import StrlibError, first_few
from strlib.reading.cells import shown, strings
from strlib.reading.names import PAIRS, PREDICTIONS, count_names
from strlib.reading.source import ABSENT, Rows, Source, as_cell, in_blocks, read_lines, unpacked

# Numbers stay as they were written, so that an id such as 1.10 is not changed.
AS_WRITTEN: dict[str, Any] = {"parse_float": str, "parse_int": str, "parse_constant": str}


def open_json(path: Path, encoding: str | None) -> Source:
    head = list(islice(filter(str.strip, read_lines(path, encoding, whole_lines=False)), 2))
    by_line = len(head) != 1 and all(_is_whole(line) for line in head[:1])
    unit, decoder = "line" if by_line else "record", json.JSONDecoder(**AS_WRITTEN)

    def records() -> Iterator[tuple[int, dict[Any, str]]]:
        number = 1
        try:
            found = read_lines(path, encoding) if by_line else _json_document(path, encoding)
            for number, record in enumerate(found, 1):
                if not (by_line and record.isspace()):
                    fields = _flat(_decoded(path, decoder, record, number) if by_line else record)
                    "".join(fields.values()).encode()
                    yield number, fields
        except RecursionError:
            raise StrlibError(f"{path}, {unit} {number}: the JSON is nested too deeply") from None
        except UnicodeEncodeError:
            problem = "a \\u escape stands for half a character"
            raise StrlibError(f"{path}, {unit} {number}: {problem}") from None

    # A pass of its own, since a key such as the score may first appear in the last record.
    first, second = (records(), records()) if by_line else [list(records())] * 2
    keys = dict.fromkeys(chain.from_iterable(fields for _, fields in first))
    if all(isinstance(key, int) for key in keys):
        # Lists of values are rows as in CSV: they may have a header, and may shift.
        blocks = in_blocks((number, list(fields.values())) for number, fields in second)
        return Source(path, blocks, unit, separator=",")
    rows = ((number, [fields.get(key, ABSENT) for key in keys]) for number, fields in second)
    return Source(path, in_blocks(rows), unit, names=list(map(str, keys)))


def _is_whole(line: str) -> bool:
    line = line.strip()
    return line[0] + line[-1] in ("{}", "[]")


def _flat(record: Any) -> dict[Any, str]:
    """The cells of a record by key, with nested keys joined by dots; those of a list by place."""
    if not isinstance(record, dict):
        return dict(enumerate(map(as_cell, record if isinstance(record, list) else [record])))
    fields: dict[Any, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields |= {f"{key}.{inner}": cell for inner, cell in _flat(value).items()}
        else:
            fields[key] = value if isinstance(value, str) else as_cell(value)
    return fields


def _decoded(path: Path, decoder: json.JSONDecoder, text: str, line: int | None = None) -> Any:
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        problem = f"line {line or error.lineno}: not valid JSON ({error.msg})"
        raise StrlibError(f"{path}, {problem}") from None


def _json_document(path: Path, encoding: str | None) -> list[Any]:
    """The records of a JSON file, in any of the arrangements that pandas writes."""

    def unique(items: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(items)) < len(items):
            [(key, _)] = Counter(key for key, _ in items).most_common(1)
            raise StrlibError(f"{path}: the key {shown(key)} is repeated in one object")
        return members

    text = "".join(read_lines(path, encoding, whole_lines=False))
    data = _decoded(path, json.JSONDecoder(object_pairs_hook=unique, **AS_WRITTEN), text)
    if not isinstance(data, dict):
        return data if isinstance(data, list) else [data]
    values = list(data.values())
    named_columns = count_names(list(data), PAIRS) + count_names(list(data), PREDICTIONS)
    tables = [
        k for k, v in data.items() if isinstance(v, list) and v and type(v[0]) in (dict, list)
    ]
    if len(tables) > 1:
        listed = first_few(tables, len(tables))
        raise StrlibError(f"{path} holds several tables ({listed}); save each in its own file")
    if tables:  # Records inside a wrapper, perhaps with their column names beside them.
        records = data[tables[0]]
        named = isinstance(records[0], list) and isinstance(data.get("columns"), list)
        return [data["columns"], *records] if named else records
    if all(isinstance(value, list) for value in values):  # {column: [cell, ...]}
        if len(set(map(len, values))) > 1:
            raise StrlibError(f"{path}: the lists of values differ in length")
        return [dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)]
    if all(isinstance(value, dict) for value in values):
        if named_columns:  # {column: {row: cell}}
            rows = dict.fromkeys(chain.from_iterable(values))
            return [{name: cells.get(row) for name, cells in data.items()} for row in rows]
        return [{"key": key, **record} for key, record in data.items()]  # {id: record}
    if named_columns:
        return [data]
    return [{"id": key, "score": value} for key, value in data.items()]


def open_parquet(path: Path) -> Source:
    from pyarrow.parquet import ParquetFile

    def flat(table: pa.Table) -> pa.Table:
        return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table

    def cells(column: pa.ChunkedArray) -> pa.Array:
        with suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists have no cast.
            if not pa.types.is_boolean(column.type):
                return column.cast(pa.large_string()).fill_null("").combine_chunks()
        return strings(list(map(as_cell, column.to_pylist())))

    def blocks() -> Iterator[Any]:
        """The column names, then the rows."""
        with unpacked(path) as (opened, _):
            try:
                file, row = ParquetFile(opened, buffer_size=2**20, pre_buffer=False), 1
                yield flat(file.schema_arrow.empty_table()).column_names
                for batch in file.iter_batches(8192, use_threads=False):
                    yield Rows.of_columns(list(map(cells, flat(pa.table(batch)).columns)), row)
                    row += len(batch)
            except (pa.ArrowException, OSError):
                raise StrlibError(f"{path} is damaged, or is not a Parquet file") from None

    names = next(stream := blocks())
    return Source(path, stream, "row", names)
