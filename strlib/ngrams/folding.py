"""Rewrite characters so that spellings which mean the same share n-grams. A space ends a word."""

import unicodedata
from functools import cache

ETHIOPIC_SYLLABLES = range(0x1200, 0x1358)  # Rows of eight: one consonant with each vowel.
ETHIOPIC_VOWELS = 0xE000  # Unicode has no such letters, so private-use ones stand in.
ARABIC_VARIANTS = str.maketrans("ةى", "هي")  # Word endings that writers use interchangeably.


def lower(character: str) -> str:
    return " " if character.isspace() else character.lower()


@cache
def fold(character: str) -> str:
    if character.isspace() or unicodedata.category(character).startswith("P"):
        return " "
    if ord(character) in ETHIOPIC_SYLLABLES:  # Inflection changes the vowels of a root.
        vowel = ord(character) % 8
        return chr(ord(character) - vowel) + chr(ETHIOPIC_VOWELS + vowel)
    return unicodedata.normalize("NFKD", character).casefold().translate(ARABIC_VARIANTS)
