"""A table of pairs, of gold scores or of predictions, with its cells checked."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import MAX_TEXT_LENGTH, CellError
from strlib.reading import cells
from strlib.reading.cells import arrow, lengths, matches, normalised, shown
from strlib.reading.columns import Column
from strlib.reading.layout import GROUPS, SIDES, listed
from strlib.reading.names import SPLIT_WORDS
from strlib.reading.options import Options
from strlib.reading.roles import find_roles
from strlib.reading.summary_rows import without_summary
from strlib.reading.table import Table

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("pair_id", *SIDES, "score", *GROUPS)
FIRST_PAIR = "; the first pair is "
SENTENCE = r"\S \S+ \S|[^\d\s][.?!。！？।።؟]$"


def read_pairs(path: Any, **options: str | int | None) -> pd.DataFrame:
    """Read pair_id, text1, text2 and score (NaN if unlabelled), and any language and split.

    `path` is a file in any supported format, or a table. Where it leaves a doubt, `text1`, `text2`,
    `text`, `score`, `id`, `language_column` and `split_column` name a column by its header or its
    number from 1. The other options are `header`, `separator`, `quotes`, `sheet` and `encoding`.
    The result's `attrs["read"]` says what was taken.
    """
    pairs = Pairs(path, Options(options))
    return pairs.public(pairs.frame)


def stream_pairs(path: Any, **options: str | int | None) -> Iterator[pd.DataFrame]:
    """The rows of `read_pairs` in batches. A late fault is raised after earlier batches."""
    for batch in (pairs := Pairs(path, Options(options))):
        yield pairs.public(_as_frame(batch)).set_axis(range(pairs.count - len(batch), pairs.count))


class Pairs(Table):
    """Iterate for Arrow tables of `line` and of `COLUMNS`, or take them all as `frame`.

    It `needs` texts, scores or both. Given the `gold`, it holds predictions, and needs neither.
    Where texts are not needed there is a join to come, so each column is also kept under its `key`.
    """

    def __init__(
        self,
        origin: Any,
        options: Options,
        needs: str = "texts scores",
        gold: Any = None,
        name: str = "the table",
    ) -> None:
        super().__init__(origin, options, name, preamble=gold is not None)
        self.needs, self.is_gold, self.count, self.empty = needs, gold is None, 0, 0
        self.summary_lines: list[int] = []
        find_roles(self, needs, gold)
        key = self.roles.get("id")
        if key and self.id_is_inferred and (self.is_gold or key.is_index) and self.repeated_id():
            del self.roles["id"]

    @cached_property
    def frame(self) -> pd.DataFrame:
        return _as_frame(pa.concat_tables(self))

    def public(self, frame: pd.DataFrame) -> pd.DataFrame:
        table = frame.filter(COLUMNS).reset_index(drop=True)
        table.attrs = {"read": self.read_note()}
        return table.astype(dict.fromkeys(table.columns.intersection(GROUPS), "str"))

    def __iter__(self) -> Iterator[pa.Table]:
        hashes, self.summary_lines = array("q"), []
        kept = [
            each for each in self.columns if "texts" not in self.needs and each not in self.texts
        ]
        wanted = [*self.roles.values(), *kept]
        for lines, found in without_summary(self, wanted, self.summary_lines):
            taken = {role: found[column] for role, column in self.roles.items()}
            batch, faults = {"line": arrow(lines)}, []
            for check in (self._ids, self._texts, self._scores):
                try:  # Every role is tried, so that one message can name all that is wrong.
                    batch |= check(taken, len(lines))
                except CellError as error:
                    faults.append(f"{self.source.unit} {lines[error.row]}: {error}")
                    if not (self.header.names or self.count + error.row):
                        faults[-1] += f"; if this row holds names, pass {self.spell(header='yes')}"
            if faults or self.questions:
                self.refuse(*faults, self.repeated_id(blocks=1))
            self.count += len(lines)
            hashes.extend(map(hash, self._keys(found, GROUPS)))
            batch |= {role: taken[role] for role in GROUPS if role in taken}
            yield pa.table(batch | {column.key: found[column] for column in kept})
        self.refuse(self.repeated_id(hashes=hashes) if self.count else "it holds no rows of data")

    def _ids(self, taken: dict[str, pa.Array], rows: int) -> dict[str, pa.Array]:
        if "id" not in taken:
            return {"pair_id": arrow(np.arange(rows) + self.count + 1).cast(pa.large_string())}
        for row in np.flatnonzero(lengths(taken["id"]) == 0):
            raise CellError(row, f"the id is blank; fill it in, or pass {self.spell(id='none')}")
        return {"pair_id": normalised(taken["id"])}

    def _texts(self, taken: dict[str, pa.Array], rows: int) -> dict[str, pa.Array]:
        texts = {side: taken[side] for side in SIDES if side in taken}
        if "text" in taken:
            advice = f"; if the texts have a column each, pass {self.spell(*SIDES)}"
            texts = dict(zip(SIDES, cells.split_texts(taken["text"], advice), strict=True))
        for side in texts.values():
            self.empty += int(np.sum(lengths(side) == 0))
            # A length is in bytes, of which a character may take several.
            for row in np.flatnonzero(lengths(side) > MAX_TEXT_LENGTH):
                if len(side[row].as_py()) > MAX_TEXT_LENGTH:
                    raise CellError(row, cells.TOO_LONG)
        return {side: normalised(texts[side]) for side in texts}

    def _scores(self, taken: dict[str, pa.Array], rows: int) -> dict[str, pa.Array]:
        none = self.spell(score="none")
        if "score" in taken and "scores" in self.needs:
            advice = f"; correct it, or pass {self.spell('score')} or {none}"
            return {"score": arrow(cells.numbers(taken["score"], advice))}
        if "score" in taken and self.source.separator and self.roles["score"].is_numeric:
            # Labels may be words, but a sentence among numbers shows that a row's cells moved.
            for row in np.flatnonzero(matches(taken["score"], SENTENCE)):
                found = shown(taken["score"][row].as_py())
                raise CellError(
                    row, f"{found} is among the scores; quote the texts, or pass {none}"
                )
        return {"score": arrow(np.full(rows, np.nan))}

    def _keys(self, found: dict[Column, pa.Array], within: Iterable[str]) -> Iterable[Any]:
        """What no two rows may share."""
        ids = normalised(found[self.roles["id"]]).to_pylist() if "id" in self.roles else []
        groups = [
            pc.utf8_lower(found[self.roles[role]]).to_pylist()
            for role in within
            if role in self.roles
        ]
        return zip(ids, *groups, strict=False) if groups else ids

    def repeated_id(
        self, within: Iterable[str] = GROUPS, blocks: int | None = None, hashes: array | None = None
    ) -> str:
        """Where an id is first met again. Hashes, of eight bytes a row, say which to look for."""

        def rows() -> Iterator[tuple[int, Any]]:
            wanted = [self.roles[role] for role in ("id", *within) if role in self.roles]
            for lines, found in islice(self.blocks(wanted), blocks) if "id" in self.roles else []:
                yield from zip(lines.tolist(), self._keys(found, within), strict=True)

        ordered = np.sort(hashes or array("q", (hash(key) for _, key in rows())))
        suspects = set(ordered[1:][ordered[1:] == ordered[:-1]]) - {hash("")}
        seen: dict[Any, int] = {}
        unit = self.source.unit
        for line, key in rows() if suspects else []:
            if hash(key) in suspects and seen.setdefault(key, line) != line:
                return (
                    f"{unit} {line}: the id {key!r:.60} is also on {unit} {seen[key]}; "
                    f"make it unique, or pass {self.spell('id')} or {self.spell(id='none')}"
                )
        return ""

    def read_note(self) -> str:
        """What was taken, in one line."""
        header, unit = self.header, self.source.unit
        passed = [each for each in self.free if each.is_numeric and not each.is_index]
        found: dict[str, object] = {"texts": " and ".join(map(repr, self.texts))}
        found["score" if self.is_gold else "prediction"] = self.roles.get("score")
        found |= {
            role: self.roles.get(role) for role in ("id", *GROUPS) if role in [*self.roles, "id"]
        }
        parts: list[Any] = [
            f"{self.name}: {self.count:,} rows",
            f"header on {unit} {header.line}" if header.names and header.line else "",
            "" if header.names else "no header found",
            *(f"{role} in {column}" if column else f"no {role}" for role, column in found.items()),
            passed and f"numeric columns passed over: {listed(passed)}",
            self.summary_lines
            and f"the summary from {unit} {self.summary_lines[0]} on is left out",
            self.empty and f"empty texts: {self.empty:,}",
        ]
        line = "; ".join(filter(None, parts))
        # Only a first row of bare texts could be a header that we did not see.
        has_codes = any(Column(each.cells[:1]).is_codes for each in self.columns)
        if self.texts and not (header.names or has_codes or "header" in self.options):
            return line + FIRST_PAIR + " and ".join(shown(each.cells[0]) for each in self.texts)
        return line


def _as_frame(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas(use_threads=False)
    frame = frame.astype(dict.fromkeys(frame.columns.drop(["line", "score"]), "str"))
    if "language" in frame:  # Each keeps its first spelling.
        names = frame["language"]
        frame["language"] = names.groupby(names.str.lower()).transform("first").astype("category")
    if "split" in frame:
        frame["split"] = frame["split"].str.lower().replace(SPLIT_WORDS).astype("category")
    return frame
