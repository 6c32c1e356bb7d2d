"""Prediction files, as the organisers' scorer reads them: write, find and join them."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import pandas as pd

from strlib.errors import StrlibError, first_few
from strlib.files import resolve
from strlib.names import slug
from strlib.reading.pairs import read_predictions
from strlib.reading.source import SUFFIXES

# What a spreadsheet would run. Ids such as -7 or @ann are harmless, and stay as they are.
FORMULA = r"^(?:=|[-+@].*[(|!])"
FILE_NAME = re.compile(
    r"pred_(?P<language>.+?)(_(?P<track>[abc]))?(_(?P<split>train|dev|test))?", re.IGNORECASE
)


def as_text(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.contains(FORMULA, na=False), "'" + cells)


def write_predictions(
    file: TextIO, batches: Iterable[tuple[pd.Series, Mapping[str, np.ndarray]]]
) -> None:
    """Write batches of (ids, columns). Scores keep every digit: rounding would make false ties."""
    writer = csv.writer(file, lineterminator="\n")
    for number, (ids, columns) in enumerate(batches):
        if number == 0:
            writer.writerow(["PairID", *columns])
        values = (column.tolist() for column in columns.values())
        writer.writerows(zip(as_text(ids).tolist(), *values, strict=True))


class Joined(NamedTuple):
    scores: np.ndarray
    account: str


def join_predictions(path: str | Path, pairs: pd.DataFrame, **options: str | int | None) -> Joined:
    """A file's predictions in the order of `pairs`. Only an unscored pair may be absent."""
    predicted = read_predictions(path, **options)
    predicted.index = pd.Index(as_text(predicted.index.to_series()))
    ids = as_text(pairs["pair_id"])
    joined = predicted.reindex(ids).to_numpy()
    strays = {
        "missing": ids[np.isnan(joined) & pairs["score"].notna()],
        "unknown": predicted.index[~predicted.index.isin(ids)],
    }
    if found := [
        f"{len(x):,} {kind} ({first_few(x, len(x))})" for kind, x in strays.items() if len(x)
    ]:
        raise StrlibError(f"{path}: its ids do not match the gold pairs: {'; '.join(found)}")
    return Joined(joined, f"{path}: joined by id")


def find_predictions(folder: str | Path) -> pd.DataFrame:
    """A folder's prediction files: a row of track, language, split and path for each."""
    rows = [
        (
            (named["track"] or "").upper(),
            slug(named["language"]).lower(),
            (named["split"] or "").lower(),
            path,
        )
        for path in sorted(Path(folder).glob("*"))
        if path.suffix.lower() in SUFFIXES and (named := FILE_NAME.fullmatch(path.stem))
    ]
    if not rows:
        raise StrlibError(f"{folder} holds no pred_<language>.csv or pred_<language>_<a|b|c>.csv")
    return pd.DataFrame(rows, columns=["track", "language", "split", "path"])


def find_submissions(listed: str) -> pd.DataFrame:
    """The files behind `NAME=FOLDER;NAME=FOLDER`: `find_predictions`, with a name for each row."""
    rows = []
    for name, folder in parse_assignments(listed, "a submission is NAME=FOLDER").items():
        found = find_predictions(resolve(folder))
        several_tracks = found["track"].nunique() > 1
        for track, *rest in found.itertuples(index=False):
            rows.append((slug(f"{name}-{track}" if several_tracks else name), track, *rest))
    table = pd.DataFrame(rows, columns=["name", "track", "language", "split", "path"])
    table = table[table["split"].isin(["", "test"])]  # A submission predicts the test split.
    if len(twice := table[table.duplicated(["name", "language"], keep=False)]):
        raise StrlibError(f"{' and '.join(map(str, twice['path'][:2]))} predict the same language")
    return table


def parse_assignments(listed: str, form: str) -> dict[str, str]:
    """Notebook parameters are scalars, so a mapping travels as `a=1;b=2`."""
    mapping = {}
    for item in filter(None, re.split(r";(?=[^;=/\\]+=)", listed)):
        name, _, value = item.partition("=")
        if not name or not value or name.strip() in mapping:
            raise StrlibError(f"{form}, with each name once; got {item!r}")
        mapping[name.strip()] = value
    return mapping
