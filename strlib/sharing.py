"""In a run without text, a user's notebook keeps only what our helpers have allowed.

They see a value before anything cuts or escapes it, so a plain test for a substring will do.
"""

import json
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from strlib.corpora import Corpus
from strlib.errors import StrlibError
from strlib.files import digest

VARIABLE = "STRLIB_WITHOUT_TEXT"  # For such a notebook, the runner names the corpus here.
ALLOWED_FILES = "allowed.sha256"
SHORTEST = 12  # Bytes. A shorter text could turn up in any prose, or as any label.
OPENING = 3  # Characters, which are no more than that.


class Sentences:
    def __init__(self, corpus: Corpus) -> None:
        tables = (corpus.load(*part).filter(like="text") for part in corpus.parts)
        texts = {text for table in tables for text in table.to_numpy().flat if text}
        self.short = {text for text in texts if len(text.encode()) < SHORTEST}
        self.by_opening = defaultdict(list)
        for text in texts - self.short:
            self.by_opening[text[:OPENING]].append(text)

    def are_in(self, values: Iterable[object]) -> bool:
        """Short texts count only as whole values, and if there are several."""
        texts = {unicodedata.normalize("NFC", _as_text(value)) for value in values}
        return len(texts & self.short) > 1 or any(
            text.startswith(sentence, at)
            for text in texts
            for at in range(len(text))
            for sentence in self.by_opening.get(text[at : at + OPENING], ())
        )


def allow(*columns: Iterable[object], files: Iterable[str] = ()) -> dict[str, object]:
    """Refuse these values, or give the metadata of an output that may stay and link to `files`."""
    if (named := os.environ.get(VARIABLE)) and any(map(_sentences(named).are_in, columns)):
        raise StrlibError("this holds a sentence of the corpus, and the run has show_text false")
    return {"strlib": {"files": list(files)}}


def allow_file(folder: Path, path: Path) -> None:
    """Note that a helper wrote this, of values that it had allowed."""
    if VARIABLE in os.environ:
        with (folder / ALLOWED_FILES).open("a") as file:
            print(digest(path), file=file)


@cache
def _sentences(named: str) -> Sentences:
    return Sentences(Corpus(*json.loads(named)))


def _as_text(value: object) -> str:
    return " ".join(map(_as_text, value)) if isinstance(value, list | tuple | set) else str(value)
