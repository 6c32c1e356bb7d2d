"""Computed prose and tables for notebooks, so that the text is true for whatever is run."""

import html
import re
from collections.abc import Iterable

import pandas as pd
from IPython.display import HTML, Markdown, display

# These classes stop MathJax from typesetting whatever lies between two dollar signs.
NO_MATH = "tex2jax_ignore mathjax_ignore"


def say(*sentences: str) -> None:
    """Show one paragraph of Markdown. Empty sentences are dropped."""
    display(Markdown(" ".join(filter(None, sentences))))


def bullets(*items: str) -> None:
    display(Markdown("\n".join(f"- {item}" for item in items if item)))


def listing(items: Iterable[object], empty: str = "none") -> str:
    """`a, b and c`."""
    *most, last = [str(item) for item in items] or [empty]
    return f"{', '.join(most)} and {last}" if most else last


def interval(value: float, low: float, high: float, form: str = "z.3f") -> str:
    return f"{value:{form}} [{low:{form}}, {high:{form}}]"


def gain(row: pd.Series) -> str:
    """A row of `compare_all` in words: its paired difference, and whether that is clear."""
    figures = interval(row["difference"], row["difference_low"], row["difference_high"], "+z.3f")
    if row["p"] >= 0.05:
        return f"not clearly different ({figures})"
    return f"{'better' if row['difference'] > 0 else 'worse'} ({figures})"


def plain(text: str) -> str:
    """A user's words, made inert for Markdown."""
    return re.sub(r"[^\w .,-]|_", lambda found: f"&#{ord(found[0])};", text)


def escape(text: str) -> str:
    """A user's words, made inert for HTML."""
    return html.escape(text).replace("$", "<span>$</span>")


def table(frame: pd.DataFrame, digits: int = 3) -> None:
    """Show a table whole, with its text escaped. An index is shown only if it has a name."""
    markup = frame.to_html(
        index=any(frame.index.names),
        na_rep="",
        border=0,
        formatters={"p": lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}"},
        float_format=lambda value: f"{value:z.{digits}f}",
    )
    display(HTML(f'<div class="{NO_MATH}">{markup}</div>'))
