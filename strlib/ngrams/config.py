"""The settings that make an n-gram system."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from strlib.errors import MAX_TEXT_LENGTH, StrlibError, check_choice, check_type

PAIRWISE_WEIGHTINGS = ("binary", "count", "log")
CHOICES = {
    "boundaries": ("text", "none"),
    "weighting": (*PAIRWISE_WEIGHTINGS, "tfidf", "bm25"),
    "norm": ("l2", "none"),
    "measure": ("euclidean", "cosine", "dice"),
}
BM25_K1, BM25_B = 1.2, 0.75  # The usual values: the paper does not give its own.


def check_types(settings: Any) -> None:
    for field in fields(settings):
        if isinstance(value := getattr(settings, field.name), np.generic):  # As `np.arange` gives.
            object.__setattr__(settings, field.name, value := value.item())
        check_type(field.name, value, field.default)


@dataclass(frozen=True)
class NgramConfig:
    """The defaults are SATLab's submission. `docs/method.md` defines each choice."""

    lowercase: bool = True
    shortest: int = 1
    longest: int = 5
    boundaries: str = "text"
    weighting: str = "log"
    norm: str = "l2"
    measure: str = "euclidean"

    def __post_init__(self) -> None:
        check_types(self)
        for field, choices in CHOICES.items():
            check_choice(field, getattr(self, field), choices)
        if not 1 <= self.shortest <= self.longest <= MAX_TEXT_LENGTH:
            raise StrlibError(
                f"n-gram lengths need 1 <= shortest <= longest <= {MAX_TEXT_LENGTH:,}, "
                f"not {self.shortest}, {self.longest}"
            )

    @property
    def pairwise(self) -> bool:
        """Whether a pair's score ignores the other pairs."""
        return self.weighting in PAIRWISE_WEIGHTINGS


SATLAB = NgramConfig()
