"""Sentence pairs as HTML, shaded by what each character adds to the score."""

import html
import re
import unicodedata
from itertools import groupby

import numpy as np
import pandas as pd
from IPython.display import HTML

from strlib.errors import StrlibError
from strlib.evaluation.views import NO_MATH
from strlib.reading.layout import SIDES
from strlib.sharing import allow
from strlib.study.narrative import readable, words_of
from strlib.systems import System, fitted_copy
from strlib.systems.explain import shading
from strlib.systems.ngram import TextStatistics

LONGEST_SHOWN = 600
LEVELS = 5  # Of shade.
DARKEST = 0.45  # Any more, and light letters on a dark page would be hard to read.
# Arabic, Syriac, N'Ko, Mongolian and Adlam, whose letters join.
JOINED_WORD = (
    "[\u0600-\u08ff\u1800-\u18af\u200c\u200d\ufb50-\ufdff\ufe70-\ufefc\U0001e900-\U0001e95f]+"
)
VIRAMA = 9  # The combining class of the sign that joins two Indic consonants into one shape.


class Allowed(HTML):
    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return {}, allow()


def pair_table(
    pairs: pd.DataFrame,
    show_text: bool,
    public: tuple[str, ...] = (),
    private: tuple[str, ...] = (),
    system: System | str | None = None,
    **headings: str,
) -> HTML:
    """Ids and the `public` columns; with `show_text`, the `private` ones and the sentences too.

    Given a `system` that `strlib.explain` can take apart, the sentences are shaded.
    """
    shown = ["pair_id", *public, *(private if show_text else ())]
    allow(headings.values(), *words_of(pairs[[*shown, *(SIDES if show_text else ())]]))
    cells = readable(pairs[shown], 2, **{"pair_id": "Pair", "score": "Gold score"} | headings)
    cells = cells.map(_escape).rename(columns=_escape)
    if show_text:
        both = zip(pairs["text1"], pairs["text2"], strict=True)
        cells["Sentences"] = [_sentences(text1, text2, system) for text1, text2 in both]
    head = "".join(f"<th>{name}</th>" for name in cells)
    rows = ("".join(f"<td>{cell}</td>" for cell in row) for row in cells.values)
    body = "".join(f"<tr>{row}</tr>" for row in [head, *rows])
    return Allowed(f'<table class="{NO_MATH}">{body}</table>')


def shader(system: System, pairs: pd.DataFrame) -> System | None:
    """The system with the statistics that it had on these pairs, or None if it cannot be split."""
    try:
        if isinstance(system, TextStatistics) and not system.pairwise:
            system = fitted_copy(system, system, pairs)
        shading("a text", "another", system)
    except StrlibError:
        return None
    return system


def shaded(text: str, shares: np.ndarray) -> str:
    """Escape `text`, and shade each character by its share, from 0 to 1."""
    shown, shares = text[:LONGEST_SHOWN], shares[:LONGEST_SHOWN].astype(float)
    for word in re.finditer(JOINED_WORD, shown):  # In Safari, a tag would part its letters.
        shares[word.start() : word.end()] = shares[word.start() : word.end()].mean()
    levels = np.round(LEVELS * shares[: len(shown)]).astype(int)
    for at in range(1, len(shown)):  # A tag between a letter and its marks would break the glyph.
        attached = unicodedata.category(shown[at]) in ("Mn", "Mc", "Me", "Cf")
        if attached or unicodedata.combining(shown[at - 1]) == VIRAMA:
            levels[at] = levels[at - 1]
    markup = ""
    for level, run in groupby(zip(levels, shown, strict=True), key=lambda both: both[0]):
        piece = _escape("".join(letter for _, letter in run))
        tint = f"rgba(230, 159, 0, {DARKEST * level / LEVELS:.2f})"
        look = f"background: {tint}; color: inherit; padding: 0"
        markup += f'<mark style="{look}">{piece}</mark>' if level else piece
    return markup + "…" * (len(text) > LONGEST_SHOWN)


def _sentences(text1: str, text2: str, system: System | str | None) -> str:
    texts = text1, text2
    shares = shading(*texts, system) if system else [np.zeros(len(text)) for text in texts]
    darkest = max(side.max(initial=1e-12) for side in shares)
    lines = (shaded(text, side / darkest) for text, side in zip(texts, shares, strict=True))
    look = "text-align: start; white-space: pre-wrap; margin: 0.8em 0"
    return "".join(f'<div dir="auto" style="{look}">{line}</div>' for line in lines)


def _escape(text: str) -> str:
    return html.escape(text).replace("$", "<span>$</span>")
