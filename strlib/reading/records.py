"""JSON, JSON Lines and Parquet as rows of strings."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from strlib.errors import StrlibError, first_few
from strlib.reading.names import PAIRS, PREDICTIONS, count_names
from strlib.reading.source import ABSENT, Row, Source, as_cell, lines_of, read_blocks, shown

# Numbers stay as they were written, so that an id such as 1.10 is not changed.
AS_WRITTEN: dict[str, Any] = {"parse_float": str, "parse_int": str, "parse_constant": str}


def open_json(path: Path, encoding: str | None) -> Source:
    head = list(islice(filter(str.strip, lines_of(read_blocks(path, encoding, limit=-1))), 2))
    by_line = len(head) != 1 and all(_is_whole(line) for line in head[:1])
    document = [] if by_line else _json_document(path, encoding)

    def records() -> Iterator[tuple[int, Any]]:
        return _json_lines(path, encoding) if by_line else enumerate(document, 1)

    # A pass of its own, since a key such as the score may first appear in the last record.
    keys = dict.fromkeys(chain.from_iterable(_flat(record) for _, record in records()))
    positional = all(isinstance(key, int) for key in keys)

    def rows() -> Iterator[Row]:
        for number, record in records():
            fields = _flat(record)
            yield number, [fields.get(key, ABSENT) for key in (fields if positional else keys)]

    unit = "line" if by_line else "record"
    if positional:  # Lists of values are rows as in CSV: they may have a header, and may shift.
        return Source(path, rows(), unit, separator=",")
    return Source(path, rows(), unit, names=list(map(str, keys)))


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
    except RecursionError:
        problem = f"line {line or 1}: the JSON is nested too deeply"
    raise StrlibError(f"{path}, {problem}")


def _json_lines(path: Path, encoding: str | None) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(**AS_WRITTEN)
    for number, line in enumerate(lines_of(read_blocks(path, encoding)), 1):
        if not line.isspace():
            yield number, _decoded(path, decoder, line, number)


def _json_document(path: Path, encoding: str | None) -> list[Any]:
    """The records of a JSON file, in any of the arrangements that pandas writes."""

    def unique(items: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(items)) < len(items):
            [(key, _)] = Counter(key for key, _ in items).most_common(1)
            raise StrlibError(f"{path}: the key {shown(key)} is repeated in one object")
        return members

    text = "".join(read_blocks(path, encoding, limit=-1))
    data = _decoded(path, json.JSONDecoder(object_pairs_hook=unique, **AS_WRITTEN), text)
    if not isinstance(data, dict):
        return data if isinstance(data, list) else [data]
    values = list(data.values())
    tables = [k for k, v in data.items() if v and isinstance(v, list) and _is_nested(v[0])]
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
        if count_names(list(data), PAIRS | PREDICTIONS):  # {column: {row: cell}}
            rows = dict.fromkeys(chain.from_iterable(values))
            return [{name: cells.get(row) for name, cells in data.items()} for row in rows]
        return [{"key": key, **record} for key, record in data.items()]  # {id: record}
    if count_names(list(data), PAIRS | PREDICTIONS):
        return [data]
    return [{"id": key, "score": value} for key, value in data.items()]


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def open_parquet(path: Path) -> Source:
    import pyarrow as pa
    import pyarrow.parquet

    def flat(table: pa.Table) -> pa.Table:
        return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table

    def cells(column: pa.ChunkedArray) -> list[str]:
        try:
            if not pa.types.is_boolean(column.type):
                return column.cast(pa.large_string()).fill_null("").to_pylist()
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            pass  # Lists and raw bytes have no cast.
        return list(map(as_cell, column.to_pylist()))

    def rows() -> Iterator[Any]:
        """The column names, then the rows."""
        try:
            with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
                yield flat(file.schema_arrow.empty_table()).column_names
                for batch in file.iter_batches(2048, use_threads=False):
                    columns = map(cells, flat(pa.table(batch)).columns)
                    yield from map(list, zip(*columns, strict=True))
        except (pa.ArrowException, OSError):
            raise StrlibError(f"{path} is damaged, or is not a Parquet file") from None

    names = next(stream := rows())
    return Source(path, enumerate(stream, 1), "row", names)
