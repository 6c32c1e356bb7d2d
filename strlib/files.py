"""Where things are kept, and how they are written safely."""

import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
# A wheel carries `notebooks` and `data` inside the package; a checkout has them beside it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
NOTEBOOKS = BUNDLED / "notebooks"
DATA = BUNDLED / "data"
FAILURES = "failures.txt"  # In a notebook's folder, a line for each system that failed.
IN_A_RUN = "STRLIB_IN_A_RUN"  # The runner sets this variable for its notebooks.
MODEL_HEADER = "strlib-model.json"  # The first member of a saved model's zip archive.


def cache_folder(name: str) -> Path:
    root = os.environ.get("STRLIB_CACHE") or platformdirs.user_cache_dir("strlib")
    return Path(root).expanduser() / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so no reader sees half a file."""
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(f"{path} is read-only")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        if path.is_file():  # Before any content, so that a private file is never open to others.
            scratch.touch()
            shutil.copymode(path, scratch)
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def begins_as_model(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(100)
    return start.startswith(b"PK") and MODEL_HEADER.encode() in start


def resolve(path: str) -> Path:
    """A notebook's relative path means the same from `notebooks/` as from the folder above."""
    here, given = Path.cwd(), Path(path).expanduser()
    return (here.parent if here.name == "notebooks" and not given.exists() else here) / given
