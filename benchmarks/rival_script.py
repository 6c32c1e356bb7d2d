"""`strlib score FILE` as a minimal pandas and scikit-learn script."""

import sys

import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

vectorizer = HashingVectorizer(analyzer="char", ngram_range=(1, 5), alternate_sign=False)
for number, pairs in enumerate(pd.read_csv(sys.argv[1], chunksize=20_000, keep_default_na=False)):
    a, b = vectorizer.transform(pairs["Text1"]), vectorizer.transform(pairs["Text2"])
    scored = pairs[["PairID"]].assign(Pred_Score=a.multiply(b).sum(axis=1).A1)
    scored.to_csv(sys.stdout, index=False, header=number == 0)
