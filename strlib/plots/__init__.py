"""A few general charts over tidy tables. Each returns its axes, and none changes any setting."""

from strlib.plots.charts import bands, comparison, dots, heat_map, outlines, profiles
from strlib.plots.saving import figure_of, save
from strlib.plots.theme import BLUE, GREY, INK, ORANGE, RED, colour, legend, panels

__all__ = ["BLUE", "GREY", "INK", "ORANGE", "RED", "bands", "colour", "comparison", "dots"]
__all__ += ["figure_of", "heat_map", "legend", "outlines", "panels", "profiles", "save"]
