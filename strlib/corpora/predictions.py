"""A system that is known only by its predictions: in a file, a folder, a table or an array."""

import re
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from strlib.corpora.corpus import Corpus
from strlib.errors import NotApplicable, StrlibError
from strlib.names import slug
from strlib.reading.columnar import is_column
from strlib.reading.formats import table_name
from strlib.reading.joining import Join
from strlib.reading.layout import GROUPS
from strlib.reading.pairs import Pairs

FILE_NAME = re.compile(r"pred_(.+?)(?:_([abc]))?(?:_(train|dev|test))?")


class Predictions:
    """`origins` has each file or table under its language and split. Either is empty if unknown.

    Whatever names no split is taken to be for `split`, if there is one.
    """

    def __init__(
        self, name: str, origins: dict[tuple[str, str], Any], split: str, track: str = ""
    ) -> None:
        self.name, self.origins, self.split, self.track = name, origins, split, track
        self._read: dict[int, Pairs] = {}
        self._joined: dict[object, tuple[pd.Series, str]] = {}
        self._languages_served: set[str] = set()

    @classmethod
    def in_folder(cls, name: str, folder: Path, split: str) -> dict[str, Self]:
        """Files are named as the organisers' scorer has them. Each track is a system of its own."""
        tracks: dict[str, dict[tuple[str, str], Path]] = {}
        for path in sorted(folder.glob("*")):
            if named := FILE_NAME.fullmatch(table_name(path).lower()):
                language, track, own_split = named.groups("")
                files = tracks.setdefault(track.upper(), {})
                if (other := files.setdefault((slug(language), own_split), path)) != path:
                    raise StrlibError(f"{other} and {path} both predict {language}")
        if not tracks:
            raise StrlibError(
                f"{folder} holds no pred_<language>.csv or pred_<language>_<a|b|c>.csv"
            )
        return {
            f"{name}-{track}" if len(tracks) > 1 else name: cls(name, tracks[track], split, track)
            for track in sorted(tracks)
        }

    def origin(self, language: str, split: str) -> Any:
        """The file or table for these pairs, or None."""
        code = slug(language).lower()
        keys = (code, split), (code, ""), ("", "")
        found = [self.origins[key] for key in keys if key in self.origins]
        if len(found) > 1 and split == self.split:
            raise StrlibError(f"{found[0]} and {found[1]} both predict {language}")
        return next(iter(found), None)

    def join(self, corpus: Corpus, language: str, split: str) -> tuple[np.ndarray, str]:
        """A score for each pair of this language and split, and a line on how they were found."""
        nothing = NotApplicable(f"it has no predictions for the {split} split of this language")
        if (origin := self.origin(language, split)) is None:
            raise nothing
        gold, part = corpus.gold(language, split), corpus.parts[language, split]
        if id(origin) not in self._read:
            options = corpus.options.of_predictions()
            options.update({"score": "score"} if is_column(origin) else {})
            self._read[id(origin)] = Pairs(origin, options, "", gold, self.name)
        predicted, wanted = self._read[id(origin)], {"split": split, "language": language}
        ours, theirs, narrowed = gold.frame, predicted.frame, {}
        # They are for the whole table, unless a column, their file's name or their count says less.
        known = {
            "split": (slug(language).lower(), split) in self.origins,
            "language": ("", "") not in self.origins,
        }
        for role in theirs.columns.intersection(GROUPS):
            own = _rows_of(theirs, role, wanted[role])
            is_divided = len(corpus.parts) > 1 and (role in ours or isinstance(part.rows, slice))
            if is_divided or (len(own) and len(theirs) > len(ours)):
                theirs, known[role] = own, True
        if theirs.empty:
            raise nothing
        for role in sorted(known, key=lambda role: not known[role]):
            is_divided = role in ours and len(ours[role].cat.categories) > 1
            own = _rows_of(ours, role, wanted[role]) if is_divided else ours
            if known[role] or not is_divided or len(own) >= len(theirs):
                ours, narrowed[role] = own, wanted[role]
        if "split" in narrowed and not known["split"] and self.split not in ("", split):
            raise NotApplicable(f"it predicts {self.split}, but {split} is evaluated")
        if "language" in narrowed and not known["language"]:
            self._languages_served.add(language)
            if len(self._languages_served) > 1:
                raise StrlibError(
                    f"{self.name} predicts one language: name it, or give a folder of files"
                )
        if (key := (id(gold), *narrowed.items())) not in self._joined:
            join = Join(gold, ours, predicted, theirs)
            self._joined[key] = (
                pd.Series(join.scores, ours.index),
                f"{predicted.read_note()}; joined by {join.how}",
            )
        scores, read_note = self._joined[key]
        if (scores := scores[gold.frame.index[part.rows]]).isna().all():
            raise nothing
        return scores.to_numpy(), read_note


def _rows_of(frame: pd.DataFrame, role: str, name: str) -> pd.DataFrame:
    alike = [each for each in frame[role].cat.categories if each.lower() in (name.lower(), "")]
    return frame[frame[role].isin(alike)]
