"""Split a pair's score over the n-grams that its texts share, and over their characters."""

import copy
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from strlib.errors import NotApplicable, StrlibError
from strlib.ngrams.folding import ETHIOPIC_VOWELS, fold, lower
from strlib.ngrams.symbols import END, START, to_symbols
from strlib.ngrams.vocabulary import Ngram
from strlib.reading import read_pairs
from strlib.systems.lexical import Lexical
from strlib.systems.naming import create, name_of
from strlib.systems.ngram import Ngrams, Overlap
from strlib.texts import as_list, as_lists, as_utf8
from strlib.utf8 import Texts, to_nfc

MARKS = {START: "⟨", END: "⟩"}
VOWELS = {ETHIOPIC_VOWELS + i: f"{{{name}}}" for i, name in enumerate([*"äuiaeəo", "wa"])}


def explain(text1: str, text2: str, system: Any = "satlab", among: Any = None) -> pd.DataFrame:
    """Each shared `ngram` with its `contribution`, largest first. They sum to the pair's score.

    ⟨ and ⟩ mark where a text, or for `lexical` a word, starts and ends. `among` is the file that
    gives a system its statistics: a table of pairs, its path, (texts1, texts2), or a list of texts.
    """
    model = _explainable(system, text1, text2)
    if among is not None:
        model = _fitted_among(model, text1, text2, among)
    shares = model.contributions(text1, text2)
    ngrams = pd.Series([_shown(ngram, model) for ngram in shares], dtype="str")
    table = pd.DataFrame({"ngram": ngrams, "contribution": np.array(list(shares.values()))})
    return table.sort_values(["contribution", "ngram"], ascending=[False, True], ignore_index=True)


def shading(text1: str, text2: str, system: Any = "satlab") -> tuple[np.ndarray, np.ndarray]:
    """Each character's share of the score, for both texts. Each array sums to the score.

    An n-gram's contribution is spread evenly over its occurrences and their characters.
    """
    model = _explainable(system, text1, text2)
    shares = model.contributions(text1, text2)
    lengths = set(map(len, shares))

    def shade(text: str) -> np.ndarray:
        symbols, sources = _read(text, model)
        characters: dict[Ngram, list[int]] = defaultdict(list)
        for n in lengths:
            for at in range(len(symbols) - n + 1):
                if (ngram := tuple(symbols[at : at + n])) in shares:
                    characters[ngram] += [place for each in sources[at : at + n] for place in each]
        shades = np.zeros(len(text))
        for ngram, places in characters.items():
            np.add.at(shades, places, shares[ngram] / len(places))
        return shades

    return shade(text1), shade(text2)


def _explainable(system: Any, text1: str, text2: str) -> Any:
    if not (isinstance(text1, str) and isinstance(text2, str)):
        raise StrlibError("one pair is explained at a time: pass two texts")
    as_lists([text1], [text2])
    model = create(system)
    if type(model).predict not in (Overlap.predict, Ngrams.predict, Lexical.predict):
        raise NotApplicable(
            f"the score of {name_of(system)} cannot be split over n-grams; "
            "choose from: overlap, satlab, satlab-tfidf, lexical"
        )
    return model


def _fitted_among(model: Any, text1: str, text2: str, among: Any) -> Any:
    """A copy with the statistics of the file, to which the pair is added unless it is there."""
    if model.pairwise:
        reason = "is fitted already" if model.learned else "scores each pair alone"
        raise StrlibError(f"among= would have no effect, since {name_of(model)} {reason}")
    model, pair = copy.copy(model), sorted(map(to_nfc, (text1, text2)))
    if isinstance(among, str | Path):
        among = read_pairs(among)
    if {"text1", "text2"} <= set(getattr(among, "columns", ())):
        among = among["text1"], among["text2"]
    if isinstance(among, tuple) and len(among) == 2 and not isinstance(among[0], str):
        firsts, seconds = as_lists(*among)
        if pair not in (sorted(map(to_nfc, each)) for each in zip(firsts, seconds, strict=True)):
            firsts, seconds = [*firsts, text1], [*seconds, text2]
        model.learned = model.learn(as_utf8(firsts, seconds))
    elif getattr(model, "co_occurrence", False):
        raise StrlibError(
            "lexical also counts which n-grams each pair shares, so among= needs the pairs: "
            "a table with text1 and text2, or (texts1, texts2)"
        )
    else:
        texts = as_list("among", among)
        absent = Counter(pair) - Counter(map(to_nfc, texts))
        texts = [*texts, *absent.elements()]
        model.learned = model.learn(as_utf8(texts, [""] * len(texts)))
        model.learned["texts"] = np.array(len(texts))  # The empty partners do not count.
    return model


def _read(text: str, model: Any) -> tuple[list[int], list[range]]:
    """The symbols that a system reads, and the characters of the text that each comes from."""
    if isinstance(model, Lexical):
        rewrite = fold if model.folding else lower
        pieces = [(rewrite(each), range(at, at + 1)) for at, each in enumerate(text)]
    else:
        lowercase = isinstance(model, Ngrams) and model.config.lowercase
        pieces = [(each.lower() if lowercase else each, span) for each, span in _clusters(text)]
    whole = "".join(piece for piece, _ in pieces)
    origins = [span for piece, span in pieces for _ in piece]
    symbols, sources = [], []
    for run in re.finditer(r"(?s)\S(?:.*\S)?" if isinstance(model, Ngrams) else r"\S+", whole):
        symbols += [START, *map(ord, run[0]), END]
        sources += [range(0), *origins[run.start() : run.end()], range(0)]
    if isinstance(model, Ngrams):  # Greek Σ is lower-cased by its context.
        marked = replace(model.config, boundaries="text")
        symbols = to_symbols([Texts.of([text])], marked).values[:-1].tolist()
    return symbols, sources


def _clusters(text: str) -> list[tuple[str, range]]:
    """The shortest runs of characters that NFC treats apart, each with its normal form."""
    runs: list[tuple[str, range]] = []
    for at, character in enumerate(text):
        last, span = runs[-1] if runs else ("", range(0))
        own, joined = to_nfc(character), to_nfc(last + character)
        if runs and (unicodedata.combining(own[0]) or joined != last + own):
            runs[-1] = joined, range(span.start, at + 1)
        else:
            runs.append((own, range(at, at + 1)))
    return runs


def _shown(ngram: Ngram, model: Any) -> str:
    """A backslash goes before any character of the text that could be taken for a mark."""
    if isinstance(model, Overlap):
        shown = "".join(map(chr, ngram[1:-1]))
    else:
        marks = MARKS | VOWELS if getattr(model, "folding", False) else MARKS
        shown = "".join(marks.get(at) or re.sub(r"[\\⟨⟩]", r"\\\g<0>", chr(at)) for at in ngram)
    return shown.encode(errors="backslashreplace").decode()  # pandas holds no lone surrogate.
