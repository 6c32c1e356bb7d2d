"""Find prediction files by their names, as the organisers' scorer has them."""

import re
from pathlib import Path

import pandas as pd

from strlib.errors import StrlibError
from strlib.files import resolve
from strlib.names import slug
from strlib.reading.source import table_name

FILE_NAME = re.compile(
    r"pred_(?P<language>.+?)(_(?P<track>[abc]))?(_(?P<split>train|dev|test))?", re.IGNORECASE
)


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
        if (named := FILE_NAME.fullmatch(table_name(path)))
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
