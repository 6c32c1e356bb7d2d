"""A table of pairs as checked Arrow columns, in batches and without pandas."""

import re
from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import MAX_TEXT_LENGTH
from strlib.reading import cells
from strlib.reading.cells import CellError, lengths, normalised, shown
from strlib.reading.columns import has_digits, is_numeric
from strlib.reading.layout import find_pairs
from strlib.reading.names import PAIRS, columns_called
from strlib.reading.source import ABSENT
from strlib.reading.table import Options, Origin, Table

TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
FIRST_PAIR = "; the first pair is "


class Batch(NamedTuple):
    lines: np.ndarray
    ids: pa.Array
    texts: list[pa.Array]  # Trimmed, but not yet normalised. Gold scores may come without any.
    scores: np.ndarray


def together(batches: Iterable[Batch]) -> Batch:
    lines, ids, texts, scores = zip(*batches, strict=True)
    sides = list(map(pa.concat_arrays, zip(*texts, strict=True)))
    return Batch(np.concatenate(lines), pa.concat_arrays(ids), sides, np.concatenate(scores))


class Pairs:
    """Iterate once for the batches. A late fault is raised after earlier batches."""

    def __init__(
        self, origin: Origin, options: Options, needs_texts: bool = True, needs_scores: bool = True
    ) -> None:
        self.open = partial(Table, origin, PAIRS, options)
        self.find = partial(find_pairs, needs_texts=needs_texts, needs_scores=needs_scores)
        self.table = table = self._reopened()
        self.needs_scores, self.count = needs_scores, 0
        if needs_scores and "score" in table.roles:
            table.check_decimal_commas(table.roles["score"])
        # Corpora drawn from several files may keep each pair's number within its own file.
        names = table.layout.names
        by_origin = (
            table.roles.get("id") in columns_called(names, "id") and "id" not in table.options
        )
        by_origin = by_origin and bool(columns_called(names, "file(name)?"))
        doubtful = by_origin or (table.layout.id_is_inferred and table.header)
        if doubtful and not self._ids_are_unique():
            del table.roles["id"], table.layout.roles["id"]

    def _reopened(self) -> Table:
        (table := self.open()).arrange(self.find)
        return table

    def __iter__(self) -> Iterator[Batch]:
        roles, hashes, checked = self.table.roles, array("q"), 0
        for lines, columns in self.table.batches(list(roles.values()) or [0]):
            try:
                batch = self._checked(lines, dict(zip(roles, columns, strict=False)))
            except CellError as error:
                first = self.table.header is None and self.count + error.place == 0
                advice = "; if this row holds column names, pass --header yes" if first else ""
                raise self.table.source.error(lines[error.place], f"{error}{advice}") from None
            self.count += len(lines)
            if "id" in roles:
                hashes.extend(map(hash, batch.ids.to_pylist()))
            if len(hashes) > 4 * checked:  # Often enough to be early, and still cheap.
                checked = self._check_unique(hashes)
            yield batch
        self._check_unique(hashes)

    def account(self) -> str:
        """What was taken. Only a first row of bare texts could be a header that we did not see."""
        table, first = self.table, self.table.head[0][1]
        unsettled = table.header is None and table.texts and "header" not in table.options
        if unsettled and not any(has_digits([cell.strip()]) for cell in first):
            pair = " and ".join(shown(first[place].strip()) for place in table.texts)
            return table.account(self.count) + FIRST_PAIR + pair
        return table.account(self.count)

    def _checked(self, lines: np.ndarray, columns: dict[str, pa.Array]) -> Batch:
        rows = np.arange(self.count + 1, self.count + len(lines) + 1)
        ids = (
            as_ids(columns["id"]) if "id" in columns else cells.arrow(rows).cast(pa.large_string())
        )
        texts, scores = as_texts(columns), np.full(len(lines), np.nan)
        empty = np.any([lengths(side) == 0 for side in texts] or [rows == rows[-1]], axis=0)
        for place in np.flatnonzero(empty).tolist():
            check_not_total(
                place, "".join(side[place].as_py() for side in texts) or ids[place].as_py()
            )
        if "score" in columns and self.needs_scores:
            advice = "; correct the score, or pass --score with another column or 'none'"
            scores = cells.numbers(blanked(columns["score"]), advice)
        elif "score" in columns and self.table.source.separator:
            # Labels may be words, but a sentence among numbers shows that a row's cells moved.
            moved = cells.matches(columns["score"], r"\S \S+ \S|[^\d\s][.?!。！？।።؟]$")
            if moved.any() and is_numeric(self.table.layout.cells[self.table.roles["score"]]):
                found = shown(columns["score"][place := int(moved.argmax())].as_py())
                advice = "put quotation marks around the texts, or pass --score none"
                raise CellError(place, f"{found} is among the scores; {advice}")
        return Batch(lines, ids, texts, scores)

    def _id_batches(self) -> Iterator[tuple[list[int], list[str]]]:
        table = self._reopened()
        for lines, [ids] in table.batches([table.roles["id"]]):
            yield lines.tolist(), normalised(blanked(ids)).to_pylist()

    def _ids_are_unique(self) -> bool:
        hashes = array("q", [hash("")])
        for _, ids in self._id_batches():
            hashes.extend(map(hash, ids))
        return not _repeats(hashes)

    def _check_unique(self, hashes: array) -> int:
        """Find a repeated id in eight bytes a row: by hash first, then in the file to be sure."""
        source, suspects, seen = self.table.source, _repeats(hashes), dict[str, int]()
        for lines, ids in self._id_batches() if suspects else []:
            for line, name in zip(lines, ids, strict=True):
                if hash(name) in suspects and seen.setdefault(name, line) != line:
                    raise source.error(line, repeated(name, source.unit, seen[name]))
        return len(hashes)


def _repeats(hashes: array) -> set[int]:
    (ordered := np.frombuffer(hashes, np.int64)).sort()
    return set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())


def repeated(name: str, unit: str, line: int) -> str:
    advice = "make it unique, or pass --id with another column or 'none'"
    return f"the id {shown(name)} is also on {unit} {line}; {advice}"


def _absent(column: pa.Array) -> np.ndarray:
    return cells.flags(pc.equal(column, cells.strings([ABSENT])[0]))


def blanked(column: pa.Array) -> pa.Array:
    return cells.rewritten(column, _absent(column), lambda _: "")


def as_ids(column: pa.Array) -> pa.Array:
    if (blank := lengths(ids := normalised(blanked(column))) == 0).any():
        raise CellError(int(blank.argmax()), "the id is blank; fill it in, or pass --id none")
    return ids


def as_texts(columns: dict[str, pa.Array]) -> list[pa.Array]:
    texts = [columns[role] for role in ("text1", "text2") if role in columns]
    texts = cells.split_texts(blanked(columns["text"])) if "text" in columns else texts
    for side in texts:
        if (absent := _absent(side)).any():
            raise CellError(int(absent.argmax()), "this record lacks one of the two texts")
        for place in np.flatnonzero(lengths(side) > MAX_TEXT_LENGTH).tolist():
            if len(side[place].as_py()) > MAX_TEXT_LENGTH:
                raise CellError(place, cells.TOO_LONG)
    return texts


def check_not_total(place: int, label: str) -> None:
    if TOTAL.fullmatch(label):
        raise CellError(place, f"{shown(label)} looks like a summary of the rows; remove it")
