"""CSV and its relatives: which separator, and whether quotation marks enclose cells."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from strlib.errors import MAX_TEXT_LENGTH, StrlibError
from strlib.reading.source import TOO_LONG, Row, Source, read_lines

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
    head = "".join(line[:10_000] for line in islice(read_lines(path, encoding), 100))
    declared = re.match(r'"?sep=(.)"?[\t;|,]*\n', head, re.IGNORECASE)  # Excel's convention.
    separator = separator or (declared[1] if declared else _find_separator(head, count_names))
    separator = {"tab": "\t", r"\t": "\t"}.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise StrlibError(f"--separator takes one character or 'tab', not {separator!r}")
    if quotes is None and separator in "\t|":
        quotes = "literal" if _has_literal_quotes(read_lines(path, encoding), separator) else "csv"

    lines = read_lines(path, encoding)
    if quotes == "literal":
        rows: Iterator[Row] = enumerate((line.rstrip("\n").split(separator) for line in lines), 1)
    else:
        rows = _quoted_rows(path, lines, separator)
    return Source(path, islice(rows, bool(declared), None), separator=separator)


def _find_separator(head: str, count_names: Callable[[list[str]], int]) -> str:
    """The one that reveals known column names or, failing that, is on the most lines."""
    lines = QUOTED_CELL.sub(lambda cell: re.sub(r"[\n\t;|,]", "", cell[1]), head).split("\n")

    def evidence(separator: str) -> tuple[int, int]:
        split = [line.split(separator) for line in lines if separator in line]
        names = max(map(count_names, split), default=0)
        return names if names > 1 else 0, len(split)

    best = max(SEPARATORS, key=evidence)
    if not any(evidence(best)) and all(len(line.split()) in (0, 2) for line in lines):
        return " "  # An id and a number on each line.
    return best if any(evidence(best)) else ","


def _reader(lines: Iterator[str], separator: str) -> "csv._reader":  # type: ignore[name-defined]
    # A strict reader refuses spaces after a closing quote, so they go first.
    mark = re.escape(separator)
    padding = re.compile(rf'"(?<=[^"{mark}]")((?:"")*) +(?={mark}|$)')
    unpadded = (padding.sub(r'"\1', line) if '" ' in line else line for line in lines)
    return csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True)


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
    escapes = commas = strays = False
    for line in lines:
        if '"' not in line:
            plain += not line.isspace()
            width = line.count(separator) + 1 if separator in line else width
            continue
        try:
            reader = _reader(chain([line], lines), separator)
            cells = next(reader)
        except csv.Error:
            return True
        bare = line.rstrip("\n").split(separator)
        if reader.line_num > 1 or len(cells) != len(bare):
            if len(cells) < len(bare) == width or hides_rows(cells, separator):
                return True  # The quotes would merge cells or rows that are whole without them.
            escapes = True
        elif enclosed := [cell for cell, raw in zip(cells, bare, strict=True) if _opens(raw)]:
            quoted += 1
            escapes |= any('"' in cell for cell in enclosed)
            commas |= any("," in cell for cell in enclosed)  # Excel quotes these needlessly.
        strays |= reader.line_num == 1 and '"' in QUOTED_CELL.sub("", line)
    return not escapes and (strays or not (commas or quoted > plain))


def _opens(cell: str) -> bool:
    return cell.lstrip(" ").startswith('"')


def hides_rows(cells: list[str], separator: str) -> bool:
    """Is this row several full rows, joined by a pair of stray quotation marks?"""
    lines = separator.join(cells).split("\n")
    return len(lines) > 1 and all(line.count(separator) + 1 >= len(cells) > 1 for line in lines)
