"""Sentence pairs as HTML, with what they share marked."""

import unicodedata
from itertools import groupby

import pandas as pd
from IPython.display import HTML

from strlib.study.narrative import NO_MATH, escape

SHARED_LENGTH = 4  # Shorter n-grams are shared by almost any two sentences.
LONGEST_SHOWN = 600
VIRAMA = 9  # The combining class of the sign that joins two Indic consonants into one shape.


def highlight(text: str, other: str) -> str:
    """Escape `text`, marking the n-grams that `other` has too, whatever their case."""
    shown, other = text[:LONGEST_SHOWN], other.lower()
    marked = [False] * len(shown)
    for start in range(len(shown) - SHARED_LENGTH + 1):
        if shown[start : start + SHARED_LENGTH].lower() in other:
            marked[start : start + SHARED_LENGTH] = [True] * SHARED_LENGTH
    for at in range(1, len(shown)):  # A tag between a letter and its marks would break the glyph.
        attached = unicodedata.category(shown[at]) in ("Mn", "Mc", "Me", "Cf")
        if attached or unicodedata.combining(shown[at - 1]) == VIRAMA:
            marked[at] = marked[at - 1]
    runs = groupby(zip(marked, shown, strict=True), key=lambda both: both[0])
    pieces = [(shared, escape("".join(letter for _, letter in run))) for shared, run in runs]
    markup = "".join(f"<mark>{piece}</mark>" if shared else piece for shared, piece in pieces)
    return markup + "…" * (len(text) > LONGEST_SHOWN)


def pair_table(
    pairs: pd.DataFrame,
    show_text: bool,
    public: tuple[str, ...] = (),
    private: tuple[str, ...] = (),
) -> HTML:
    """Ids and the `public` columns; with `show_text`, the `private` ones and the sentences too."""
    numbers = [*public, *private] if show_text else list(public)
    head = ["pair", *numbers, *["sentences"] * show_text]
    rows = ["".join(f"<th>{escape(name)}</th>" for name in head)]
    for pair in pairs.to_dict("records"):
        cells = [escape(pair["pair_id"]), *(f"{round(pair[name], 2):g}" for name in numbers)]
        if show_text:
            one, two = pair["text1"], pair["text2"]
            cells.append("".join(map(_line, [highlight(one, two), highlight(two, one)])))
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return HTML(f'<table class="{NO_MATH}">{body}</table>')


def _line(markup: str) -> str:
    return f'<div dir="auto" style="text-align: start; white-space: pre-wrap">{markup}</div>'
