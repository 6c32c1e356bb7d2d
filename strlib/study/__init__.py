"""What the notebooks share: their parameters, material, words, tables and files."""

from strlib.study.study import Study

__all__ = ["Study"]
