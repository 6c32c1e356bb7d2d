"""Fit a system, and score pairs with it."""

from __future__ import annotations

import copy
import inspect
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from strlib.errors import StrlibError
from strlib.systems.base import System
from strlib.systems.naming import check_effect, create, declares, find, has_own_fit, name_of
from strlib.systems.scoring import predict

if TYPE_CHECKING:
    import pandas as pd

    Training: TypeAlias = pd.DataFrame | str | Path | list[pd.DataFrame | str | Path]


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
    model = for_scoring(system, train, encoder, seed)
    if hasattr(model, "freeze"):
        model.freeze(training_table(train))
    return model


def for_scoring(
    system: Any, train: Training | None = None, encoder: str | None = None, seed: int | None = None
) -> System:
    """A system that is ready to predict. An argument that would have no effect is refused."""
    if system is None:
        system = "cosine" if encoder else "satlab"
    name = name_of(system)
    check_effect([system], name, encoder=encoder or None, seed=seed)
    made = create(system, encoder, seed or 0)
    is_saved = made.is_fitted and isinstance(system, str | Path)
    if train is None or (isinstance(train, list | tuple) and not train):
        # An object may have been fitted by its owner.
        if not is_saved and inspect.isclass(find(system)[0]) and declares(system, "needs_labels"):
            raise StrlibError(f"{name} learns from scored pairs: pass --train FILE (or train=)")
        return made
    if is_saved:
        raise StrlibError(f"{name} is fitted already: leave out --train (or train=)")
    if not (made.needs_labels or made.learns_from_texts or has_own_fit(made)):
        raise StrlibError(f"{name} learns nothing, so training pairs would have no effect")
    return fitted_copy(system, made, training_table(train))


def fitted_copy(system: Any, made: System, train: pd.DataFrame, language: str = "") -> System:
    """Fit what was `made` from `system`, or a copy if that is the caller's own object."""
    if not inspect.isclass(find(system)[0]):
        try:
            made = (
                type(made)(**{"language": language} | made.arguments)
                if made.all_languages
                else copy.deepcopy(made)
            )
        except (TypeError, RuntimeError) as error:
            raise StrlibError(f"cannot copy {made!r} to fit it ({error}): pass its class") from None
    if made.needs_labels or not made.learns_from_texts:
        train = train.dropna(subset="score")
    if train.empty:
        raise StrlibError("the training pairs have no scores; if they should, name their column")
    made.fit(train.reset_index(drop=True))
    made.is_fitted = True
    return made


def training_table(train: Training, options: Mapping[str, str] | None = None) -> pd.DataFrame:
    """One table, with `language` and `split`. A file's name gives its language, as in a corpus."""
    import pandas as pd

    from strlib.corpora.naming import language_and_split
    from strlib.reading.options import READ_FIRST, Options
    from strlib.reading.pairs import Pairs

    tables, read_notes = [], []
    for number, part in enumerate(train if isinstance(train, list | tuple) else [train]):
        is_file, own = isinstance(part, str | Path), Options(options, READ_FIRST)
        own.setdefault("id", "none")  # Training has no use for them.
        pairs = Pairs(part, own, name="the training table")
        table = pairs.public(pairs.frame)
        name = (
            language_and_split(Path(part))[0] or Path(part).resolve().parent.name
            if is_file
            else str(number)
        )
        table = table.assign(
            language=table.get("language", name), split=table.get("split", "train")
        )
        if tested := (table["split"] == "test").sum():
            logging.getLogger(__name__).warning(
                f"{pairs.name}: {tested:,} rows marked test are left out of training"
            )
        tables.append(table[table["split"] != "test"])
        read_notes.append(pairs.read_note())
    if not any(map(len, tables)):
        raise StrlibError("there are no training pairs")
    whole = pd.concat(tables, ignore_index=True)
    whole.attrs = {"read_notes": read_notes}
    return whole
