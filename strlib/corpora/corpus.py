"""Divide files and tables into languages and splits."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from strlib.corpora import semrel
from strlib.corpora.naming import SPLITS, files_in, folder_name, language_and_split
from strlib.errors import StrlibError, check_choice
from strlib.files import DATA
from strlib.names import slug
from strlib.reading.layout import GROUPS
from strlib.reading.options import READ_OPTIONS, Options
from strlib.reading.pairs import Pairs

if TYPE_CHECKING:  # A run that has nothing to do needs no pandas, which is slow to import.
    import pandas as pd


def load(corpus: Any, language: str, split: str = "test", **options: str) -> pd.DataFrame:
    """The pairs of one split. Spanish SemRel has no test labels, so those scores are NaN."""
    return Corpus(corpus, Options(options)).load(language, split)


class Part(NamedTuple):
    file: Any  # A path; for SemRel, what to fetch; None for a table in memory.
    rows: Any = slice(None)
    split_is_named: bool = True  # If not, it is stored as test, but never called so.


class Corpus:
    """Each file is read once, when it is first needed."""

    def __init__(self, source: Any, read_options: Mapping[str, str] | None = None) -> None:
        self.options = Options(read_options, READ_OPTIONS)
        self.source = source if isinstance(source, str | Path) else ""
        self.name = folder_name(source) if self.source else "table"
        self.parts: dict[tuple[str, str], Part] = {}
        self._read: dict[Any, Pairs] = {}
        root = DATA / "sample" if self.source == "sample" else Path(self.source).expanduser()
        if not self.source:
            self._add(None, Pairs(source, self.options, "scores"), "pairs", "")
        elif source == "semrel":
            self.parts = {key: Part(key) for key in semrel.catalogue()}
        elif root.is_file():
            language, split = language_and_split(root)
            pairs = Pairs(root, self.options, "scores")
            self._add(root, pairs, language or self.name, split if split == "test" else "")
        elif root.is_dir():
            for path in files_in(root):
                self._add_from_folder(root, path)
        else:
            raise StrlibError(
                f"unknown corpus {str(source)!r}; choose sample, semrel, a file or a folder"
            )
        self.languages = sorted({language for language, _ in self.parts})

    def _add_from_folder(self, root: Path, path: Path) -> None:
        language, split = language_and_split(path)
        is_named, pairs = bool(language) or path.parent != root, None
        if path.parent != root or not language:
            language = slug(path.parent.resolve().name)
        # Its language may not be needed. If it is, reading will say so.
        with suppress(StrlibError):
            pairs = None if self.source == "sample" else Pairs(path, self.options, "scores")
        self._add(path, pairs, language, split, is_named)

    def _add(
        self, file: Any, pairs: Pairs | None, language: str, split: str, keeps_name: bool = False
    ) -> None:
        """Columns overrule a file's name, but with `keeps_name` not one of a single language."""
        parts = {(language, split or "test"): Part(file, split_is_named=bool(split))}
        if pairs and (file is None or pairs.settled & set(GROUPS)):
            self._read[file] = pairs
            keys = pairs.frame.filter(["line", *GROUPS])
            if "language" not in keys or (keeps_name and keys["language"].nunique() == 1):
                keys["language"] = language
            keys["split"] = keys.get("split", split or "test")
            for role, is_wrong in {
                "language": keys["language"] == "",
                "split": ~keys["split"].isin(SPLITS),
            }.items():
                for row in keys[is_wrong].itertuples():
                    pairs.refuse(
                        f"{pairs.source.unit} {row.line}: "
                        f"{getattr(row, role)!r} is no {role} that we "
                        f"know; correct it, or pass {self.options.spell(**{role: 'none'})}"
                    )
            is_named = bool(split) or "split" in pairs.roles
            parts = {
                key: Part(file, rows, is_named)
                for key, rows in keys.groupby(list(GROUPS)).indices.items()
            }
        for language, split in parts.keys() & self.parts:
            raise StrlibError(
                f"{self.parts[language, split].file} and {file} are both the {split} split of "
                f"{language}"
            )
        self.parts |= parts

    def splits(self, language: str) -> list[str]:
        check_choice("language", language, self.languages)
        return [split for split in SPLITS if (language, split) in self.parts]

    def file(self, language: str, split: str) -> Path:
        if split not in (present := self.splits(language)):
            raise StrlibError(f"{language} has no {split} split, only: {', '.join(present)}")
        return (
            semrel.fetch(language, split)
            if self.source == "semrel"
            else self.parts[language, split].file
        )

    def gold(self, language: str, split: str) -> Pairs:
        """The whole file or table that holds these pairs."""
        part = self.parts.get((language, split))
        if not part or part.file not in self._read:
            pairs = Pairs(self.file(language, split), self.options, "scores")
            self._read[self.parts[language, split].file] = pairs
        return self._read[self.parts[language, split].file]

    def load(self, language: str, split: str, with_others: bool = False) -> pd.DataFrame:
        """`with_others` adds the columns that have no role, under their own names."""
        import pandas as pd

        gold = self.gold(language, split)
        table = gold.public(rows := gold.frame.iloc[self.parts[language, split].rows])
        for column in gold.columns if with_others else []:
            if column.name and column.key in rows and column.name not in table:
                cells = rows[column.key].array
                is_number = column.is_numeric and column in gold.free
                table[column.name] = pd.to_numeric(cells, errors="coerce") if is_number else cells
        return table
