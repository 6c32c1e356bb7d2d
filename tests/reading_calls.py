"""The reader's calls, with advice spelled as on the command line."""

from pathlib import Path

from strlib.corpora import Corpus
from strlib.corpora.predictions import Predictions
from strlib.reading.options import COMMAND_LINE, Options
from strlib.reading.pairs import Pairs


def read_pairs(origin, **options):
    pairs = Pairs(origin, Options(options, COMMAND_LINE))
    return pairs.public(pairs.frame)


def read_gold(origin, **options):
    return Corpus(origin, Options(options, COMMAND_LINE))


def only_pairs(corpus):
    return corpus.load(corpus.languages[0], "test")


def join(predictions, corpus, **options):
    """The scores in the gold's order, and the line that says how they were found."""
    for name in [name for name in corpus.options if name.startswith("pred_")]:
        del corpus.options[name]
    corpus.options.update({f"pred_{name}": str(value) for name, value in options.items()})
    origin = Path(predictions) if isinstance(predictions, str) else predictions
    return Predictions("it", {("", ""): origin}, "").join(corpus, corpus.languages[0], "test")
