"""CSV and its relatives: which separator, and whether quotation marks enclose cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from strlib.errors import MAX_TEXT_LENGTH, StrlibError
from strlib.reading.cells import TOO_LONG, filled, is_missing, is_number
from strlib.reading.options import Options
from strlib.reading.source import Row, Source, in_blocks, read_lines

SEPARATORS = "\t;|,"  # The less likely in a sentence, the earlier: the first wins a tie.
QUOTED_CELL = re.compile(r'(?:^|(?<=[\t;|,])) *"((?:[^"]|"")*+)" *(?=[\t;|,]|$)', re.MULTILINE)


def open_delimited(path: Path, options: Options, count_names: Callable[[list[str]], int]) -> Source:
    csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_TEXT_LENGTH))
    first = islice(read_lines(path, options), 100)
    head = "".join(line if len(line) < 10_000 else line[:5_000] + line[-5_000:] for line in first)
    declared = re.match(r'"?sep=(.)"?[\t;|,]*\n', head, re.IGNORECASE)  # Excel's convention.
    named = options.get("separator") or (
        declared[1] if declared else _find_separator(head, options, count_names)
    )
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(named.lower(), named)
    if len(separator) != 1 or separator in '"\r\n':
        raise StrlibError(f"a separator is one character, 'tab' or 'space', not {separator!r}")
    literal = options.get("quotes") == "literal"
    if "quotes" not in options and separator in "\t|":
        literal = _has_literal_quotes(read_lines(path, options), separator)

    def rows() -> Iterator[Row]:
        lines: Iterable[str] = read_lines(path, options)
        if separator == " ":  # Any white space will do, as it may line the columns up.
            lines = (" ".join(line.split()) + "\n" for line in lines)
        elif not literal and any(cell[0].endswith(" ") for cell in QUOTED_CELL.finditer(head)):
            lines = _unpadded(lines, separator)
        quoting: Any = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
        reader = csv.reader(
            lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise StrlibError(
                f"line {line}: {f'{TOO_LONG}, or ' if 'limit' in str(error) else ''}"
                "a quotation mark opens a cell but does not close it; correct it, "
                f"or pass {options.spell(quotes='literal')} if such marks are part of the text"
            ) from None

    is_padded = f"{separator} " in head.partition("\n")[0]
    return Source(
        in_blocks(islice(rows(), bool(declared), None)), "line", None, separator, is_padded
    )


def _find_separator(head: str, options: Options, count_names: Callable[[list[str]], int]) -> str:
    """The one that reveals known column names, or else numbers, or else is on the most lines."""
    lines = QUOTED_CELL.sub(lambda cell: re.sub(r"[\n\t;|,]", "", cell[1]), head).split("\n")
    lines = [line for line in lines if line.strip()]

    def evidence(separator: str) -> tuple[int, bool, int]:
        rows = [line.split(separator) for line in lines if separator in line]
        names = max(map(count_names, rows)) if len(rows) >= min(2, len(lines)) > 0 else 0
        numbered = sum(any(map(is_number, cells)) for cells in rows)
        return names if names > 1 else 0, numbered > 0.9 * len(lines), len(rows)

    if all(map(is_number, lines[1:])) and any("," in line for line in lines[1:]):
        if "," not in lines[0]:
            return ";"  # One column, with decimal commas.
        wholes = {line.partition(",")[0] for line in lines}
        if is_number(lines[0]) and len(wholes) < len(lines):  # What comes first is no id.
            raise StrlibError(
                f"pass {options.spell(separator=';')} if its commas are decimal marks, "
                f"or else {options.spell(separator=',')}"
            )
    best = max(SEPARATORS, key=evidence)
    if any(evidence(best)):
        return best
    words = [line.split() for line in lines]
    numbered = all(len(row) == 2 or any(map(is_number, row)) for row in words[1:])
    return " " if numbered and len(set(map(len, words))) == 1 else ","


def _unpadded(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Without spaces after a closing quotation mark, which a strict reader refuses."""
    mark = re.escape(separator)
    padding = re.compile(rf'"(?<=[^"\n{mark}]")((?:"")*) +(?={mark}|$)')
    return (padding.sub(r'"\1', line) for line in lines)


def _has_literal_quotes(lines: Iterator[str], separator: str) -> bool:
    """Corpora write tabs between bare texts; pandas and spreadsheets quote as in CSV.

    The whole file decides, because the first telling line may be the last.
    """
    plain = quoted = width = 0
    doubled = has_stray_quotes = commas_inside = commas_outside = False
    for line in lines:
        if '"' not in line:
            plain += not line.isspace()
            commas_outside = commas_outside or ", " in line
            width = line.count(separator) + 1 if separator in line else width
            continue
        rest, bare = _unpadded(chain([line], lines), separator), line.split(separator)
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            return True
        if reader.line_num > 1 or len(cells) != len(bare):
            # The quotes hold a separator or a line break, unless the rows are whole without them.
            shifted = len(cells) < len(bare) == width
            return (
                shifted or (has_stray_quotes and not doubled) or hides_rows(cells, separator, width)
            )
        width = len(cells)
        enclosed = [cell for cell in bare if cell.lstrip(" ").startswith('"')]
        quoted += bool(enclosed)
        doubled |= any(cell.count('"') > 2 for cell in enclosed)
        has_stray_quotes |= any('"' in cell for cell in bare if cell not in enclosed)
        commas_inside |= any("," in cell for cell in enclosed)
        if quoted > 1_000 and not has_stray_quotes:
            break  # Too many for chance: a program wrote them.
    # Needless quotes are part of the text, unless every row has them or, as in Excel, every comma.
    habit = quoted > plain or (commas_inside and not commas_outside)
    return not doubled and (has_stray_quotes or not habit)


def hides_rows(cells: list[str], separator: str, width: int) -> bool:
    """Are these cells several rows, joined by a pair of stray quotation marks?"""
    rows = [line.split(separator) for line in separator.join(cells).split("\n") if line]
    width = width or len(cells)
    widths = {len(row) for row in rows}
    if len(rows) < 2 or min(map(filled, rows)) < 2 or widths - {width - 1} != {width}:
        return False
    # Where the joined row has a number, each of its lines must have one too, or a gap.
    numeric = [at for at, cell in enumerate(cells) if is_number(cell) and len(cells) == width]
    under = [cell for row in rows for at, cell in enumerate(row) if at in numeric]
    return all(is_number(cell) or is_missing(cell) for cell in under)
