"""A file of predictions: its ids, its texts, and the columns that could be the prediction."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import StrlibError
from strlib.reading import names as known
from strlib.reading.cells import CellError, normalised, numbers, two_texts
from strlib.reading.columns import (
    could_be_scores,
    counts_rows,
    distinct_numbers,
    has_digits,
    has_fractions,
    is_numeric,
    is_varied,
    mostly,
)
from strlib.reading.layout import TEXTS, Layout, is_row_index
from strlib.reading.names import INCIDENTAL, PREDICTIONS, mentions, plain
from strlib.reading.stream import as_ids, as_texts, blanked, check_not_total, repeated
from strlib.reading.table import Options, Table


def read_predictions(path: str | Path, **options: Any) -> pd.Series:
    """Read predicted scores, indexed by pair id. Without ids, they are numbered from 1."""
    file = Predicted(path, options, pd.DataFrame())
    rows = np.arange(len(file.lines))
    ids = pd.Index(rows + 1).astype("str") if file.ids is None else file.ids
    scores = file.scores(rows, np.full(len(rows), np.inf))
    return pd.Series(scores, pd.Index(ids, name="pair_id"), name="score")


class Predicted:
    def __init__(self, path: str | Path, options: Options, gold: pd.DataFrame) -> None:
        self.table = table = Table(path, PREDICTIONS, options, preamble=True)
        table.arrange(partial(_find_texts, gold=gold))
        table.arrange(partial(_find_ids, gold=gold))
        layout, self.unused = table.layout, gold.attrs.get("unused", {})
        named = layout.called(known.PREDICTED)
        numeric = [p for p, cells in layout.free().items() if p in named or is_numeric(cells)]
        self.candidates = [place for place in numeric if not is_row_index(layout, place)]
        places = list(dict.fromkeys([*table.roles.values(), *self.candidates, 0]))
        self.lines, columns = table.whole(places)
        self.columns = dict(zip(places, columns, strict=True))
        taken = {role: self.columns[place] for role, place in table.roles.items()}
        self.sides = [side for side in ("text1", "text2") if {side, "text"} & set(taken)]
        self.id_name = layout.names[table.roles["id"]] if "id" in taken else ""
        try:
            texts = [pd.Series(side, dtype="str") for side in as_texts(taken)]
            self.keys = as_keys(texts) if texts else pd.Series()
            self.ids = self._unique(as_ids(taken["id"])) if "id" in taken else None
        except CellError as error:
            raise table.source.error(self.lines[error.place], str(error)) from None

    def _unique(self, column: pa.Array) -> pd.Series:
        ids = pd.Series(column, dtype="str")
        if (again := find(ids, ids) != ids.index).any():
            name = ids[place := int(again.argmax())]
            earlier = self.lines[(ids == name).argmax()]
            raise CellError(place, repeated(name, self.table.source.unit, earlier))
        check_not_total(len(ids) - 1, ids.iloc[-1])
        return ids

    def scores(self, rows: np.ndarray, gold: np.ndarray) -> np.ndarray:
        """The predictions in these rows (-1 for none), where `gold` holds the gold scores."""
        table, scored = self.table, ~np.isnan(gold)

        def values(place: int) -> np.ndarray:
            return np.append(self._numbers(place), np.nan)[rows]

        def repeats_gold(place: int) -> bool:
            try:  # A copy may have passed through single precision.
                return np.allclose(values(place)[scored], gold[scored], rtol=1e-6) and scored.any()
            except CellError:
                return False

        if "score" not in table.roles:
            copies = list(filter(repeats_gold, self.candidates))
            table.arrange(partial(self._find_prediction, copies=copies))
            table.check_decimal_commas(table.roles["score"])
        try:
            scores = values(table.roles["score"])
            if (missing := np.isnan(scores) & scored).any():
                raise CellError(rows[missing.argmax()], "the prediction is missing")
        except CellError as error:
            raise table.source.error(self.lines[error.place], str(error)) from None
        return scores

    def check_not_ranks(self) -> None:
        """Numbers that we took for ids, but that follow the predictions, may be their ranks."""
        ids = [] if self.ids is None else distinct_numbers(self.ids.tolist())
        if self.table.layout.id_is_inferred and len(ids) > 4 and ids != sorted(ids):
            steps = np.diff(self._numbers(self.table.roles["score"])[np.argsort(ids)])
            if (steps >= 0).all() or (steps <= 0).all():
                column = self.table.roles["id"] + 1
                problem = f"column {column} may hold ids or ranks; pass --id {column} or --id none"
                raise StrlibError(f"{self.table.source.path}: {problem}")

    def _numbers(self, place: int) -> np.ndarray:
        return numbers(blanked(self.columns[place]))

    def check_twins(self) -> None:
        """Texts cannot tell two rows of one pair apart, which matters if their scores differ."""
        scores = self._numbers(self.table.roles["score"])
        firsts = find(self.keys, self.keys)
        if (differ := np.abs(scores - scores[firsts]) > 0).any():
            earlier = f"{self.table.source.unit} {self.lines[firsts[differ.argmax()]]}"
            problem = f"{earlier} has this pair too, with another prediction; give both files ids"
            raise self.table.source.error(self.lines[differ.argmax()], problem)

    def _find_prediction(self, layout: Layout, copies: list[int]) -> None:
        names, cells = layout.names, layout.cells
        named, usual = layout.called(known.PREDICTED), layout.called(PREDICTIONS["score"][0])
        found = [
            place
            for place in self.candidates
            if place not in copies
            and (place in named or not mentions(names[place], "gold|human|true|truth"))
            and (place in usual or not (copies and names[place] in self.unused))
        ]
        if not found or set(copies) & set(named):
            cause = f"{layout.described(copies)} repeats the gold" if copies else "no predictions"
            raise StrlibError(f"{cause}; pass --score with the column of the predictions")

        def is_aside(place: int) -> bool:
            """A name such as "ratio" may be a system's, unless another column is plainly one."""
            plain_case = not has_fractions(cells[place]) or not set(usual).isdisjoint(found)
            incidental = plain_case and mentions(names[place], f"{INCIDENTAL}|id")
            return place not in named and (incidental or counts_rows(cells[place]))

        found = [place for place in found if not is_aside(place)] or found
        # A constant cannot rank the pairs, and a decision gives way to the score behind it.
        values = {place: pc.count_distinct(self.columns[place]).as_py() for place in found}
        found = [place for place in found if values[place] > 1 or place in named] or found
        graded = [place for place in found if values[place] > 2]
        if set(named) & set(graded) or (named and not graded):
            found = named
        elif not any(names) and graded and has_fractions(cells[graded[0]]):
            found = [place for place in graded if has_fractions(cells[place])]  # Then a confidence.
        elif graded:
            decisions = named if set(usual) & set(graded) else set(usual) & set(found)
            found = sorted({*decisions, *graded})
        layout.take("score", found)


