"""Call a system, checking what goes in and what comes out."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from strlib.errors import StrlibError
from strlib.systems.base import System
from strlib.texts import as_lists, as_utf8


def predict(
    system: System, texts1: Any, texts2: Any, name: str = "", ids: Any = None
) -> np.ndarray:
    """A new array with a finite score for each pair. `name` and `ids` are for the messages."""
    # Our own kernels read Arrow's buffers. The flag is not inherited, so a subclass gets lists.
    first, second = (as_utf8 if vars(type(system)).get("reads_utf8") else as_lists)(texts1, texts2)
    if not (count := len(first)):
        return np.empty(0)
    returned: Any = system.predict(first, second)
    name = name or repr(system)
    if returned is None:
        raise StrlibError(f"{name} returned nothing: it must end with `return`, and its scores")
    if (
        isinstance(returned, str | Mapping | Set)
        or not isinstance(returned, Iterable)
        or getattr(returned, "ndim", 1) != 1
    ):
        shape = f" of shape {tuple(returned.shape)}" if hasattr(returned, "shape") else ""
        raise StrlibError(
            f"{name} gets two lists of texts, and must return a list with a score for each pair, "
            f"not a {type(returned).__name__}{shape}"
        )
    index: Any = getattr(returned, "index", None)
    if getattr(index, "inferred_type", "") == "integer" and not index.is_monotonic_increasing:
        raise StrlibError(
            f"{name} returned a Series whose index is out of order: return its .sort_index(), "
            "or its .to_numpy() if it is in the pairs' order"
        )
    if hasattr(returned, "detach"):  # A torch tensor, which NumPy takes in neither of these ways.
        returned = returned.detach().cpu().double().numpy()
    if isinstance(returned, np.ndarray) and returned.dtype.kind in "biuf":
        scores = np.ma.filled(returned.astype(float), np.nan)
    else:
        returned = list(returned)
        scores = np.array(list(map(_number, returned)))
    if len(scores) != count:
        raise StrlibError(f"{name} returned {len(scores):,} scores for {count:,} pairs")
    for at in np.flatnonzero(~np.isfinite(scores)):
        pair = f"at position {at}" if ids is None else repr(ids[at])
        raise StrlibError(
            f"{name} returned {returned[at]!s:.40} for the pair {pair}, not a finite number"
        )
    return scores


def _number(score: Any) -> float:
    try:
        return float(score.item() if hasattr(score, "detach") else score)
    except (TypeError, ValueError, RuntimeError):
        return np.nan
