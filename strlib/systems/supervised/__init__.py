"""Our Track A system."""

from strlib.systems.supervised.supervised import KERNELS, Supervised

__all__ = ["KERNELS", "Supervised"]
