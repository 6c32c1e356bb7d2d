"""A cross-encoder over all training languages."""

from strlib.systems.finetuned.finetuned import Finetuned

__all__ = ["Finetuned"]
