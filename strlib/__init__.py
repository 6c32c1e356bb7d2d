"""Semantic textual relatedness: read sentence pairs, score them, and judge the scores.

The notebooks call it for four jobs:

    ngrams                 distances between texts' character n-grams
    analyses.ablations     what each setting of a system adds
    analyses.profiles      whether teams' scores rise and fall together across languages
    analyses.rank_errors   where a system's order of the pairs goes wrong

These stand on `reading` and `corpora` for the data, `systems` for the scores, `stats` and
`evaluation` for the comparisons, and `plots` and `study` for showing them. `runner` and `cli` run
the notebooks in batches.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from strlib.errors import StrlibError

if TYPE_CHECKING:
    from strlib.corpora import load
    from strlib.evaluation.evaluate import evaluate
    from strlib.reading import read_pairs
    from strlib.stats import compare, pearson, spearman
    from strlib.systems import fit, relatedness
    from strlib.systems.explain import explain

__version__ = "0.3.0"
__all__ = [
    "StrlibError",
    "compare",
    "evaluate",
    "explain",
    "fit",
    "load",
    "pearson",
    "read_pairs",
    "relatedness",
    "spearman",
]

_MODULES = {
    "compare": "stats",
    "evaluate": "evaluation",
    "explain": "systems.explain",
    "fit": "systems",
    "load": "corpora",
    "pearson": "stats",
    "read_pairs": "reading",
    "relatedness": "systems",
    "spearman": "stats",
}
_PARTS = ("analyses", "errors", "neural", "ngrams", "plots", "reading", "study", "systems")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `strlib --help` loads no scientific library.
    if name in _PARTS:
        return import_module(f"strlib.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'strlib' has no attribute {name!r}")
    return getattr(import_module(f"strlib.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_PARTS]
