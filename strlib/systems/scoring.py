"""Call a system, checking what goes in and what comes out."""

import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from strlib.errors import MAX_TEXT_LENGTH, StrlibError, check_aligned
from strlib.systems.base import System


def predict(system: System, texts1: Iterable[str], texts2: Iterable[str]) -> np.ndarray:
    """Call a system's `predict`, checking what goes in and what comes out."""
    # Our own kernels read Arrow's buffers. The flag is not inherited, so a subclass gets lists.
    as_lists = not vars(type(system)).get("reads_utf8")
    first, second = checked_pairs(texts1, texts2, as_lists)
    if not len(first):
        return np.empty(0)
    scores = np.ma.array(system.predict(first, second), dtype=np.float64).filled(np.nan)
    if scores.shape != (len(first),) or not np.isfinite(scores).all():
        raise StrlibError(
            f"{system!r} must return {len(first):,} finite numbers, but gave "
            f"shape {scores.shape} with {np.isfinite(scores).sum():,} finite"
        )
    return scores


def checked_pairs(texts1: Any, texts2: Any, as_lists: bool = False) -> tuple[Any, Any]:
    check_aligned(texts1=texts1, texts2=texts2)
    first, second = checked("texts1", texts1, as_lists), checked("texts2", texts2, as_lists)
    if len(first) != len(second):
        raise StrlibError(f"texts1 has {len(first):,} texts but texts2 has {len(second):,}")
    return first, second


def checked(name: str, texts: Any, as_list: bool = False) -> Any:
    """One column as `Texts` or as a list, with no text missing and none too long."""
    if isinstance(texts, str | bytes):
        raise StrlibError(f"{name} must be a list of texts: put a single text in brackets")
    is_table = len(getattr(texts, "shape", [0])) != 1
    if is_table or isinstance(texts, Mapping | Set) or not isinstance(texts, Iterable):
        raise StrlibError(
            f"{name} must be one list or column of texts, in the pairs' order, not a "
            f"{type(texts).__name__}{f' of shape {texts.shape}' if is_table else ''}"
        )
    if (column := _as_arrow(texts)) is not None:
        try:
            column.validate(full=True)  # A kernel would read past a character that is cut short.
        except ValueError:
            raise StrlibError(f"{name} holds bytes that are not UTF-8") from None
    if as_list or column is None or column.null_count:
        listed = _checked_list(name, _listed(texts) if column is None else column.to_pylist())
        if as_list:
            return listed
    from strlib.utf8 import Texts  # Only here, since it loads numba.

    if column is None:
        return Texts.of(listed)
    utf8 = Texts.from_arrow(column)
    long = np.flatnonzero(np.diff(utf8.offsets) > MAX_TEXT_LENGTH)  # In bytes, so only perhaps.
    _checked_list(name, [utf8[at] for at in long.tolist()])
    return utf8


def _as_arrow(texts: Any) -> Any:
    """The column behind strings that pandas, polars or pyarrow holds in Arrow's format, or None."""
    if (pandas := sys.modules.get("pandas")) and isinstance(texts, pandas.Series | pandas.Index):
        if getattr(texts.dtype, "storage", None) != "pyarrow":
            return None
        texts = texts.array.__arrow_array__()
    if not (hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")):
        return None
    import pyarrow as pa

    column = pa.chunked_array([texts] if isinstance(texts, pa.Array) else texts)
    if pa.types.is_dictionary(column.type):  # pyarrow cannot look up strings that are views.
        chunks = [
            each.dictionary.cast(pa.large_string()).take(each.indices) for each in column.chunks
        ]
        is_text = column.type.value_type in (pa.string(), pa.large_string(), pa.string_view())
        return pa.chunked_array(chunks, pa.large_string()) if is_text else None
    return column if column.type in (pa.string(), pa.large_string(), pa.string_view()) else None


def _listed(texts: Any) -> list[Any]:
    for method in ("to_pylist", "tolist"):
        if hasattr(texts, method):
            return getattr(texts, method)()
    return list(texts)


def _checked_list(name: str, texts: list[Any]) -> list[str]:
    try:
        longest = max(map(str.__len__, texts), default=0)
    except TypeError:
        at = next(i for i, text in enumerate(texts) if not isinstance(text, str))
        raise StrlibError(f"{name}[{at}] is {texts[at]!r:.40}, not a text") from None
    if longest > MAX_TEXT_LENGTH:
        raise StrlibError(
            f"{name} has a text of {longest:,} characters; the limit is {MAX_TEXT_LENGTH:,}"
        )
    return texts
