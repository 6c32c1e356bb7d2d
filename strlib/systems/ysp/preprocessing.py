"""The text preprocessing that the YSP paper describes."""

import re
import unicodedata

# In order: the irregular forms come before the endings that would also match them.
CONTRACTIONS = [
    (re.compile(pattern), expansion)
    for pattern, expansion in [
        (r"\bcan't\b", "cannot"),
        (r"\bwon't\b", "will not"),
        (r"\bshan't\b", "shall not"),
        (r"\bain't\b", "is not"),
        (r"\blet's\b", "let us"),
        (r"\bi'm\b", "i am"),
        # After any other word, 's is more often a possessive.
        (r"\b(he|she|it|that|there|here|what|who|where|when|why|how)'s\b", r"\1 is"),
        (r"\Bn't\b", " not"),
        (r"\b're\b", " are"),
        (r"\b've\b", " have"),
        (r"\b'll\b", " will"),
        (r"\b'd\b", " would"),
    ]
]


def preprocess(text: str) -> str:
    """Lower-case, expand English contractions, and remove punctuation, digits and symbols."""
    expanded = text.lower().replace("’", "'")
    for pattern, expansion in CONTRACTIONS:
        expanded = pattern.sub(expansion, expanded)
    # Unicode categories, not \w, which would cut Indic words at their vowel signs.
    kept = "".join(
        " " if unicodedata.category(character)[0] in "PNS" else character
        for character in expanded.replace("'", "")
    )
    # A text of digits or symbols alone is kept: emptied, all such texts would be identical.
    return " ".join(kept.split()) or text
