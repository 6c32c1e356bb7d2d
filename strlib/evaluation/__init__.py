"""Compare systems over languages on one split: a headline table, an ablation or a sweep alike."""

from strlib.evaluation.evaluate import evaluate, evaluate_on
from strlib.evaluation.experiment import Experiment
from strlib.evaluation.results import Results

__all__ = ["Experiment", "Results", "evaluate", "evaluate_on"]
