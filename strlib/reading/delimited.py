"""CSV and its relatives: which separator, and whether quotation marks enclose cells."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from strlib.errors import MAX_TEXT_LENGTH, StrlibError
from strlib.reading.cells import is_missing, is_number
from strlib.reading.source import TOO_LONG, Row, Source, filled, lines_of, read_blocks

SEPARATORS = "\t;|,"  # The less likely in a sentence, the earlier: the first wins a tie.
QUOTED_CELL = re.compile(r'(?:^|(?<=[\t;|,])) *"((?:[^"]|"")*+)" *(?=[\t;|,]|$)', re.MULTILINE)


def open_delimited(
    path: Path,
    count_names: Callable[[list[str]], int],
    encoding: str | None,
    separator: str | None,
    quotes: str | None,
) -> Source:
    # The csv module's own limit is lower than ours. Ours also cuts an unclosed quote short.
    csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_TEXT_LENGTH))
    first = islice(lines_of(read_blocks(path, encoding)), 100)
    head = "".join(line if len(line) < 10_000 else line[:5_000] + line[-5_000:] for line in first)
    declared = re.match(r'"?sep=(.)"?[\t;|,]*\n', head, re.IGNORECASE)  # Excel's convention.
    separator = separator or (declared[1] if declared else _find_separator(head, count_names))
    separator = {"tab": "\t", r"\t": "\t"}.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise StrlibError(f"--separator takes one character or 'tab', not {separator!r}")

    def lines() -> Iterator[str]:
        return lines_of(read_blocks(path, encoding))

    def unpadded() -> Iterator[str]:
        # A strict reader refuses spaces after a closing quote, so they go first.
        mark = re.escape(separator)
        padding = re.compile(rf'"(?<=[^"\n{mark}]")((?:"")*) +(?={mark}|$)', re.MULTILINE)
        return lines_of(padding.sub(r'"\1', block) for block in read_blocks(path, encoding))

    if quotes is None and separator in "\t|" and _has_literal_quotes(unpadded(), separator):
        quotes = "literal"
    rows: Iterator[Row]
    if quotes == "literal":
        rows = enumerate((line.rstrip("\n").split(separator) for line in lines()), 1)
    else:
        rows = _quoted_rows(path, unpadded(), separator)
    return Source(path, islice(rows, bool(declared), None), separator=separator)


def _find_separator(head: str, count_names: Callable[[list[str]], int]) -> str:
    """The one that reveals known column names, or else numbers, or else is on the most lines."""
    lines = QUOTED_CELL.sub(lambda cell: re.sub(r"[\n\t;|,]", "", cell[1]), head).split("\n")
    lines = [line for line in lines if line.strip()]

    def evidence(separator: str) -> tuple[int, bool, int]:
        rows = [line.split(separator) for line in lines if separator in line]
        names = max(map(count_names, rows), default=0)
        numbered = sum(any(map(is_number, cells)) for cells in rows)
        return names if names > 1 else 0, numbered > 0.9 * len(lines), len(rows)

    best = max(SEPARATORS, key=evidence)
    if any(evidence(best)):
        return best
    return " " if all(len(line.split()) == 2 for line in lines) else ","  # An id and a number.


def _reader(lines: Iterator[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _quoted_rows(path: Path, lines: Iterator[str], separator: str) -> Iterator[Row]:
    reader, number = _reader(lines, separator), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        problem = (
            "a quotation mark opens a cell but does not close it; "
            "correct it, or pass --quotes literal if such marks are part of the text"
        )
        if "field limit" in str(error):
            problem = TOO_LONG if reader.line_num == number else f"{TOO_LONG}, or {problem}"
        raise StrlibError(f"{path}, line {number}: {problem}") from None


def _has_literal_quotes(lines: Iterator[str], separator: str) -> bool:
    """Corpora write tabs between bare texts; pandas and spreadsheets quote as in CSV.

    The whole file decides, because the first telling line may be the last.
    """
    plain = quoted = width = 0
    doubled = strays = commas_inside = commas_outside = False
    for line in lines:
        if '"' not in line:
            plain += not line.isspace()
            commas_outside = commas_outside or ", " in line
            width = line.count(separator) + 1 if separator in line else width
            continue
        reader, bare = _reader(chain([line], lines), separator), line.split(separator)
        try:
            cells = next(reader)
        except csv.Error:
            return True
        if reader.line_num > 1 or len(cells) != len(bare):
            # The quotes hold a separator or a line break, unless the rows are whole without them.
            shifted = len(cells) < len(bare) == width
            return shifted or (strays and not doubled) or hides_rows(cells, separator, width)
        width = len(cells)
        enclosed = [cell for cell in bare if cell.lstrip(" ").startswith('"')]
        quoted += bool(enclosed)
        doubled |= any(cell.count('"') > 2 for cell in enclosed)
        strays |= any('"' in cell for cell in bare if cell not in enclosed)
        commas_inside |= any("," in cell for cell in enclosed)
        if quoted > 1_000 and not strays:
            break  # Too many for chance: a program wrote them.
    # Needless quotes are part of the text, unless every row has them or, as in Excel, every comma.
    habit = quoted > plain or (commas_inside and not commas_outside)
    return not doubled and (strays or not habit)


def hides_rows(cells: list[str], separator: str, width: int) -> bool:
    """Are these cells several rows, joined by a pair of stray quotation marks?"""
    rows = [line.split(separator) for line in separator.join(cells).split("\n") if line]
    width = width or len(cells)
    widths = {len(row) for row in rows}
    if len(rows) < 2 or min(map(filled, rows)) < 2 or widths - {width - 1} != {width}:
        return False
    # Where the joined row has a number, each of its lines must have one too, or a gap.
    places = [place for place, cell in enumerate(cells) if is_number(cell) and len(cells) == width]
    under = [cell for row in rows for place, cell in enumerate(row) if place in places]
    return all(is_number(cell) or is_missing(cell) for cell in under)
