"""What can be chosen by name. Nothing is imported, so that listing the names costs nothing."""

METRICS = ("spearman", "pearson")
SYSTEMS = {
    "overlap": "strlib.systems.ngram:Overlap",
    "satlab": "strlib.systems.ngram:Ngrams",
    "satlab-tfidf": "strlib.systems.ngram:SatlabTfidf",
    "cosine": "strlib.systems.cosine:Cosine",
    "ysp": "strlib.systems.ysp:YSP",
    "siamese": "strlib.systems.siamese:Siamese",
    "lexical": "strlib.systems.lexical:Lexical",
    "unsupervised": "strlib.systems.unsupervised:Unsupervised",
    "supervised": "strlib.systems.supervised:Supervised",
    "crosslingual": "strlib.systems.crosslingual:Crosslingual",
    "finetuned": "strlib.systems.finetuned:Finetuned",
}
