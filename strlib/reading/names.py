"""The names that people give their columns."""

import re

# For each role, patterns in order of preference: a column called "score" beats one called "label".
Vocabulary = dict[str, list[str]]

TEXT = (
    "(text|txt|sentence|sent|s|question|q|string|str|phrase|sequence|seq|doc|document|utterance"
    "|passage|paragraph|word|term|satz|frase|oracion|oración|texte|texto|zin"
    "|句子|文|문장|предложение)s?"
)
SCORE = (
    "((gold|human|mean|avg|average|true|semantic|sts|str)?"
    "(score|relatedness|similarity|sim|rating)(score)?s?|gold|gs|sts)"
)
ID = ["(sentence|text)?pair(id|no|number)", "id|guid|uid|uuid", "idx|index", "key"]

PAIRS: Vocabulary = {
    "text1": [
        f"{TEXT}(1|a|one|left)|(1|first|left){TEXT}",
        "premise|anchor|query|reference|original|question",
        f"(source|src)({TEXT})?|left|a|t",
    ],
    "text2": [
        f"{TEXT}(2|b|two|right)|(2|second|right){TEXT}",
        "hypothesis|candidate|paraphrase|answer|positive|document|passage",
        f"(target|tgt)({TEXT})?|right|b|h",
    ],
    "text": ["texts?", "sentences|(sentence|text)?pair"],
    "score": [
        SCORE,
        "(gold)?labels?|quality|isduplicate",
        r"(?!pred)\w{0,20}(score|relatedness|similarity)\w{0,10}",
        "target|human(mean)?|mean|average|judge?ment",
    ],
    "id": ID,
}
PREDICTIONS: Vocabulary = {
    "score": [f"pred(icted|ictions?|s)?({SCORE}|label)?", SCORE, "labels?|cosine|output"],
    "id": ID,
}


def plain(name: str) -> str:
    """A name without its case, spaces or punctuation: "Pair ID" and "pair_id" are one."""
    return re.sub(r"[\W_]", "", name.casefold())


def columns_called(names: list[str], pattern: str) -> list[int]:
    """Of a nested key such as "labels.label", the last part may match too."""
    return [
        place
        for place, name in enumerate(names)
        if len(name) < 60
        and not name.rstrip().endswith((".", "?", "!"))
        and any(re.fullmatch(pattern, plain(part)) for part in (name, name.rpartition(".")[2]))
    ]


def count_names(cells: list[str], vocabulary: Vocabulary) -> int:
    """How many roles would this row name, if it were the header?"""
    return sum(bool(columns_called(cells, "|".join(tiers))) for tiers in vocabulary.values())
