"""Sentences and tables for notebooks, whose numbers come from whatever is run."""

import html
import re
import reprlib
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown, display

from strlib.evaluation.views import NO_MATH
from strlib.sharing import allow
from strlib.stats import ALPHA, interval

HEADINGS = {"n": "Pairs", "p": "p", "r": "r", "value": "Effect"}


def say(*sentences: str) -> None:
    """Show one paragraph of Markdown. Empty sentences are dropped."""
    text = " ".join(filter(None, sentences))
    display(Markdown(text), metadata=allow([html.unescape(text)]))


def listing(items: Iterable[object], empty: str = "none") -> str:
    """`a, b and c`, with users' words made inert."""
    *most, last = [plain(str(item)) for item in items] or [empty]
    return f"{', '.join(most)} and {last}" if most else last


def plain(text: str) -> str:
    """A user's words, made inert for Markdown."""
    return re.sub(r"[^\w .,-]|_", lambda found: f"&#{ord(found[0])};", text)


def verdict(row: Any) -> str:
    """A row of `Results.table` as a sentence: its score, and how it stands to its baseline."""
    value = row.pearson if hasattr(row, "pearson") else row.spearman
    opening = f"**{plain(row.system)}** scores {interval(value, row.low, row.high)}"
    if row.system == row.baseline or pd.isna(row.p):
        return f"{opening}."
    standing = "better than" if row.difference > 0 else "worse than"
    standing = standing if row.p < ALPHA else "not clearly different from"
    gap = interval(row.difference, row.difference_low, row.difference_high, "+z.3f")
    return f"{opening}, which is {standing} {plain(row.baseline)} ({gap})."


def readable(frame: pd.DataFrame, digits: int = 3, **headings: str) -> pd.DataFrame:
    """A table as text under plain headings, each interval in brackets beside its value.

    An index is shown only if it has a name. A heading of "" hides its column.
    """
    frame = frame.reset_index(drop=not any(frame.index.names))
    names, columns = list(map(str, frame)), []
    cells = [
        values.map(lambda value: _cell(value, digits)).astype(str) for _, values in frame.items()
    ]
    lows = [at for at in range(1, len(names)) if _starts_interval(*names[at - 1 : at + 2])]
    for at, (name, text) in enumerate(zip(names, cells, strict=True)):
        if name == "p":
            text = text.mask(frame["p"] < 0.001, "< 0.001")
        if at + 1 in lows:
            low, high = cells[at + 1 : at + 3]
            text = text.mask(high != "", text + " [" + low + ", " + high + "]")
        words = name.replace("_", " ")
        heading = (HEADINGS | headings).get(name, words[:1].upper() + words[1:])
        if heading and at not in lows and at - 1 not in lows:
            columns.append(text.rename(heading))
    return pd.concat(columns, axis=1)


def _starts_interval(value: str, low: str, high: str = "") -> bool:
    """Whether the two columns after `value` are the ends of its interval."""
    return (low, high) in [("low", "high"), (f"{value}_low", f"{value}_high")]


def table(frame: pd.DataFrame, digits: int = 3, links: Iterable[str] = (), **headings: str) -> None:
    """Show `readable(frame)` whole, with its text escaped. The report adds `links` below it."""
    cells = readable(frame, digits, **headings)
    metadata = allow(cells, *words_of(frame.reset_index()), files=links)
    display(
        HTML(f'<div class="{NO_MATH}">{cells.to_html(index=False, border=0)}</div>'),
        metadata=metadata,
    )


def words_of(frame: pd.DataFrame) -> list[pd.Series]:
    return [column for _, column in frame.select_dtypes(exclude="number").items()]


def check(answer: Any, expected: float, tolerance: float = 0.005, hint: str = "") -> None:
    """Say whether an exercise's answer is right, without giving the right one away."""
    if answer is ...:
        return
    # Our estimates and scipy's results count as their number, and so does a column of one.
    value = np.asarray(getattr(answer, "value", getattr(answer, "statistic", answer)), object)
    if value.size != 1 or not isinstance(number := value.item(), Real):
        arrived = f"{value.size:,} values" if value.size != 1 else reprlib.repr(answer)
        print(f"That is not it yet. You gave {arrived}, and one number is wanted. {hint}")
    elif abs(float(number) - expected) <= tolerance + 1e-12:
        print("That is right.")
    else:
        print(
            f"That is not it yet. You gave {float(number):.4g}, and another number is wanted. "
            f"{hint}"
        )


def _cell(value: Any, digits: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value) is True:  # Of a list, it is an array.
        return ""
    if isinstance(value, float):
        return f"{value:z.{digits}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
