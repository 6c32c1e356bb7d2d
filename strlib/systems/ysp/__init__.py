"""The Siamese network of Aali et al. (2024)."""

from strlib.systems.ysp.ysp import YSP

__all__ = ["YSP"]
