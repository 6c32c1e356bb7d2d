"""`lexical` beside `satlab` on files that played no part in choosing it.

python benchmarks/sts.py FILE [FILE ...]
"""

import sys
from pathlib import Path

import strlib
from strlib.stats import interval


def main() -> None:
    print("| File | Pairs | `satlab` | `lexical` | Difference, paired 95% interval |")
    print("|---|--:|--:|--:|---|")
    for path in map(Path, sys.argv[1:]):
        pairs = strlib.read_pairs(path)
        scored = pairs["score"].notna()
        gold, texts = pairs["score"][scored], (pairs["text1"][scored], pairs["text2"][scored])
        satlab, lexical = (
            strlib.relatedness(pairs["text1"], pairs["text2"], name)[scored]
            for name in ("satlab", "lexical")
        )
        gain = strlib.compare(lexical, satlab, gold, texts=texts)
        values = [f"{strlib.spearman(scores, gold).value:.3f}" for scores in (satlab, lexical)]
        difference = interval(gain.value, gain.low, gain.high, "+.3f")
        print("|", " | ".join([f"`{path.name}`", f"{len(gold):,}", *values, difference]), "|")


if __name__ == "__main__":
    main()
