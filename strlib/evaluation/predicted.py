"""Systems that are known only by their predictions: files, folders, tables and arrays."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from strlib import systems
from strlib.errors import NotApplicable, StrlibError, check_aligned, first_few
from strlib.reading import SUFFIXES, Joined, find_predictions, join_predictions


class Predicted:
    """Scores made elsewhere. `split` is the one that they predict, if that is known."""

    def __init__(self, source: Any, split: str = "") -> None:
        """`source` is a file, an array, or a table of predictions or of their files."""
        self.source, self.split = source, split
        self.has_languages = isinstance(source, pd.DataFrame) and "language" in source
        self.track = source["track"].iloc[0] if self.has_languages and "track" in source else ""

    def join(self, pairs: pd.DataFrame, language: str, split: str, **options: str) -> Joined:
        """The scores in the order of `pairs`."""
        source = self.source
        if isinstance(source, pd.DataFrame):
            source = _rows_of(source, language, split)
            if "path" not in source:
                return Joined(_by_id(source, pairs), "")
            if len(source) > 1:
                raise StrlibError(
                    f"{' and '.join(map(str, source['path']))} both predict {language}"
                )
            source = source["path"].iloc[0]
        if self.split not in ("", split):
            raise NotApplicable(f"it predicts {self.split}, but {split} is evaluated")
        if isinstance(source, Path):
            return join_predictions(source, pairs, **options)
        check_aligned(predictions=source, pairs=pairs)
        if np.shape(source) != (len(pairs),):
            raise StrlibError(f"expected {len(pairs):,} predictions, not {np.shape(source)}")
        return Joined(np.asarray(source, dtype=float), "")


def is_prediction_file(system: Any) -> bool:
    """Whether an argument names a file of predictions, or was meant to."""
    if not isinstance(system, str | Path):
        return False
    path = Path(system).expanduser()
    if path.is_file():
        return system not in systems.SYSTEMS and not systems.is_built_in(str(system))
    return path.suffix.lower() in SUFFIXES and "=" not in str(system)


def by_name(given: Any, split: str = "") -> dict[str, Any]:
    """Each system under the name that it has in a table. Files and tables become `Predicted`."""
    if isinstance(given, dict):
        items = [(str(name), system) for name, system in given.items()]
    else:
        several = isinstance(given, list | tuple)
        items = list(map(_with_name, given if several else [given]))
    named: dict[str, Any] = {}
    for name, system in items:
        for label, each in _tracks(name, system, split).items():
            if label in named:
                raise StrlibError(f"two systems are called {label}: give each a name of its own")
            named[label] = each
    if not named:
        raise StrlibError("name at least one system")
    return named


def _with_name(system: Any) -> tuple[str, Any]:
    if isinstance(system, pd.DataFrame | pd.Series | np.ndarray):
        raise StrlibError("predictions need a name: pass {name: predictions}")
    assignment = isinstance(system, str) and re.fullmatch(r"([^=(]+)=(.+)", system, re.DOTALL)
    if assignment and not Path(system).exists():
        name, rest = assignment.groups()
        return name, Path(rest) if Path(rest).is_dir() else rest
    return systems.name_of(system), system


def _tracks(name: str, system: Any, split: str) -> dict[str, Any]:
    """A folder that holds several tracks is a system for each."""
    if isinstance(system, pd.DataFrame | pd.Series | np.ndarray):
        return {name: Predicted(system)}
    if is_prediction_file(system):
        return {name: Predicted(Path(system).expanduser(), split)}
    is_path = isinstance(system, str | Path) and system not in systems.SYSTEMS
    if not (is_path and (folder := Path(system).expanduser()).is_dir()):
        return {name: system}
    tracks = find_predictions(folder).groupby("track")
    return {
        f"{name}-{track}" if len(tracks) > 1 else name: Predicted(files, split)
        for track, files in tracks
    }


def _rows_of(table: pd.DataFrame, language: str, split: str) -> pd.DataFrame:
    if "language" in table:
        table = table[table["language"].astype(str).str.lower() == language.lower()]
    if "split" in table:
        table = table[table["split"].isin(["", split])]
    if table.empty:
        raise NotApplicable(f"it has no predictions for the {split} split of this language")
    return table


def _by_id(table: pd.DataFrame, pairs: pd.DataFrame) -> np.ndarray:
    if absent := {"pair_id", "prediction"}.difference(table.columns):
        raise StrlibError(f"a table of predictions needs the column {min(absent)}")
    ids = pd.Index(table["pair_id"].astype(str))
    if not ids.is_unique or not ids.isin(pairs["pair_id"]).all():
        wrong = ids[ids.duplicated() | ~ids.isin(pairs["pair_id"])]
        raise StrlibError(
            f"predictions have repeated or unknown ids: {first_few(wrong, len(wrong))}"
        )
    return table["prediction"].set_axis(ids).reindex(pairs["pair_id"]).to_numpy(float)
