"""Call a system, checking what goes in and what comes out."""

from collections.abc import Iterable

import numpy as np

from strlib.errors import MAX_TEXT_LENGTH, StrlibError
from strlib.systems.base import System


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
