"""The exact character n-gram engine."""

from strlib.ngrams.config import SATLAB, NgramConfig
from strlib.ngrams.scoring import similarity, vectors

__all__ = ["SATLAB", "NgramConfig", "similarity", "vectors"]
