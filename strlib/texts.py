"""Check the columns of texts that a caller passes, wherever they are going."""

from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from typing import Any

import numpy as np

from strlib.errors import MAX_TEXT_LENGTH, StrlibError, check_aligned


def as_lists(texts1: Any, texts2: Any) -> list[list[str]]:
    return _both(as_list, texts1, texts2)


def as_utf8(texts1: Any, texts2: Any) -> list[Any]:
    """As `Texts` for the kernels. What pandas, polars or pyarrow holds that way is not copied."""
    return _both(_as_utf8, texts1, texts2)


def as_list(name: str, texts: Any) -> list[str]:
    if isinstance(texts, str | bytes):
        raise StrlibError(f"{name} must be a list of texts: put a single text in brackets")
    is_table = len(getattr(texts, "shape", [0])) != 1
    if is_table or isinstance(texts, Mapping | Set) or not isinstance(texts, Iterable):
        raise StrlibError(
            f"{name} must be one list or column of texts, in the pairs' order, not a "
            f"{type(texts).__name__}{f' of shape {texts.shape}' if is_table else ''}"
        )
    convert = getattr(texts, "to_pylist", None) or getattr(texts, "tolist", None)
    try:
        listed = convert() if convert else list(texts)
        longest = max(map(str.__len__, listed), default=0)
    except UnicodeError:
        raise StrlibError(f"{name} holds bytes that are not UTF-8") from None
    except TypeError:
        at = [isinstance(text, str) for text in listed].index(False)
        raise StrlibError(f"{name}[{at}] is {listed[at]!r:.40}, not a text") from None
    if longest > MAX_TEXT_LENGTH:
        raise StrlibError(
            f"{name} has a text of {longest:,} characters; the limit is {MAX_TEXT_LENGTH:,}"
        )
    return listed


def _as_utf8(name: str, texts: Any) -> Any:
    from strlib.utf8 import Texts  # Only here, since it loads numba.

    if hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__"):
        import pyarrow as pa

        with suppress(pa.ArrowException, UnicodeError):  # As a list, it will say what is wrong.
            column = pa.chunked_array([texts] if isinstance(texts, pa.Array) else texts)
            if column.type in (pa.string(), pa.large_string(), pa.string_view()):
                utf8 = Texts.from_arrow(column)
                if not column.null_count and (np.diff(utf8.offsets) <= MAX_TEXT_LENGTH).all():
                    return utf8
    return texts if isinstance(texts, Texts) else Texts.of(as_list(name, texts))


def _both(convert: Callable, texts1: Any, texts2: Any) -> list[Any]:
    check_aligned(texts1=texts1, texts2=texts2)
    first, second = convert("texts1", texts1), convert("texts2", texts2)
    if len(first) != len(second):
        raise StrlibError(f"texts1 has {len(first):,} texts but texts2 has {len(second):,}")
    return [first, second]
