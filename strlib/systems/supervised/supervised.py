"""Our Track A system: a Gaussian process over several ways in which two pairs can be alike."""

from collections.abc import Iterable
from itertools import pairwise
from statistics import NormalDist
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from strlib.errors import NotApplicable, check_choice
from strlib.names import listed
from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.systems.base import System
from strlib.systems.supervised import gaussian
from strlib.systems.supervised.covariances import KERNELS, between
from strlib.systems.supervised.inputs import Inputs, describe
from strlib.systems.training import FEWEST_PAIRS, can_teach, shuffled
from strlib.texts import as_lists

ENCODERS = DEFAULT_ENCODER, "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
LEVEL = 0.95  # Of the predictive intervals.
TUNING_PAIRS = 1500  # The kernels' weights are fitted on this many at most.
EXACT_PAIRS = 6000  # More are dealt among several processes, whose predictions are averaged.
NEW_PAIRS = 6000  # To describe at a time.
ROWS = 500  # Of a kernel matrix at a time.


class Supervised(System):
    """A named `encoder` replaces both usual ones. Leave `kernels` out to see what they add."""

    needs_labels = needs_encoder = pairwise = True

    def __init__(self, encoder: str = "", seed: int = 0, kernels: Iterable[str] = KERNELS) -> None:
        self.encoders = [Encoder(name) for name in ([encoder] if encoder else ENCODERS)]
        self.seed, self.kernels = seed, listed(kernels)
        for name in self.kernels:
            check_choice("kernel", name, KERNELS)

    def fit(self, train: pd.DataFrame) -> Self:
        train = shuffled(train.dropna(subset="score"), self.seed)
        if not can_teach(train):
            raise NotApplicable(
                f"supervised needs at least {FEWEST_PAIRS} training pairs, with varied scores"
            )
        labels = train["score"].to_numpy(float)
        targets = (labels - labels.mean()) / labels.std()
        inputs, statistics = describe(self.encoders, train["text1"], train["text2"])
        weights = self._weights(inputs.rows(0, TUNING_PAIRS), targets[:TUNING_PAIRS])
        cuts = np.linspace(0, len(train), -(-len(train) // EXACT_PAIRS) + 1).astype(int)
        processes = {
            str(start): self._process(
                inputs.rows(start, end, np.float16), weights, targets[start:end]
            )
            for start, end in pairwise(cuts)
        }
        self.learned = {
            "pairs": len(train),
            "scale": np.array([labels.mean(), labels.std()]),
            "statistics": statistics,
            "weights": weights,
            "processes": processes,
        }
        return self

    def leave_one_out(self, pairs: pd.DataFrame) -> np.ndarray:
        """Fit on `pairs`, and predict each scored one from the others' labels, in their order."""
        pairs = pairs.reset_index(drop=True)
        processes = self.fit(pairs).learned["processes"].values()
        errors = np.concatenate(list(map(gaussian.leave_one_out_errors, processes)))
        labels = shuffled(pairs.dropna(subset="score"), self.seed)["score"]
        return (labels - self.learned["scale"][1] * errors).reindex(pairs.index).to_numpy(float)

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        return self._predict(texts1, texts2, with_spread=False)[0]

    def predict_interval(self, texts1: list[str], texts2: list[str]) -> tuple[np.ndarray, ...]:
        """Scores, and the ends of an interval for each pair's label, on the training scale."""
        scores, spreads = self._predict(texts1, texts2, with_spread=True)
        reach = NormalDist().inv_cdf((1 + LEVEL) / 2) * spreads
        return scores, scores - reach, scores + reach

    def settings(self) -> dict[str, object]:
        each = [encoder.settings() for encoder in self.encoders]
        joined = {key: "+".join(str(settings[key]) for settings in each) for key in each[0]}
        kernels = {} if set(self.kernels) == set(KERNELS) else {"kernels": "+".join(self.kernels)}
        return {**joined, **kernels, "train": int(self.learned.get("pairs", 0)), "seed": self.seed}

    def _weights(self, inputs: Inputs, targets: np.ndarray) -> np.ndarray:
        return gaussian.fit_weights(np.stack([*between(inputs, inputs, self.kernels)]), targets)

    def _process(self, kept: Inputs, weights: np.ndarray, targets: np.ndarray) -> dict[str, Any]:
        """All that predicting from these pairs takes, as arrays."""
        size, ngrams = len(targets), kept.ngrams
        inputs, covariance = kept.rows(0, size), np.zeros((size, size))
        for start in range(0, size, ROWS):
            end = start + ROWS
            block = between(inputs.rows(start, end), inputs.rows(0, end), self.kernels)
            covariance[start:end, :end] = gaussian.weighted_sum(block, weights)
        return gaussian.condition(covariance, weights[-1], targets) | {
            "measures": kept.measures,
            "ngrams": {
                part: getattr(ngrams, part) for part in ("data", "indices", "indptr", "shape")
            },
            "vectors": {str(number): each for number, each in enumerate(kept.vectors)},
        }

    def _predict(self, texts1: list[str], texts2: list[str], with_spread: bool) -> np.ndarray:
        self.check_fitted()
        first, second = as_lists(texts1, texts2)
        processes, total = self.learned["processes"].values(), np.zeros((2, len(first)))
        for start in range(0, len(first), NEW_PAIRS):
            rows = slice(start, start + NEW_PAIRS)
            new, _ = describe(self.encoders, first[rows], second[rows], self.learned["statistics"])
            for process in processes:
                total[:, rows] += self._mean_and_variance(process, new, with_spread)
        (mean, variance), (centre, scale) = total / len(processes), self.learned["scale"]
        return np.stack([centre + scale * mean, scale * np.sqrt(variance)])

    def _mean_and_variance(self, process: dict, new: Inputs, with_variance: bool) -> np.ndarray:
        weights, parts = self.learned["weights"], process["ngrams"]
        ngrams = csr_array(
            (parts["data"], parts["indices"], parts["indptr"]), tuple(parts["shape"])
        )
        vectors = [each.astype(np.float32) for each in process["vectors"].values()]
        known = Inputs(process["measures"], ngrams, vectors)
        result = np.zeros((2, len(new.measures)))
        for start in range(0, len(new.measures), ROWS):
            block, rows = new.rows(start, start + ROWS), slice(start, start + ROWS)
            cross = gaussian.weighted_sum(between(block, known, self.kernels), weights)
            result[0, rows] = cross @ process["coefficients"]
            if with_variance:
                own = map(np.diagonal, between(block, block, self.kernels))
                prior = gaussian.weighted_sum(own, weights)
                result[1, rows] = gaussian.variance(process, cross, prior) + weights[-1]
        return result
