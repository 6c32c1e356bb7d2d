"""The one rule for joining predictions to gold: by id, by texts, by row number, by position.

Each way gives, for each gold pair, its row among the predictions, or -1.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import CellError, StrlibError, first_few
from strlib.reading.cells import normalised, numbers
from strlib.reading.columns import Column
from strlib.reading.layout import GROUPS, SIDES
from strlib.reading.names import PREDICTED, is_called
from strlib.reading.pairs import Pairs
from strlib.reading.roles import find_prediction
from strlib.reading.writing import FORMULA

IN_ORDER = "if its rows are in the gold's order"


class Join:
    """`ours` is some rows of the gold's frame, and `theirs` the predictions that are for them."""

    def __init__(
        self, gold: Pairs, ours: pd.DataFrame, predicted: Pairs, theirs: pd.DataFrame
    ) -> None:
        self.gold, self.ours, self.predicted, self.theirs = gold, ours, predicted, theirs
        self.refuse, self.spell = predicted.refuse, predicted.spell
        self.is_scored = ours["score"].notna().to_numpy()
        self.sides = [side for side in SIDES if side in ours and side in theirs]
        self.candidates = [
            each
            for each in predicted.free
            if is_called(each.name, PREDICTED) or (each.is_numeric and not each.is_index)
        ]
        key = predicted.roles.get("id")
        for column in predicted.free if "id" not in predicted.settled else []:
            if column.is_plain_index and not _counts_up(predicted.frame[column.key]):
                # Only its first rows are plain.
                key = column if predicted.frame[column.key].is_unique else None
        try:
            if self.sides:
                rows, self.how = self._by_texts(key)
            else:
                rows, self.how = self._by_id(key) if key else (self._by_position(), "position")
        except StrlibError:
            # A line that is no prediction is the likelier cause.
            for column in self.candidates[:1]:
                self._numbers(column)
            raise
        self.scores = self._scores(rows)

    def _readings(self, key: Column) -> dict[Column | int, np.ndarray]:
        """Each column of the gold, and each numbering of its rows, that these ids match."""
        ours, ids = self.ours, _labels(self.theirs, key)
        own = [each for each in self.gold.columns if each is self.gold.roles.get("id")]
        others = [each for each in self.gold.free if each.could_be_ids or each.is_index]
        labels: dict[Column | int, pd.Series] = {each: _labels(ours, each) for each in own + others}
        if key.is_numeric:  # Within the whole table or within these rows, from 1 or from 0.
            whole, within = ours.index.to_numpy(), np.arange(len(ours))
            for way, each in enumerate([whole + 1, whole, within + 1, within]):
                labels[way] = pd.Series(each).astype("str")
        found = {way: _find(each, ids) for way, each in labels.items()}
        return {
            way: rows for way, rows in found.items() if not self._mismatch(labels[way], ids, rows)
        }

    def _by_id(self, key: Column) -> tuple[np.ndarray, str]:
        gold, own, readings = self.gold, self.gold.roles.get("id"), self._readings(key)
        ids, gold_ids = _labels(self.theirs, key), self.ours["pair_id"]
        columns = [way for way in readings if isinstance(way, Column)]
        for column in columns:
            if column.name == key.name != "" or (
                column is own and "id" in gold.options | self.predicted.options
            ):
                return readings[column], "id"
        likely: list[Column | int] = [
            each for each in columns if each is own or (each.is_index and key.is_index)
        ]
        may_number_rows = not own or _counts_up(gold_ids)
        if key.is_index and "id" not in self.predicted.options:
            # The gold may have been shuffled like the index, and then saved without its own.
            may_number_rows = (
                not likely and pd.to_numeric(ids, errors="coerce").is_monotonic_increasing
            )
        if gold.id_is_inferred and _counts_up(ids):  # Programs number rows under these names.
            may_number_rows |= not likely or is_called(key.name, "pairid|index")
        likely += [way for way in readings if way not in columns and may_number_rows]
        rivals = [each for each in columns if not each.is_index and "id" not in gold.options]
        ways = list({readings[way].tobytes(): way for way in reversed(likely + rivals)}.values())
        if likely and len(ways) == 1:
            return readings[likely[0]], "id" if likely[0] in columns else "row number"
        if ways:
            choices = [
                f"{way} ({gold.spell(id=way.option)})"
                if isinstance(way, Column)
                else f"row numbers ({gold.spell(id='none')})"
                for way in ways
            ]
            self.refuse(
                f"its ids could be the gold's {' or '.join(choices)}: pass the option in brackets"
            )
        problem = self._mismatch(gold_ids, ids, _find(gold_ids, ids)) or "they are only an index"
        if len(ids) == len(gold_ids):
            problem += f"; pass {self.spell(id='none')} {IN_ORDER}"
        if readings:
            both = f"{gold.spell(id='none')} with {self.spell(id=key.option)}"
            problem += f"; pass {both} if they number the gold's rows"
        raise StrlibError(f"{self.predicted.name}: its ids do not match the gold pairs: {problem}")

    def _by_texts(self, key: Column | None) -> tuple[np.ndarray, str]:
        """Ids come first, if the texts bear them out."""
        ours, theirs = (
            frame[self.sides[0]] + "\t" + frame[self.sides[-1]]
            for frame in (self.ours, self.theirs)
        )
        for way, rows in self._readings(key).items() if key else []:
            if (ours.array == theirs.array[rows])[rows >= 0].all():
                return rows, "id" if isinstance(way, Column) else "row number"
        if all(
            "id" in each.roles and not each.id_is_inferred for each in (self.gold, self.predicted)
        ):
            self.refuse(
                f"its ids and texts are not the gold's; pass {self.spell(id='none')} "
                f"to join by texts, or {self.spell(text='none')} to join by id"
            )
        # A pair that occurs twice needs two rows.
        ours, theirs = (
            each + "\t" + each.groupby(each).cumcount().astype("str") for each in (ours, theirs)
        )
        if problem := self._mismatch(ours, theirs, rows := _find(ours, theirs)):
            self.refuse(
                f"its texts do not match the gold pairs: {problem}; "
                f"pass {self.spell(text='none')} {IN_ORDER}"
            )
        return rows, "texts"

    def _by_position(self) -> np.ndarray:
        count, lines = len(self.ours), len(self.theirs)
        if self.predicted.texts:
            self.refuse(
                "it has texts and no ids, but the gold has no texts; "
                f"pass {self.spell(text='none')} {IN_ORDER}"
            )
        if lines == count:
            self._check_same_order()
            return np.arange(count)
        # In a single column, a blank line keeps its place, unless it is a slip.
        filled = np.flatnonzero(self.theirs.filter(regex=r"^\d").ne("").any(axis=1))
        if len(filled) == count:
            return filled
        if len(self.gold.columns) == 1 and filled[-1] < count and not self.is_scored[lines:].any():
            return np.where(np.arange(count) < lines, np.arange(count), -1)
        advice = (
            ""
            if self.is_scored.all()
            else "; an unscored pair, or a blank line of the gold, needs a line here too"
        )
        if lines == count + 1 and not self.predicted.header.names:
            advice += f"; pass {self.spell(header='yes')} if its first row is a name"
        raise StrlibError(
            f"{self.predicted.name}: {lines:,} predictions without ids, for {count:,} pairs{advice}"
        )

    def _check_same_order(self) -> None:
        """Position is for when nothing else is there: not when a column shows another order."""
        for column in self.predicted.free if "id" not in self.predicted.options else []:
            if self.candidates == [column] or not (column.is_index or column.is_varied):
                continue
            theirs = _hashes(self.theirs, column)
            ours = {
                each: _hashes(self.ours, each)
                for each in self.gold.columns
                if each.key in self.ours
            }
            alike = [each for each in ours if ours[each].sum() == theirs.sum()]
            in_order = f"{self.spell(id='none')} {IN_ORDER}"
            for each in alike:
                if (ours[each] != theirs).any():
                    both = f"{self.gold.spell(id=each.option)} with {self.spell(id=column.option)}"
                    self.refuse(
                        f"{column} has the gold's labels in another order; "
                        f"pass {both} to join by them, or {in_order}"
                    )
            if (
                column.is_index
                and not alike
                and (self._names_other_rows() or not _counts_up(self.predicted.frame[column.key]))
            ):
                self.refuse(f"its index is not that of these pairs; pass {in_order}")

    def _names_other_rows(self) -> bool:
        """Whether 0, 1, 2... are just the rows of another language or split of the table."""
        groups, count = self.gold.frame.filter(GROUPS), len(self.ours)
        is_first = (groups == groups.iloc[0]).all(axis=1)
        return is_first.sum() == is_first[:count].sum() == count and self.ours.index[0] > 0

    def _mismatch(self, ours: pd.Series, theirs: pd.Series, rows: np.ndarray) -> str:
        """What is missing, unknown or ambiguous. A whole language or split may be left out."""
        used = np.bincount(rows[rows >= 0], minlength=len(theirs))
        is_missing = self.is_scored & (rows < 0)
        if used.any() and (groups := list(self.ours.filter(GROUPS))):
            last_rows = self.ours.assign(row=rows).groupby(groups)["row"].transform("max")
            is_missing &= last_rows.to_numpy() >= 0
        shared = "that would serve several pairs, unless a column gives the language or split"
        faults = {
            "missing": ours[is_missing],
            "unknown": theirs[used == 0],
            shared: theirs[used > 1],
        }
        return "; ".join(
            f"{len(keys):,} {fault} ({first_few(keys.iloc[:5].str[:40], len(keys))})"
            for fault, keys in faults.items()
            if len(keys)
        )

    def _numbers(self, column: Column) -> np.ndarray:
        with self.predicted.naming_faults(self.theirs["line"].array):
            return numbers(_as_arrow(self.theirs[column.key]))

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """In the gold's order, with NaN where there is none."""
        predicted, is_met = self.predicted, self.is_scored & (rows >= 0)
        if "score" not in predicted.settled:
            copies = [each for each in self.candidates if self._repeats_gold(each, rows, is_met)]
            levels = {each: self.theirs[each.key].nunique() for each in self.candidates}
            find_prediction(predicted, levels, copies, self.gold)
        is_asked_for = "score" in predicted.roles or predicted.questions
        self.refuse("" if is_asked_for else "it needs a column of predictions")
        values = self._numbers(predicted.roles["score"])
        self._check_ids_are_not_ranks(values)
        with predicted.naming_faults(self.theirs["line"].array):
            for row in rows[is_met & np.isnan(values[rows])]:
                raise CellError(row, "the prediction is missing")
            if self.how == "texts" and (rows != np.arange(len(rows))).any():
                by_pair = self.theirs.assign(score=values).groupby(self.sides)["score"]
                for row in np.flatnonzero(abs(by_pair.transform("first") - values) > 0):
                    problem = "this pair is also above, with another prediction"
                    raise CellError(row, f"{problem}; give both tables ids")
        return np.append(values, np.nan)[rows]

    def _repeats_gold(self, column: Column, rows: np.ndarray, is_met: np.ndarray) -> bool:
        """A copy may have passed through single precision."""
        try:
            values = self._numbers(column)[rows[is_met]]
        except StrlibError:
            return False
        return len(values) > 0 and np.allclose(values, self.ours["score"][is_met], 1e-6)

    def _check_ids_are_not_ranks(self, values: np.ndarray) -> None:
        predicted, key = self.predicted, self.predicted.roles.get("id")
        if not (key and predicted.id_is_inferred) or self.sides or key.is_index:
            return
        ids = key.distinct_numbers
        if len(values) == predicted.count and len(ids) > 4 and ids != sorted(ids):
            steps = np.diff(values[: len(ids)][np.argsort(ids)])
            if (steps >= 0).all() or (steps <= 0).all():
                choices = f"{self.spell(id=key.option)} or {self.spell(id='none')}"
                self.refuse(f"{key} may hold ids or ranks; pass {choices}")


