"""A fitted model as a file: a zip of numpy arrays and a header in JSON, with no pickle."""

import json
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np

from strlib import __version__
from strlib.errors import StrlibError
from strlib.files import replacing
from strlib.registry import SYSTEMS
from strlib.systems.base import System

FORMAT = 1
HEADER = "strlib-model.json"


def built_in_name(system: System) -> str | None:
    kind = type(system)
    return {home: name for name, home in SYSTEMS.items()}.get(f"{kind.__module__}:{kind.__name__}")


def is_model(path: Path) -> bool:
    return path.is_file() and (path.suffix == ".model" or _has_header(path))


def save(system: System, path: Path) -> None:
    if not (name := built_in_name(system)):
        raise StrlibError(f"only built-in systems can be saved, and {system!r} is not one")
    if not system.learned:
        raise StrlibError(f"{name} has learned nothing to save: call strlib.fit first")
    header = {"format": FORMAT, "strlib": __version__, "system": name}
    header |= {"arguments": system.arguments, "settings": system.settings()}
    with replacing(path) as scratch, ZipFile(scratch, "w") as archive:
        archive.writestr(HEADER, json.dumps(header, indent=2, default=str))
        for key, array in _flat(system.learned):
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: Path) -> System:
    try:
        with ZipFile(path) as archive:
            header = json.loads(archive.read(HEADER))
            if header["format"] > FORMAT:
                raise StrlibError(f"{path} was saved by a newer strlib: upgrade to open it")
            module, _, attribute = SYSTEMS[header["system"]].partition(":")
            system = getattr(import_module(module), attribute)(**header["arguments"])
            for name in filter(lambda name: name != HEADER, archive.namelist()):
                *groups, key = name.removesuffix(".npy").split("/")
                learned = system.learned
                for group in groups:
                    learned = learned.setdefault(group, {})
                with archive.open(name) as member:
                    learned[key] = np.load(member, allow_pickle=False)
    except StrlibError:
        raise
    except Exception as error:  # A broken file fails in any of zip, JSON or numpy.
        raise StrlibError(f"{path} is damaged, or is not a saved model") from error
    return system


def _has_header(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return HEADER in archive.namelist()


def _flat(learned: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in learned.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}/")
        else:
            yield prefix + key, value
