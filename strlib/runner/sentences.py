"""Recognise a corpus's sentences in a notebook, a page or a table."""

import html
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from strlib.runner.plan import Plan

# In letters. A table may cut a long sentence off, and a short one could turn up in any prose.
START, SHORTEST_ALONE, LONGEST = 6, 12, 32
NOT_TEXT = re.compile(r"</?[a-z][^<>]*>|\\[nrt]|[A-Za-z0-9+/]{1000,}")  # Tags, escapes, images.


class Sentences:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def are_in(self, text: str) -> bool:
        letters = _letters(text)
        return any(
            letters.startswith(opening, at)
            for at in range(len(letters))
            for opening in self._openings.get(letters[at : at + START], ())
        )

    def are_in_file(self, path: Path) -> bool:
        is_text = path.is_file() and path.suffix not in (".png", ".pdf")
        return is_text and self.are_in(path.read_text("utf-8", errors="ignore"))

    @cached_property
    def _openings(self) -> dict[str, set[str]]:
        """How each sentence begins, under its first letters. Short ones count only as a pair."""
        found = defaultdict(set)
        corpus = self.plan.material  # An earlier run may have shown any of its languages.
        for language in corpus.languages:
            for split in corpus.splits(language):
                pairs = corpus.load(language, split)
                for texts in zip(pairs["text1"], pairs["text2"], strict=True):
                    first, second = (_letters(text[: 10 * LONGEST]) for text in texts)
                    alone = [text for text in (first, second) if len(text) >= SHORTEST_ALONE]
                    for text in alone or [first + second]:
                        found[text[:START]].add(text[:LONGEST])
        return found


def _letters(text: str) -> str:
    """What is left whichever way a sentence was quoted, escaped or highlighted."""
    text = re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), text)
    text = NOT_TEXT.sub("", html.unescape(NOT_TEXT.sub("", text)))
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", text)).casefold()
