"""A Siamese network that learns."""

from strlib.systems.siamese.siamese import Siamese

__all__ = ["Siamese"]
