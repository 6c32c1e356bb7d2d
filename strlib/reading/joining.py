"""The one rule for joining predictions to gold: by id, by texts, by row number, by position."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from strlib.errors import StrlibError, first_few
from strlib.reading.columns import HEAD_ROWS, distinct_numbers
from strlib.reading.layout import is_row_index
from strlib.reading.names import plain
from strlib.reading.predicted import Predicted, as_keys, find
from strlib.reading.table import OPTIONS
from strlib.reading.writing import as_text

IN_ORDER = "if its rows are in the gold's order"


class Joined(NamedTuple):
    scores: np.ndarray  # In the order of the gold pairs. Only an unscored pair may have NaN.
    account: str


def join_predictions(path: str | Path, pairs: pd.DataFrame, **options: Any) -> Joined:
    """A file's predictions for these gold pairs. `options` are those of the prediction file."""
    with _own_options():
        file = Predicted(path, options, pairs)
    join = _Join(file, pairs)
    rows, how = join.rows()
    with _own_options():
        scores = file.scores(rows, pairs["score"].to_numpy(float))
        if how == "texts" and not np.array_equal(rows, np.arange(len(file.lines))):
            file.check_twins()
        if join.keys is None:
            file.check_not_ranks()
    account = file.table.account(len(file.lines)).replace("; score in ", "; prediction in ")
    return Joined(scores, f"{account}; joined by {how}")


@contextmanager
def _own_options() -> Iterator[None]:
    """On the command line, the options of a prediction file start with --pred-."""
    try:
        yield
    except StrlibError as error:
        option = rf"(?<!\S)--(?=({'|'.join(OPTIONS)})\b)"
        raise StrlibError(re.sub(option, "--pred-", str(error))) from None


