"""Fit a system, and score pairs with it."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from strlib.errors import StrlibError
from strlib.registry import SYSTEMS
from strlib.systems.base import System
from strlib.systems.naming import create, declares, is_built_in, name_of, takes
from strlib.systems.scoring import predict

if TYPE_CHECKING:
    import pandas as pd

    Training: TypeAlias = pd.DataFrame | str | Path | list[pd.DataFrame | str | Path]

__all__ = ["SYSTEMS", "System", "create", "declares", "is_built_in", "name_of", "predict", "takes"]


def relatedness(
    texts1: Iterable[str],
    texts2: Iterable[str],
    system: Any = None,
    train: Training | None = None,
    encoder: str | None = None,
    seed: int | None = None,
) -> np.ndarray:
    """A float64 score for each pair of texts; higher means more related.

    `system` is `satlab` unless one is named, or `cosine` if an `encoder` is. `train` is a table as
    `read_pairs` returns, a file, or a list of them.
    """
    return predict(for_scoring(system, train, encoder, seed), texts1, texts2)


def fit(
    system: Any, train: Training, encoder: str | None = None, seed: int | None = None
) -> System:
    """A model that has learned from `train`, and scores a pair the same alone as in any file."""
    table = training_table(train)
    model = for_scoring(system, table, encoder, seed)
    if hasattr(model, "freeze"):
        model.freeze(table)
    return model


def for_scoring(
    system: Any, train: Training | None = None, encoder: str | None = None, seed: int | None = None
) -> System:
    """A system that is ready to predict. An argument that would have no effect is refused."""
    if system is None:
        system = "cosine" if encoder else "satlab"
    name = name_of(system)
    for parameter, value in {"encoder": encoder or None, "seed": seed}.items():
        if value is not None and not takes(system, parameter):
            raise StrlibError(f"the {parameter} would have no effect on {name}: leave it out")
    made = create(system, encoder, seed or 0)
    is_named = isinstance(system, str | Path | type)  # An object may have been fitted by its owner.
    if train is None or (isinstance(train, list | tuple) and not train):
        if made.needs_labels and is_named and not made.learned:
            raise StrlibError(f"{name} learns from scored pairs: pass --train FILE (or train=)")
        return made
    if is_named and made.learned:
        raise StrlibError(f"{name} is fitted already: leave out --train (or train=)")
    if not (made.needs_labels or made.learns_from_texts or _has_own_fit(made)):
        raise StrlibError(f"{name} learns nothing, so training pairs would have no effect")
    return learn(made, training_table(train))


def learn(system: System, train: pd.DataFrame) -> System:
    """Call a system's `fit`. One that learns from labels gets the scored pairs only."""
    if system.needs_labels or not system.learns_from_texts:
        train = train.dropna(subset="score")
    if train.empty:
        raise StrlibError("the training pairs have no scores; if they should, pass --score")
    system.fit(train.reset_index(drop=True))
    system.learned = system.learned or {"pairs": len(train)}  # So that no study fits it again.
    return system


def training_table(train: Training, **read_options: str) -> pd.DataFrame:
    """One table, with `language` and `split`. A file's name gives its language, as in a corpus."""
    import pandas as pd

    from strlib.reading import read_pairs

    tables = []
    for number, part in enumerate(train if isinstance(train, list | tuple) else [train]):
        table = part if isinstance(part, pd.DataFrame) else read_pairs(part, **read_options)
        if absent := {"text1", "text2"}.difference(table.columns):
            raise StrlibError(f"the training table lacks the columns {', '.join(sorted(absent))}")
        named = str(number) if table is part else _language_of(Path(part))
        defaults = {"score": np.nan, "language": named, "split": "train"}
        tables.append(table.assign(**{k: v for k, v in defaults.items() if k not in table}))
    if not tables:
        raise StrlibError("there are no training pairs")
    whole = pd.concat(tables, ignore_index=True)
    whole.attrs = {"accounts": [table.attrs.get("read", "") for table in tables]}
    return whole


def unfitted_copy(system: System, language: str) -> System:
    """So that one object can learn each language afresh, and its owner's stays as it was."""
    if system.all_languages:
        return type(system)(**{"language": language} | system.arguments)
    try:
        return copy.deepcopy(system)
    except TypeError as error:
        raise StrlibError(f"cannot copy {system!r} to fit it ({error}): pass its class") from None


def _language_of(path: Path) -> str:
    """`kin_train.csv` and `kin/train.csv` are both kin."""
    from strlib import corpora

    (name,) = corpora.languages(path)
    return path.resolve().parent.name if name.lower() in corpora.SPLIT_WORDS else name


def _has_own_fit(system: System) -> bool:
    """A user's subclass may learn without saying so."""
    return not type(system).fit.__module__.startswith("strlib.")
