"""Find SemRel2024's files: in the user's own copy, or by a checked download."""

import csv
import os
import sys
from functools import cache
from pathlib import Path
from urllib.parse import quote

from strlib.errors import StrlibError
from strlib.files import DATA, cache_folder, write_text

COMMIT = "3c5941ddffdc9d833a5528f49dd13ed9087c0dba"
SOURCE = (
    "https://raw.githubusercontent.com/semantic-textual-relatedness/"
    f"Semantic_Relatedness_SemEval2024/{COMMIT}/"
)
RETRIES = 2
TERMS = (
    "SemRel2024 (Ousidhoum et al., 2024) is for research use only, and may not be redistributed "
    "in whole or in part. That includes sentences and gold scores in a notebook's output."
)


@cache
def catalogue() -> dict[tuple[str, str], dict[str, str]]:
    """The path and checksum of each (language, split). Tracks share files, so one is enough."""
    with (DATA / "published" / "semrel_files.csv").open(encoding="utf-8") as file:
        return {(row["language"], row["split"]): row for row in csv.DictReader(file)}


def fetch(language: str, split: str) -> Path:
    entry = catalogue()[language, split]
    if not (copy := os.environ.get("STRLIB_SEMREL")):
        return _download(entry["path"], entry["sha256"])
    path = Path(copy).expanduser() / entry["path"]
    if not path.is_file():
        raise StrlibError(f"STRLIB_SEMREL is {copy}, but that folder has no {entry['path']}")
    return path


def _download(relative: str, sha256: str) -> Path:
    import pooch

    folder = cache_folder("semrel") / COMMIT
    store = pooch.create(
        folder,
        SOURCE,
        registry={relative: f"sha256:{sha256}"},
        urls={relative: SOURCE + quote(relative)},
        retry_if_failed=RETRIES,
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        # pooch checks a cached file too, and moves a new one into place only once it matches.
        path = Path(store.fetch(relative))
    except (OSError, ValueError) as error:
        reason = "its checksum is wrong" if type(error) is ValueError else _first_cause(error)
        raise StrlibError(
            f"could not download SemRel's {relative}: {reason}. "
            "Set STRLIB_SEMREL to a local copy of the organisers' repository"
        ) from error
    if not (folder / "TERMS.txt").exists():
        print(TERMS, file=sys.stderr)
        write_text(folder / "TERMS.txt", TERMS + "\n")
    return path


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(earlier) if (earlier := error.__cause__ or error.__context__) else error
