"""What is compared, by name: systems, and predictions that were made elsewhere."""

import os
from numbers import Real
from pathlib import Path
from typing import Any

from strlib import systems
from strlib.corpora.predictions import Predictions
from strlib.errors import StrlibError
from strlib.files import resolve
from strlib.names import assignment, slug
from strlib.reading.columnar import is_column
from strlib.reading.formats import SUFFIXES


class Runs(list):
    """Several runs of one system: predictions, or models, of which each had a seed of its own."""


def is_prediction_file(system: Any) -> bool:
    """Whether an argument names a file of predictions, or was meant to."""
    if not isinstance(system, str | Path):
        return False
    path = Path(system).expanduser()
    if os.path.isfile(path):
        return system not in systems.SYSTEMS and not systems.is_built_in(str(system))
    return path.suffix.lower() in SUFFIXES and "=" not in str(system)


def by_name(given: Any, split: str = "") -> dict[str, Any]:
    """Each system under the name that it has in a table. Files and tables become `Predictions`."""
    if isinstance(given, dict):
        items = [(str(name), system) for name, system in given.items()]
    else:
        several = isinstance(given, list | tuple)
        items = list(map(_with_name, given if several else [given]))
    named: dict[str, Any] = {}
    for name, system in items:
        for label, each in _tracks(name, system, split).items():
            if label in named:
                raise StrlibError(f"two systems are called {label}: give each a name of its own")
            named[label] = each
    if not named:
        raise StrlibError("name at least one system")
    return named


def find_submissions(folders: dict[str, str]) -> dict[str, Predictions]:
    """Each team's test predictions, from its folder."""
    teams = [Predictions.in_folder(slug(name), resolve(folders[name]), "test") for name in folders]
    return {name: track for team in teams for name, track in team.items()}


def _with_name(system: Any) -> tuple[str, Any]:
    if _is_in_memory(system):
        raise StrlibError("predictions need a name: pass {name: predictions}")
    if isinstance(system, str) and (sides := assignment(system)) and not os.path.exists(system):
        return sides
    return systems.name_of(system), system


def _tracks(name: str, system: Any, split: str) -> dict[str, Any]:
    """A folder that holds several tracks is a system for each."""
    if isinstance(system, list | tuple) and not all(isinstance(run, Real | None) for run in system):
        tracks = [_tracks(name, run, split) for run in system]
        if any(each.keys() != {name} or isinstance(each[name], Runs) for each in tracks):
            raise StrlibError(f"each run of {name} must be one system, or one track's predictions")
        return {name: Runs(each[name] for each in tracks)}
    if _is_in_memory(system):
        return {name: Predictions(name, {("", ""): system}, "")}
    if is_prediction_file(system):
        return {name: Predictions(name, {("", ""): system}, split)}
    is_path = isinstance(system, str | Path) and system not in systems.SYSTEMS
    if is_path and os.path.isdir(folder := Path(system).expanduser()):
        return Predictions.in_folder(name, folder, split)
    return {name: system}


def _is_in_memory(system: Any) -> bool:
    return is_column(system) or hasattr(system, "shape")
