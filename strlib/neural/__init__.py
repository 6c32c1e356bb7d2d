"""Sentence encoders. Importing this package does not import torch; running a model does."""

from strlib.neural.encoder import DEFAULT_ENCODER, Encoder

__all__ = ["DEFAULT_ENCODER", "Encoder"]
