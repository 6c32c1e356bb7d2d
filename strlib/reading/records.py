"""JSON and JSON Lines. The keys of records, which are pandas' index, become a last column."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from strlib.errors import StrlibError, first_few
from strlib.reading.cells import as_cell, is_missing, is_number, shown
from strlib.reading.names import count_names
from strlib.reading.options import Options
from strlib.reading.source import Absent, Source, in_blocks, read_lines

# Numbers stay as they were written, so that an id such as 1.10 is not changed.
AS_WRITTEN: dict[str, Any] = {"parse_float": str, "parse_int": str, "parse_constant": str}


def open_json(path: Path, options: Options) -> Source:
    head = [line.strip() for line in islice(filter(str.strip, read_lines(path, options)), 2)]
    by_line = len(head) > 1 and head[0][0] + head[0][-1] in ("{}", "[]")
    decoder = json.JSONDecoder(object_pairs_hook=_members, **AS_WRITTEN)

    def records() -> Iterator[tuple[int, dict[Any, str]]]:
        lines, number = read_lines(path, options), 0
        try:
            found = lines if by_line else _records(decoder.decode("".join(lines)))
            for number, record in enumerate(found, 1):
                if not (by_line and record.isspace()):
                    yield number, _flat(decoder.decode(record) if by_line else record)
        except json.JSONDecodeError as error:
            raise StrlibError(
                f"line {number or error.lineno}: not valid JSON ({error.msg})"
            ) from None
        except StrlibError:
            raise
        except (RecursionError, ValueError, TypeError, LookupError, AttributeError):
            raise StrlibError("the JSON is nested too deeply, or is no table") from None

    # A pass of its own, since a key such as the score may first appear in the last record.
    first, second = (records(), records()) if by_line else [list(records())] * 2
    seen = dict.fromkeys(chain.from_iterable(fields for _, fields in first))
    # Keys may be as many as the records, as when each rater has one. Late ones need a known name.
    keys = [
        key
        for at, key in enumerate(seen)
        if at < 300 or isinstance(key, int) or not key or count_names([key])
    ]
    unit, absent = "line" if by_line else "record", Absent()
    if all(isinstance(key, int) for key in keys):
        # Lists of values are rows as in CSV: they may have a header, and may shift.
        return Source(
            in_blocks((n, list(fields.values())) for n, fields in second), unit, None, ","
        )
    rows = ((number, [fields.get(key, absent) for key in keys]) for number, fields in second)
    return Source(in_blocks(rows), unit, list(map(str, keys)))


def _members(items: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(items)) < len(items):
        [(key, _)] = Counter(key for key, _ in items).most_common(1)
        raise StrlibError(f"the key {shown(key)} is repeated in one object")
    return members


def _flat(record: Any) -> dict[Any, str]:
    """A record's cells by key, with nested keys joined by dots, or a list's by position."""
    if not isinstance(record, dict):
        return dict(enumerate(map(as_cell, record if isinstance(record, list) else [record])))
    fields: dict[Any, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields |= {f"{key}.{inner}": cell for inner, cell in _flat(value).items()}
        else:
            fields[key] = as_cell(value)
    return fields


def _records(data: Any) -> list[Any]:
    """Those of a document, in any of the arrangements that pandas writes."""
    if not isinstance(data, dict):
        return data if isinstance(data, list) else [data]
    values = list(data.values())
    if "data" in data and data.keys() & {"columns", "index"}:  # A Series has no columns.
        rows = [_flat(row).values() for row in data["data"]]
        records = [dict(zip(data.get("columns", ["score"]), row, strict=True)) for row in rows]
        for record, label in zip(records, data.get("index", []), strict=False):
            record[""] = label
        return records
    if "schema" in data and data["schema"].get("primaryKey") == ["index"]:
        for record in data["data"]:
            record[""] = record.pop("index")
    tables = [
        key
        for key, value in data.items()
        if isinstance(value, list) and value and isinstance(value[0], dict | list)
    ]
    if len(tables) > 1:
        listed = first_few(tables, len(tables))
        raise StrlibError(f"it holds several tables ({listed}); save each in its own file")
    if tables:
        return data[tables[0]]
    if all(isinstance(value, list) for value in values):  # {column: [cell, ...]}
        if len(set(map(len, values))) > 1:
            raise StrlibError("its lists of values differ in length")
        return [dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)]
    if all(isinstance(value, dict) for value in values):
        inner = dict.fromkeys(chain.from_iterable(values))
        if _likeness_to_names(data) > _likeness_to_names(inner):  # {column: {label: cell}}
            data = {label: {name: data[name].get(label) for name in data} for label in inner}
        return [record | {"": label} for label, record in data.items()]
    is_record = count_names(list(data)[:100]) > 2
    if not is_record and all(is_number(cell) or is_missing(cell) for cell in map(as_cell, values)):
        return [{"score": score, "": label} for label, score in data.items()]
    return [data]


def _likeness_to_names(keys: dict[str, Any]) -> tuple[float, int]:
    """A table's names are known to us more often than its ids are, and there are fewer of them."""
    return count_names(list(keys)[:100]) / (len(keys) or 1), -len(keys)
