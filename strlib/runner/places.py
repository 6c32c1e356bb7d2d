"""Keep this machine's paths out of a run's files, and let its notebooks find them again."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from strlib.files import PACKAGE, cache_folder, write_text

OPENED_IN = Path.cwd()  # In a notebook's kernel, the notebook's folder.


def place(path: str, note: str = "") -> str:
    """A path from an executed notebook's folder, or the one that a note in the cache holds."""
    if note and (file := cache_folder("places") / note).exists():
        return file.read_text("utf-8")
    return os.path.normpath(OPENED_IN / path)


def as_code(value: object, paths: Iterable[str], folder: Path) -> str:
    """A parameter's value for a notebook in `folder`, with `place` for each of `paths`."""
    if isinstance(value, list):
        return f"[{', '.join(as_code(item, paths, folder) for item in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {as_code(value[key], paths, folder)}' for key in value)}}}"
    if not (isinstance(value, str) and value and paths):
        return repr(value)
    pieces = filter(None, re.split(f"({_any_of(paths)})", value))
    return " + ".join(_call(Path(x), folder) if x in paths else repr(x) for x in pieces)


def _call(path: Path, folder: Path) -> str:
    shared = next((above for above in (path, *path.parents) if folder.is_relative_to(above)), None)
    if shared and shared not in Path.home().parents and shared != shared.parent:
        return f"place({Path(os.path.relpath(path, folder)).as_posix()!r})"
    # The way there leads through the root, so a relative path would spell it all out.
    note = hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
    with suppress(OSError):
        write_text(cache_folder("places") / note, str(path))
    return f"place({path.name!r}, {note!r})"


class PathCutter:
    """Cuts this machine's folders from a text, and those above the paths that a run has `named`."""

    def __init__(self, named: list[str]) -> None:
        here = Path.cwd()
        known: list[object] = [here, Path.home(), PACKAGE.parent, cache_folder("")]
        known += [*sys.path, sys.prefix, sys.base_prefix, tempfile.gettempdir()]
        known.append(os.environ.get("STRLIB_SEMREL", ""))
        paths = {path for path in map(Path, named) if not (here.name and path.is_relative_to(here))}
        for path in filter(Path.is_absolute, paths):  # Two of one name must still be told apart.
            known.append(
                os.path.commonpath([p.parent.absolute() for p in paths if p.name == path.name])
            )
        self.folders = re.compile(rf"(?<![\w./])(?:{_any_of(known)})(?:([/\\])|(?![\w.-]))")
        self.named = re.compile(rf"(?:{_any_of(named)})(?![\w/\\.-])")

    def cut_any(self, text: str) -> str:
        return self.folders.sub(lambda found: "" if found[1] else ".", text)

    def cut_named(self, text: str) -> str:
        return self.named.sub(lambda found: self.cut_any(found[0]), text)


def _any_of(paths: Iterable[object]) -> str:
    """A pattern for those that are absolute, the longest first."""
    texts = [str(path) for path in paths if Path(str(path)).is_absolute() and Path(str(path)).name]
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
