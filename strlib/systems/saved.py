"""A fitted model as a file: a zip of a header in JSON and numpy arrays, with no pickle."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from pkgutil import resolve_name
from typing import Any
from zipfile import ZipFile

import numpy as np

from strlib import __version__
from strlib.errors import StrlibError
from strlib.files import MODEL_HEADER, begins_as_model, replacing
from strlib.names import as_call, parse_call
from strlib.registry import SYSTEMS

FORMAT = 1
USE = "https://tfhub.dev/google/universal-sentence-encoder/4"  # The one address that we trust.


def built_in_name(system: Any) -> str | None:
    kind = type(system)
    names = {path.partition(":")[2]: name for name, path in SYSTEMS.items()}
    return names.get(kind.__name__) if kind.__module__.startswith("strlib.") else None


def is_model(path: Path) -> bool:
    """Whether a file is meant as a saved model, sound or not."""
    is_file = os.path.isfile(path)
    return is_file and (path.suffix == ".model" or begins_as_model(path))


def check_destination(path: Path) -> None:
    if path.exists() and not (
        path.is_file() and (begins_as_model(path) or not path.stat().st_size)
    ):
        raise StrlibError(f"{path} exists and is not a saved model: choose another name")


def save(system: Any, path: Path) -> None:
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
        with archive.open(MODEL_HEADER, "w") as member:
            member.write(json.dumps(header, indent=2, default=_plain).encode())
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, dict[str, Any]]]:
    """The archive and its header."""
    try:
        with ZipFile(path) as archive:
            header = json.loads(archive.read(MODEL_HEADER))
            if header["format"] > FORMAT or header["system"] not in SYSTEMS:
                raise StrlibError("it was saved by a newer strlib; upgrade to open it")
            yield archive, header
    except (StrlibError, PermissionError) as error:
        raise StrlibError(f"cannot load {path}: {error}") from error
    except Exception as error:  # A broken file fails in any of zip, JSON or numpy.
        raise StrlibError(f"{path} is damaged or incomplete, or is not a saved model") from error


def kind(path: Path) -> type:
    with _opened(path) as (_, header):
        return resolve_name(SYSTEMS[header["system"]])


def needs_address(path: Path) -> bool:
    with _opened(path) as (_, header):
        return "://" in header["arguments"].get("encoder", "")


def load(path: Path, address: str | None = None) -> Any:
    """`address` is the user's word that the model's encoder may be fetched from there."""
    with _opened(path) as (archive, header):
        arguments = header["arguments"]
        if arguments.get("encoder"):
            name, options = parse_call(arguments["encoder"])
            if any(flavour(name).anchor for flavour in (PurePosixPath, PureWindowsPath)):
                arguments["encoder"] = as_call(_encoder_folder(name, path), options)
        system = kind(path)(**arguments)
        for encoder, settings in zip(_encoders(system), header["encoders"], strict=True):
            if "://" in encoder.name and encoder.name not in (USE, address):
                raise StrlibError(
                    f"its encoder is a program at {encoder.name}; if you trust that address, "
                    "pass it as --encoder (or encoder=)"
                )
            encoder.hold_to(settings["revision"])
        for name in header["arrays"]:
            *groups, key = name.split("/")
            learned = system.learned
            for group in groups:
                learned = learned.setdefault(group, {})
            with archive.open(f"{name}.npy") as member:
                learned[key] = np.load(member, allow_pickle=False)
                member.read()  # The checksum is tested only at the end.
    system.is_fitted = True
    return system


def _encoder_folder(name: str, model: Path) -> str:
    """Where it was, unless that is on another machine; or else beside the model, or around it."""
    own, here = PureWindowsPath(name).name, model.resolve().parent
    is_remote = name.replace("\\", "/").startswith("//")
    for folder in [*([] if is_remote else [Path(name)]), here / own, here.parent / own]:
        if folder.is_dir():
            return str(folder)
    raise StrlibError(f"its encoder's folder is at neither {name} nor {here / own}")


def _encoders(part: object) -> list[Any]:
    """Those of a system and of the systems inside it. They are known without importing them."""
    if isinstance(part, list) or hasattr(part, "learned"):
        inside = part if isinstance(part, list) else vars(part).values()
        return [encoder for each in inside for encoder in _encoders(each)]
    return [part] if hasattr(type(part), "hold_to") else []


def _plain(value: Any) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else list(value)


def _flat(learned: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in learned.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}/")
        else:
            yield prefix + key, value
