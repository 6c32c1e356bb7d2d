"""A fitted model as a file: a zip of a header in JSON and numpy arrays, with no pickle."""

import json
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from strlib import __version__
from strlib.errors import StrlibError
from strlib.files import replacing
from strlib.names import as_call, parse_call
from strlib.registry import SYSTEMS
from strlib.systems.base import System

FORMAT = 1
HEADER = "strlib-model.json"


def built_in_name(system: System) -> str | None:
    kind = type(system)
    return {home: name for name, home in SYSTEMS.items()}.get(f"{kind.__module__}:{kind.__name__}")


def is_model(path: Path) -> bool:
    """Whether a file is meant as a saved model, sound or not."""
    is_file = os.path.isfile(path)  # noqa: PTH113 (a name with settings may be too long for a path)
    return is_file and (path.suffix == ".model" or _begins_as_model(path))


def check_destination(path: Path) -> None:
    if path.exists() and not (
        path.is_file() and (_begins_as_model(path) or not path.stat().st_size)
    ):
        raise StrlibError(f"{path} exists and is not a saved model: choose another name")


def save(system: System, path: Path) -> None:
    if not (name := built_in_name(system)):
        raise StrlibError(f"only built-in systems can be saved, and {system!r} is not one")
    if not system.learned:
        raise StrlibError(f"{name} has learned nothing to save: call strlib.fit first")
    check_destination(path := path.expanduser())
    arrays, encoders, arguments = dict(_flat(system.learned)), _encoders(system), system.arguments
    if arguments.get("encoder"):  # As given, it may be an object, or a path from this folder.
        arguments = arguments | {"encoder": encoders[0].full_name()}
    header = {"format": FORMAT, "strlib": __version__, "system": name, "arguments": arguments}
    header |= {"encoders": [each.settings() for each in encoders], "arrays": list(arrays)}
    with replacing(path) as scratch, ZipFile(scratch, "w") as archive:
        with archive.open(HEADER, "w") as member:
            member.write(json.dumps(header, indent=2, default=_plain).encode())
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: Path) -> System:
    try:
        with ZipFile(path) as archive:
            header = json.loads(archive.read(HEADER))
            if header["format"] > FORMAT or header["system"] not in SYSTEMS:
                raise StrlibError("it was saved by a newer strlib; upgrade to open it")
            system = _unfitted(header, path)
            for name in header["arrays"]:
                *groups, key = name.split("/")
                learned = system.learned
                for group in groups:
                    learned = learned.setdefault(group, {})
                with archive.open(f"{name}.npy") as member:
                    learned[key] = np.load(member, allow_pickle=False)
                    member.read()  # The checksum is tested only at the end.
    except (StrlibError, PermissionError) as error:
        raise StrlibError(f"cannot load {path}: {error}") from error
    except Exception as error:  # A broken file fails in any of zip, JSON or numpy.
        raise StrlibError(f"{path} is damaged or incomplete, or is not a saved model") from error
    return system


def _unfitted(header: dict[str, Any], path: Path) -> System:
    """The system, with its encoders held to the revisions that it was fitted on."""
    arguments = header["arguments"]
    if arguments.get("encoder"):
        name, options = parse_call(arguments["encoder"])
        beside = path.resolve().with_name(header["encoders"][0]["model"].rpartition("/")[2])
        if Path(name).is_absolute() and not Path(name).is_dir():
            if not beside.is_dir():
                raise StrlibError(f"its encoder's folder is at neither {name} nor {beside}")
            arguments["encoder"] = as_call(str(beside), options)
    module, _, attribute = SYSTEMS[header["system"]].partition(":")
    system = getattr(import_module(module), attribute)(**arguments)
    for encoder, settings in zip(_encoders(system), header["encoders"], strict=True):
        encoder.hold_to(settings["revision"])
    return system


def _encoders(part: object) -> list[Any]:
    """Those of a system and of the systems inside it. They are known without importing them."""
    if isinstance(part, System | list):
        inside = vars(part).values() if isinstance(part, System) else part
        return [encoder for each in inside for encoder in _encoders(each)]
    return [part] if hasattr(type(part), "hold_to") else []


def _begins_as_model(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(100)
    return start.startswith(b"PK") and HEADER.encode() in start


def _plain(value: Any) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else list(value)


def _flat(learned: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in learned.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}/")
        else:
            yield prefix + key, value