class _Join:
    """Each way to join gives, for each gold pair, its row in the prediction file or -1."""

    def __init__(self, file: Predicted, gold: pd.DataFrame) -> None:
        self.file, self.table, self.gold = file, file.table, gold.reset_index(drop=True)
        self.scored = gold["score"].notna().to_numpy()
        self.counted = [pd.Series(np.arange(len(gold)) + start).astype("str") for start in (0, 1)]
        self.ids = self.gold.get("pair_id", self.counted[1]).astype("str")
        self.kind = gold.attrs.get("ids", "absent" if self.ids.equals(self.counted[1]) else "named")
        self.id_name, self.unused = gold.attrs.get("id_column", ""), gold.attrs.get("unused", {})
        shared = file.sides and {"text1", "text2"} <= set(gold.columns)
        self.keys = as_keys([self.gold[side] for side in file.sides]) if shared else None

    def refusal(self, problem: str) -> StrlibError:
        return StrlibError(f"{self.table.source.path}: {problem}")

    def rows(self) -> tuple[np.ndarray, str]:
        ids = self.file.ids
        if ids is not None and self.kind != "absent" and (rows := self._by_id(ids)) is not None:
            return rows, "id"
        if self.keys is not None:
            return self._by_texts(self.keys), "texts"
        if ids is not None:
            return self._by_row_number(ids), "row number"
        return self._by_position(), "position"

    def _by_id(self, ids: pd.Series) -> np.ndarray | None:
        """None if a column that we merely took for ids turns out to be something else."""
        ours, name = as_text(self.ids), self.file.id_name
        rows, in_order = find(ours, as_text(ids)), any(map(ids.equals, self.counted))
        inferred = self.kind == "inferred" and name != self.id_name
        if problem := self._strays("ids", ours, as_text(ids), rows):
            if (inferred and in_order) or ((inferred or not name) and self.keys is not None):
                return None
            raise self._id_refusal(problem)
        if self.keys is not None:
            if (differ := (self.keys != self.file.keys.array[rows]) & (rows >= 0)).any():
                raise self.refusal(
                    f"the texts for the id {self.ids[differ.argmax()]!r} are not the gold's; "
                    "pass --pred-id none to join by texts, or --pred-text none to join by id"
                )
        elif name != self.id_name and (rival := self._rival(self.ids)):
            raise self.refusal(
                f"its ids could be the gold's {rival!r} or {self.id_name!r}; pass --id"
            )
        elif inferred and in_order and plain(name) in ("pairid", "index") and not ours.equals(ids):
            raise self._numbers_refusal(self.id_name)  # Programs number rows under these names.
        return rows

    def _by_texts(self, keys: pd.Series) -> np.ndarray:
        if keys.equals(theirs := self.file.keys):
            return np.arange(len(keys))
        if problem := self._strays("texts", keys, theirs, rows := find(keys, theirs)):
            advice = f"; pass --pred-text none {IN_ORDER}" if len(keys) == len(theirs) else ""
            raise self.refusal(problem + advice)
        return rows

    def _by_row_number(self, ids: pd.Series) -> np.ndarray:
        if whole := distinct_numbers(ids.tolist()):
            ids = pd.Series(whole).astype("str")
        start = 0 if (ids == "0").any() else 1
        numbers = self.counted[start]
        if self.kind == "absent" and self.ids.str.fullmatch("[0-9]+").all():
            numbers = (self.ids.astype(int) + start - 1).astype("str")  # The table may be sorted.
        if problem := self._strays("ids", numbers, ids, rows := find(numbers, ids)):
            raise self._id_refusal(problem.replace("gold pairs", "gold's row numbers"))
        if rival := self._rival(numbers):
            raise self._numbers_refusal(rival)
        return rows

    def _rival(self, ids: pd.Series) -> str:
        """An unused column of the gold with the name of the file's ids, or with these numbers."""
        numbers = distinct_numbers(ids.tolist()) if any(self.unused.values()) else []
        ends = [min(numbers, default=0), max(numbers, default=0)]
        for name, span in self.unused.items():  # A span is that of the first rows only.
            within = len(ids) > HEAD_ROWS and span and ends[0] <= span[0] and span[1] <= ends[1]
            if name == self.file.id_name or span == ends or within:
                return name
        return ""

    def _by_position(self) -> np.ndarray:
        table, count = self.table, len(self.gold)
        if self.file.sides:
            problem = "it has texts and no ids, but the gold has no texts"
            raise self.refusal(f"{problem}; pass --pred-text none {IN_ORDER}")
        indexed = [place for place in table.layout.free() if is_row_index(table.layout, place)]
        shuffled = (
            not self.ids.equals(self.counted[0]) and (find(self.ids, self.counted[0]) >= 0).all()
        )
        if indexed and shuffled and "id" not in table.options:
            raise self.refusal(
                "its index could hold the gold's ids, or just count its rows; "
                f"pass --pred-id {indexed[0] + 1} for ids, or --pred-id none {IN_ORDER}"
            )
        if len(self.file.lines) == count:
            return np.arange(count)
        # A blank line keeps its place. Those after the last of a bare list of scores may be slips.
        places, rows = self.file.lines - table.first_line, np.full(count, -1)
        bare = "text1" not in self.gold and self.kind == "absent"
        if places[-1] < count and (bare or table.last_line - table.first_line + 1 == count):
            rows[places] = np.arange(len(places))
            if (rows[self.scored] >= 0).all():
                return rows
        advice = ""
        if len(places) == count + 1 and table.header is None:
            advice = "; pass --pred-header yes if its first row is a name"
        elif not self.scored.all():
            advice = "; an unscored pair, or a blank line of the gold, needs a line here too"
        raise self.refusal(f"{len(places):,} predictions without ids, for {count:,} pairs{advice}")

    def _strays(self, what: str, ours: pd.Series, theirs: pd.Series, rows: np.ndarray) -> str:
        strays = {
            "missing": ours[(rows < 0) & self.scored],
            "unknown": theirs[find(theirs, ours) < 0],
        }
        found = [
            f"{len(x):,} {kind} ({first_few(x.iloc[:5].str[:40], len(x))})"
            for kind, x in strays.items()
            if len(x)
        ]
        return f"its {what} do not match the gold pairs: {'; '.join(found)}" if found else ""

    def _id_refusal(self, problem: str) -> StrlibError:
        if self.file.id_name in self.unused:
            problem += f"; pass --id {self.file.id_name!r} if those are the gold's ids"
        elif len(self.file.lines) == len(self.gold):
            problem += (
                f"; pass --pred-id none {IN_ORDER if self.keys is None else 'to join by texts'}"
            )
        if self.kind == "inferred":
            problem += "; pass --id none if they number the gold's rows"
        return self.refusal(problem)

    def _numbers_refusal(self, name: str) -> StrlibError:
        problem = f"its ids could be those in the gold's column {name!r}, or row numbers"
        return self.refusal(f"{problem}; pass --id {name!r} or --id none")
