"""A corpus is pairs by language and split: SemRel, the sample, or a user's file or folder."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from strlib import reading
from strlib.corpora import semrel
from strlib.errors import StrlibError, check_choice
from strlib.files import DATA
from strlib.names import slug
from strlib.reading.source import SUFFIXES, table_name
from strlib.reading.table import OPTIONS

if TYPE_CHECKING:  # A run that has nothing to do needs no pandas, which is slow to import.
    import pandas as pd

BUILT_IN = ("sample", "semrel")
SPLITS = ("train", "dev", "test")
SPLIT_WORDS = {"training": "train", "development": "dev", "valid": "dev", "validation": "dev"}
SPLIT_WORDS |= {"val": "dev"} | {split: split for split in SPLITS}
LANGUAGE_NAMES = {
    "afr": "Afrikaans",
    "amh": "Amharic",
    "arb": "Modern Standard Arabic",
    "arq": "Algerian Arabic",
    "ary": "Moroccan Arabic",
    "eng": "English",
    "esp": "Spanish",
    "hau": "Hausa",
    "hin": "Hindi",
    "ind": "Indonesian",
    "kin": "Kinyarwanda",
    "mar": "Marathi",
    "pan": "Punjabi",
    "tel": "Telugu",
}


def load(corpus: str | Path, language: str, split: str = "test", **options: str) -> pd.DataFrame:
    """The pairs of one split. Spanish SemRel has no test labels, so those scores are NaN."""
    for name in options:
        check_choice("option", name, OPTIONS)
    return reading.read_pairs(locate(corpus, language, split), **options)


def languages(corpus: str | Path) -> list[str]:
    return sorted({language for language, _ in contents(corpus)})


def splits(corpus: str | Path, language: str) -> list[str]:
    check_choice("language", language, languages(corpus))
    present = contents(corpus)
    return [split for split in SPLITS if (language, split) in present]


def locate(corpus: str | Path, language: str, split: str) -> Path:
    if split not in (present := splits(corpus, language)):
        raise StrlibError(f"{language} has no {split} split, only: {', '.join(present)}")
    return semrel.fetch(language, split) if corpus == "semrel" else _files(corpus)[language, split]


def language_name(language: str) -> str:
    return LANGUAGE_NAMES.get(language, language)


def folder_name(corpus: str | Path) -> str:
    """What a corpus's folder under `runs/` is called."""
    return slug(_stem(Path(corpus).resolve()))


def contents(corpus: str | Path) -> Mapping[tuple[str, str], object]:
    return semrel.catalogue() if corpus == "semrel" else _files(corpus)


def _files(corpus: str | Path) -> dict[tuple[str, str], Path]:
    """Sort a folder's files by their names: `fr.csv`, `fr_train.csv` or `fr/train.csv`."""
    root = DATA / "sample" if corpus == "sample" else Path(corpus).expanduser()
    if root.is_file():
        return {(_name_and_split(root)[0] or slug(_stem(root)), "test"): root}
    if not root.is_dir():
        raise StrlibError(
            f"unknown corpus {str(corpus)!r}; choose sample, semrel, a file or a folder"
        )
    found: dict[tuple[str, str], Path] = {}
    for path in sorted([*root.glob("*"), *root.glob("*/*")]):
        if not _holds_pairs(path.relative_to(root)) or not path.is_file():
            continue
        name, split = _name_and_split(path)
        key = slug(path.parent.resolve().name) if path.parent != root or not name else name, split
        # The organisers ship `x_dev.csv` beside `x_dev_with_labels.csv`, which sorts after it.
        if key in found and _stem(path) != f"{_stem(found[key])}_with_labels":
            raise StrlibError(f"{found[key]} and {path} are both the {split} split of {key[0]}")
        found[key] = path
    if not found:
        raise StrlibError(f"{root} holds no file of pairs ({', '.join(sorted(SUFFIXES))})")
    return found


def _stem(path: Path) -> str:
    return table_name(path) or path.stem


def _holds_pairs(relative: Path) -> bool:
    aside = any(part.startswith((".", "~$")) or part == "runs" for part in relative.parts)
    notes = relative.stem.lower().startswith(("readme", "license", "licence"))
    return bool(table_name(relative)) and not aside and not notes


def _name_and_split(path: Path) -> tuple[str, str]:
    words = re.split(r"[\s._-]+", _stem(path).removesuffix("_with_labels"))
    named = [SPLIT_WORDS[word.lower()] for word in words if word.lower() in SPLIT_WORDS]
    rest = [word for word in words if word.lower() not in SPLIT_WORDS]
    return slug("-".join(rest)) if rest else "", named[-1] if named else "test"
