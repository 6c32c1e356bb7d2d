"""A system is created from its name, a copy is fitted, and its scores are checked."""

from strlib.registry import SYSTEMS
from strlib.systems.base import System
from strlib.systems.fitting import fit, fitted_copy, for_scoring, relatedness, training_table
from strlib.systems.naming import create, declares, has_own_fit, is_built_in, name_of
from strlib.systems.scoring import predict

__all__ = ["SYSTEMS", "System", "create", "declares", "fit", "fitted_copy", "for_scoring"]
__all__ += ["has_own_fit", "is_built_in", "name_of", "predict", "relatedness", "training_table"]
