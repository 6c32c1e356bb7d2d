"""The names of languages and splits, and what a file's name says of them."""

import re
from pathlib import Path

from strlib.errors import StrlibError
from strlib.names import slug
from strlib.reading.formats import SUFFIXES, table_name
from strlib.reading.names import SPLIT_WORDS
from strlib.reading.source import NO_TABLE

BUILT_IN = ("sample", "semrel")
SPLITS = ("train", "dev", "test")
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


def language_name(language: str) -> str:
    return LANGUAGE_NAMES.get(language, language)


def folder_name(corpus: str | Path) -> str:
    """What a corpus's folder under `runs/` is called."""
    path = Path(corpus).resolve()
    return slug(table_name(path) or path.stem)


def language_and_split(path: Path) -> tuple[str, str]:
    """As in `fr_train.csv`. Either may be empty."""
    words = re.split(r"[\s._-]+", (table_name(path) or path.stem).removesuffix("_with_labels"))
    splits = [SPLIT_WORDS[word.lower()] for word in words if word.lower() in SPLIT_WORDS]
    rest = [word for word in words if word.lower() not in SPLIT_WORDS]
    return slug("-".join(rest)) if rest else "", splits[-1] if splits else ""


def files_in(root: Path) -> list[Path]:
    """A folder's tables. The organisers ship `x_dev.csv` beside `x_dev_with_labels.csv`."""
    paths = [path for path in [*root.glob("*"), *root.glob("*/*")] if table_name(path)]
    labelled = {(path.parent, table_name(path)) for path in paths}
    found = [
        path
        for path in sorted(paths)
        if not NO_TABLE.search(name := path.relative_to(root).as_posix())
        and not name.startswith("runs/")
        and (path.parent, f"{table_name(path)}_with_labels") not in labelled
    ]
    if not found:
        raise StrlibError(f"{root} holds no file of pairs ({', '.join(SUFFIXES)})")
    return found
