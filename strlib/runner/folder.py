"""The files that a run shows. Only one that is still as a run wrote it is replaced or removed."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from os.path import lexists
from pathlib import Path

from strlib.files import digest, replacing, write_text
from strlib.runner.store import Store

Written = set[tuple[str, str]]  # Each file's path in the folder, and its digest.


def written(store: Store) -> Written:
    if (record := store.root / "written.json").exists():
        return {(name, was) for name, was in json.loads(record.read_bytes())}
    # strlib 0.1 listed only the names, but kept each file's original under `.jobs`.
    shown = store.root / "shown.json"
    names = json.loads(shown.read_bytes()) if shown.exists() else []
    originals = {digest(path) for path in store.root.glob("*/**/*.*") if path.is_file()}
    now = {name: _digest_if_file(store.out / name) for name in names}
    return {(name, found if found in originals else "") for name, found in now.items()}


def record(store: Store, files: Written) -> None:
    write_text(store.root / "written.json", json.dumps(sorted(files)))


def lay_out(store: Store, contents: Mapping[Path, bytes]) -> list[str]:
    """Make the folder show these files. Returns a line for each file that had to be kept."""
    before, lines = written(store), []
    new = {path.as_posix(): hashlib.sha256(data).hexdigest() for path, data in contents.items()}
    record(store, before | set(new.items()))  # So that a run killed here leaves none unknown.
    for name in sorted({name for name, _ in before} - new.keys()):
        if (name, _digest_if_file(store.out / name)) in before:
            (store.out / name).unlink()
            with suppress(OSError):
                for folder in Path(name).parents[:-1]:
                    (store.out / folder).rmdir()
        elif lexists(store.out / name):
            lines.append(f"Kept {name}, which was changed by hand. It is no part of this run.")
    for name, wanted in new.items():
        if (found := _digest_if_file(target := store.out / name)) == wanted:
            continue
        if (name, found) in before:
            target.unlink()
        elif lexists(target):
            free = (target.with_stem(f"{target.stem}.kept-{number}") for number in count(1))
            kept = target.rename(next(path for path in free if not lexists(path)))
            lines.append(f"Kept {name} as {kept.name}, since it may hold changes of yours.")
        with replacing(target) as scratch:
            scratch.write_bytes(contents[Path(name)])
    record(store, set(new.items()))
    return lines


def _digest_if_file(path: Path) -> str:
    return digest(path) if path.is_file() else "no file"
