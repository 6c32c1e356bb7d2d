"""Find a system by name, fit it, and score pairs with it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from strlib import __version__
from strlib.errors import StrlibError, check_choice
from strlib.registry import SYSTEMS
from strlib.systems.base import System
from strlib.systems.scoring import predict

if TYPE_CHECKING:
    import pandas as pd

    Training: TypeAlias = pd.DataFrame | str | Path

__all__ = ["SYSTEMS", "System", "create", "find", "fit", "predict", "relatedness", "signature"]


def relatedness(
    texts1: Iterable[str],
    texts2: Iterable[str],
    system: str | System = "satlab",
    train: Training | list[Training] | None = None,
    encoder: str | None = None,
    seed: int = 0,
) -> np.ndarray:
    """A float64 score for each pair of texts; higher means more related.

    `train` is a table as `read_pairs` returns, a file, or a list of them.
    """
    if isinstance(system, str):
        system = fit(create(system, encoder, seed), train)
    elif train is not None:  # An object may have been fitted already.
        fit(system, train)
    return predict(system, texts1, texts2)


def find(name: str) -> type[System]:
    """The class behind a registered name, or behind a user's `module:Class`."""
    if ":" not in name:
        check_choice("system", name, [*SYSTEMS, "module:Class"])
    module, _, attribute = SYSTEMS.get(name, name).partition(":")
    if name not in SYSTEMS and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Unlike `python`, an installed command does not look here.
    try:
        found = getattr(import_module(module.removesuffix(".py")), attribute)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise StrlibError(f"cannot load the system {name}: {error}") from error
    if not (inspect.isclass(found) and hasattr(found, "predict")):
        raise StrlibError(f"{name} is not a class with a predict(texts1, texts2) method")
    if issubclass(found, System):
        return found
    # A plain class gains the defaults; having its own `fit` shows that it learns.
    namespace = {"__module__": found.__module__, "needs_labels": hasattr(found, "fit")}
    return type(attribute, (found, System), namespace | {"__init__": found.__init__})


def create(name: str, encoder: str | None = None, seed: int = 0) -> System:
    """A new system, given `encoder` and `seed` if its constructor takes them."""
    kind = find(name)
    accepted = inspect.signature(kind).parameters
    offered: dict[str, Any] = {"seed": seed} | ({"encoder": encoder} if encoder else {})
    return kind(**{key: value for key, value in offered.items() if key in accepted})


def fit(system: System, train: Training | list[Training] | None) -> System:
    """Fit on the scored pairs of `train`. Tables without a `language` count as one each."""
    parts = [] if train is None else train if isinstance(train, list | tuple) else [train]
    if not parts:
        if system.needs_labels:
            name = type(system).__name__
            raise StrlibError(f"{name} learns from scored pairs: pass --train FILE (or train=)")
        return system
    import pandas as pd

    from strlib.reading import read_pairs

    tables = [part if isinstance(part, pd.DataFrame) else read_pairs(part) for part in parts]
    for table in tables:
        if absent := {"text1", "text2", "score"}.difference(table.columns):
            raise StrlibError(f"the training table lacks the columns {', '.join(sorted(absent))}")
    labelled = pd.concat(
        table.assign(language=table.get("language", str(i)), split=table.get("split", "train"))
        for i, table in enumerate(tables)
    ).dropna(subset="score")
    if labelled.empty:
        raise StrlibError("the training pairs have no scores")
    system.fit(labelled.reset_index(drop=True))
    return system


def signature(name: str, system: System, **more: object) -> str:
    """One line that says how a number was made."""
    fields = {"system": name} | system.settings() | more | {"strlib": __version__}
    return "|".join(f"{key}:{value}" for key, value in fields.items())
