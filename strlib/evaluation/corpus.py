"""The pairs that a comparison may use, wherever they come from."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from strlib import corpora
from strlib.errors import StrlibError, check_choice
from strlib.names import split_options
from strlib.reading import read_frame, read_gold


class Corpus:
    """SemRel, the sample, a folder, a file or a table, with each split read once.

    Reading options that start with `pred_` are for files of predictions.
    """

    def __init__(
        self, source: str | Path | pd.DataFrame, read_options: Mapping[str, str] | None = None
    ) -> None:
        self.options, self.prediction_options = split_options(read_options or {})
        self.source: str | Path
        self.loaded: dict[tuple[str, str], pd.DataFrame] = {}
        if isinstance(source, pd.DataFrame):
            self.source, self.name = "", "table"
            self.loaded = _by_language_and_split(source, self.options)
            self._contents = set(self.loaded)
        else:
            self.source, self.name = source, corpora.folder_name(source)
            self._contents = set(corpora.contents(source))
        self.languages = sorted({language for language, _ in self._contents})

    def splits(self, language: str) -> list[str]:
        check_choice("language", language, self.languages)
        return [split for split in corpora.SPLITS if (language, split) in self._contents]

    def load(self, language: str, split: str) -> pd.DataFrame:
        if (language, split) not in self.loaded:
            path = corpora.locate(self.source, language, split)
            self.loaded[language, split] = read_gold(path, **self.options)
        return self.loaded[language, split]


def _by_language_and_split(
    table: pd.DataFrame, options: dict[str, str]
) -> dict[tuple[str, str], pd.DataFrame]:
    """A table that has no `language` is one language, and one that has no `split` is test."""
    keys = table.filter(["language", "split"]).reset_index(drop=True)
    if table.empty or keys.isna().any(axis=None):
        raise StrlibError("the table must hold pairs, and no blank language or split")
    keys = keys.assign(language=keys.get("language", "pairs"), split=keys.get("split", "test"))
    keys["split"] = keys["split"].str.lower().replace(corpora.SPLIT_WORDS)
    parts = {}
    for (language, split), rows in keys.groupby(["language", "split"]).indices.items():
        check_choice("split", split, corpora.SPLITS)
        parts[str(language), split] = read_frame(table.iloc[rows], **options)
    return parts
