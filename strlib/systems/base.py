"""What every system is."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from strlib.errors import StrlibError
from strlib.names import as_call
from strlib.systems import saved

if TYPE_CHECKING:
    import pandas as pd


class System:
    """A small estimator. Only `predict` is compulsory."""

    needs_labels = False  # `fit` must be called first.
    learns_from_texts = False  # `fit` freezes statistics that otherwise come from the scored file.
    needs_encoder = False  # The constructor takes `encoder`, and the neural extra is needed.
    other_languages = False  # In a study, it is fitted on every language but its target.
    all_languages = False  # In a study, it is fitted on every language, and told its `language`.
    pairwise = False  # A score depends on its own pair only, so a file can be streamed.

    # For speed. It counts only on the class that sets it, so a subclass gets plain lists.
    reads_utf8 = False  # `predict` takes Arrow buffers.

    is_fitted = False  # strlib has fitted it, or loaded it from a file, so no study does it again.
    arguments: dict[str, Any]  # What its constructor was given.
    learned: dict[str, Any]  # All that `fit` found, and `save` keeps: arrays, in nested dicts.

    def __new__(cls, *values: Any, **named: Any) -> Self:
        system = super().__new__(cls)
        names = list(inspect.signature(cls.__init__).parameters)[1:]
        system.arguments, system.learned = dict(zip(names, values, strict=False)) | named, {}
        return system

    def __repr__(self) -> str:
        return as_call(type(self).__name__, self.arguments)

    def fit(self, train: pd.DataFrame) -> Self:
        """Learn from `text1`, `text2` and `score`; `language` and `split` give their origin."""
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        """One score for each pair; higher means more related."""
        raise NotImplementedError

    def check_fitted(self) -> None:
        if not self.learned:
            raise StrlibError(f"{type(self).__name__} learns from scored pairs: call fit first")

    def settings(self) -> dict[str, object]:
        """Everything that the scores depend on, for the signature."""
        return dict(self.arguments)

    def save(self, path: str | Path) -> None:
        """Keep a fitted built-in system in a file, which goes wherever a name does."""
        saved.save(self, Path(path))