def find(wanted: pd.Series, among: pd.Series) -> np.ndarray:
    """The first place of each wanted string, or -1."""
    return pc.index_in(pa.array(wanted), pa.array(among)).fill_null(-1).to_numpy().astype(int)


def as_keys(sides: list[pd.Series]) -> pd.Series:
    """One string for each pair of texts, the same however they were spaced or composed."""
    texts = [side.astype("str").fillna("").str.strip() for side in sides]
    joined = pa.chunked_array(pa.array(texts[0] + "\t" + texts[-1])).combine_chunks()
    return pd.Series(normalised(joined), dtype="str")


def _share(cells: list[str], gold: pd.DataFrame, column: str) -> float:
    """How much of these cells is in this column of the gold?"""
    if column not in gold or not any(cells):
        return 0
    ours = pd.Series(cells, dtype="str").str.normalize("NFC")
    return (find(ours, gold[column].astype("str")) >= 0).mean()


def _find_texts(layout: Layout, gold: pd.DataFrame) -> None:
    """By name, or because the gold holds the same."""
    roles = layout.roles
    layout.take_options(("id", *TEXTS))
    layout.take_named_texts()
    for role in (role for role in TEXTS if role not in layout.options):
        cells = layout.cells[place] if (place := roles.get(role)) is not None else []
        if cells and (not mostly(cells, two_texts) if role == "text" else is_numeric(cells)):
            del roles[role]
    for role in ("text1", "text2"):
        if roles.keys().isdisjoint([role, "text"]):
            shares = {
                p: _share(c, gold, role) for p, c in layout.free().items() if not is_numeric(c)
            }
            layout.take(role, [p for p in shares if shares[p] == max(shares.values()) > 0.5][:1])
    if roles.keys().isdisjoint(TEXTS):
        layout.take("text", [p for p, c in layout.free().items() if mostly(c, two_texts)][:1])


def _find_ids(layout: Layout, gold: pd.DataFrame) -> None:
    """By the gold's name for them, by another name, or as the one column that could be ids."""
    roles, names = layout.roles, layout.names
    layout.take_named("id", [re.escape(plain(gold.attrs.get("id_column", ""))) or "(?!)"])
    if "id" in roles:
        return
    numeric = [place for place, cells in layout.free().items() if is_numeric(cells)]
    scores = layout.called(PREDICTIONS["score"][0])
    if len(numeric) == 1 and "score" not in roles:  # That is the prediction, unless it only counts.
        scores += numeric if len(names) == 1 or not counts_rows(layout.cells[numeric[0]]) else []
    shared = [p for p, cells in layout.free().items() if _share(cells, gold, "pair_id") > 0.5]

    def could_name_rows(place: int, cells: list[str]) -> bool:
        if place in scores or mentions(names[place], "rank") or is_row_index(layout, place):
            return False
        # Small numbers after the first column may be ratings, unless the gold has them too.
        in_gold = place in shared or gold.attrs.get("unused", {}).get(names[place])
        if counts_rows(cells) or (distinct_numbers(cells) and (place == 0 or in_gold)):
            return True
        # Beside texts, even those that an option set aside, words are more likely further texts.
        ignored = not roles.keys().isdisjoint(TEXTS) and not has_digits(cells)
        if ignored or mentions(names[place], INCIDENTAL) or has_fractions(cells):
            return False
        return any(cells) and is_varied(cells) and (place == 0 or not could_be_scores(cells))

    found = [place for place, cells in layout.free().items() if could_name_rows(place, cells)]
    found = [place for place in found if place in shared] or found
    layout.take_named("id", known.ID[:2])
    indexes = layout.called("|".join(known.ID[2:]))  # Such a column may only count these rows.
    layout.take("id", sorted({*indexes, *set(found).intersection(shared)}) if indexes else [])
    if "id" not in roles and (len(found) == 1 or all(roles.get(role) is None for role in TEXTS)):
        layout.take("id", found)
        layout.id_is_inferred = bool(found)
