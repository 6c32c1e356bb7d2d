"""A corpus is pairs by language and split: SemRel, the sample, or a user's own."""

from strlib.corpora.corpus import Corpus, load
from strlib.corpora.naming import BUILT_IN, LANGUAGE_NAMES, SPLITS, folder_name, language_name

__all__ = ["BUILT_IN", "LANGUAGE_NAMES", "SPLITS", "Corpus", "folder_name", "language_name", "load"]