def _labels(frame: pd.DataFrame, column: Column) -> pd.Series:
    """A column's cells, the same whether or not a program wrote 7 as 7.0, or =A1 as '=A1."""
    cells = pd.Series(normalised(_as_arrow(frame[column.key])), dtype="str")
    if column.has_fractions and column.distinct_numbers:
        return pd.to_numeric(cells, errors="coerce").astype("str").str.removesuffix(".0")
    return cells.str.replace(f"^'({FORMULA})", r"\1", regex=True)


def _hashes(frame: pd.DataFrame, column: Column) -> np.ndarray:
    cells = frame[column.key]
    values = pd.to_numeric(cells, errors="coerce").astype(float) if column.is_numeric else cells
    return pd.util.hash_array(values.to_numpy())


def _as_arrow(cells: pd.Series) -> pa.Array:
    return pa.chunked_array(pa.array(cells)).combine_chunks()


def _find(wanted: pd.Series, among: pd.Series) -> np.ndarray:
    """The first position of each wanted string, or -1."""
    return pc.index_in(_as_arrow(wanted), _as_arrow(among)).fill_null(-1).to_numpy().astype(int)


def _counts_up(labels: pd.Series) -> bool:
    return (
        labels.iloc[0] in ("0", "1")
        and (pd.to_numeric(labels, errors="coerce").diff().iloc[1:] == 1).all()
    )
