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
from strlib.errors import MAX_TEXT_LENGTH, StrlibError, check_choice
from strlib.registry import SYSTEMS
from strlib.systems.base import System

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


def predict(system: System, texts1: Iterable[str], texts2: Iterable[str]) -> np.ndarray:
    """Call a system's `predict`, checking what goes in and what comes out."""
    first, second = _texts("texts1", texts1), _texts("texts2", texts2)
    if len(first) != len(second):
        raise StrlibError(f"texts1 has {len(first):,} texts but texts2 has {len(second):,}")
    if not first:
        return np.empty(0)
    scores = np.asarray(system.predict(first, second), dtype=np.float64)
    if scores.shape != (len(first),) or not np.isfinite(scores).all():
        raise StrlibError(
            f"{type(system).__name__}.predict must return {len(first):,} finite numbers, but gave "
            f"shape {scores.shape} with {np.isfinite(scores).sum():,} finite"
        )
    return scores


def signature(name: str, system: System, **more: object) -> str:
    """One line that says how a number was made."""
    fields = {"system": name} | system.settings() | more | {"strlib": __version__}
    return "|".join(f"{key}:{value}" for key, value in fields.items())


def _texts(name: str, texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes):
        raise StrlibError(f"{name} must be a list of texts: put a single text in brackets")
    listed = texts.tolist() if hasattr(texts, "tolist") else list(texts)
    try:
        longest = max(map(str.__len__, listed), default=0)
    except TypeError:
        at = next(i for i, text in enumerate(listed) if not isinstance(text, str))
        raise StrlibError(f"{name}[{at}] is {listed[at]!r:.40}, not a text") from None
    if longest > MAX_TEXT_LENGTH:
        raise StrlibError(
            f"{name} has a text of {longest:,} characters; the limit is {MAX_TEXT_LENGTH:,}"
        )
    return listed
