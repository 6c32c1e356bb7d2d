"""The names that people give their columns."""

import re
from functools import lru_cache

TEXT = (
    "(text|txt|sentence|sent|s|question|q|string|str|phrase|sequence|seq|doc|document|utterance"
    "|passage|paragraph|word|term|satz|frase|oracion|oración|texte|texto|zin"
    "|句子|文|문장|предложение)s?"
)
SCORE = (
    "((gold|human|mean|avg|average|true|semantic|sts|str)?"
    "(score|relatedness|similarity|sim|rating)(score)?s?|gold|gs|sts)"
)
# Names of gold, from the surest down. Each is matched against a whole name.
CERTAIN_GOLD = f"(gold|human)(?=.)(?:{SCORE})|gold|relatednessscore"
GOLD = rf"{SCORE}|(gold)?labels?|quality|isduplicate|\w*(gold|human|truth)\D{{0,20}}"
LIKELY_GOLD = "target|mean|avg|average|judge?ment"
MAYBE_GOLD = r"\w{0,20}(score|relatedness|similarity)\w{0,10}"
PREDICTED = f"pred(icted|ictions?|s)?({SCORE}|label|value)?|ypred|yhat"
# Words within a name that mark people's ratings, a system's scores, and numbers that are neither.
RATED = "mean|avg|average|rating|grade|annotation|judge?ment|true|y"
MODEL = r"pred\w*|model|system|\w*bert\w*|cos|cosine|bleu|rouge|chrf|comet|gpt\w*|llm"
INCIDENTAL = (
    "year|date|time|seconds|ms|len|length|count|n|words|chars|tokens|ratio|fold|split|batch|rank"
    "|std|stdev|sd|var|variance|confidence|conf|low|high|min|max"
)
NOTES = r"(comment|note|remark|explanation|reason|context|lang|language|url|link|file)s?"
SPLIT_WORDS = {"train": "train", "training": "train", "test": "test"}
SPLIT_WORDS |= dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev")

# For each role, patterns in order of preference: a column called "id" beats one called "index".
ROLE_NAMES = {
    "text1": [
        f"{TEXT}(1|a|one|left)|(1|first|left){TEXT}|premise",
        f"anchor|query|reference|original|question|(source|src)({TEXT})?|left|a|t",
    ],
    "text2": [
        f"{TEXT}(2|b|two|right)|(2|second|right){TEXT}",
        "hypothesis|candidate|paraphrase|translation|answer|positive|document|passage"
        f"|(target|tgt)({TEXT})?|right|b|h",
    ],
    "text": ["texts?", "sentences|(sentence|text)?pair"],
    "score": [f"{GOLD}|{LIKELY_GOLD}|{MAYBE_GOLD}|{PREDICTED}|cosine|output"],
    "id": ["(sentence|text)?pair(id|no|number)", "id|guid|uid|uuid", "idx|index|key"],
    "language": ["language", "lang|lang(uage)?code"],
    "split": ["(data|dataset)?split"],
}


def plain(name: str) -> str:
    """A name without its case, spaces or punctuation: "Pair ID" and "pair_id" are one."""
    return re.sub(r"[\W_]", "", name.casefold())


def mentions(name: str, words: str) -> bool:
    """Is one of these a word of the name, as "std" is of "score_std" and of "scoreStd2"?"""
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return any(re.fullmatch(words, word.lower()) for word in found)


@lru_cache(maxsize=10_000)
def is_called(name: str, pattern: str) -> bool:
    """A sentence is no name. Of a nested key such as "labels.label", the last part counts too."""
    if len(name) >= 60 or name.rstrip().endswith((".", "?", "!")):
        return False
    return any(re.fullmatch(pattern, plain(part)) for part in (name, name.rpartition(".")[2]))


def count_names(cells: list[str]) -> int:
    """How many roles would this row name, if it were the header?"""
    patterns = map("|".join, ROLE_NAMES.values())
    return sum(any(is_called(cell[:60], pattern) for cell in cells) for pattern in patterns)
