"""Gaussian process regression on a weighted sum of kernels. Targets have mean 0 and variance 1."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

STEPS = 20  # Fixed, so that rounding cannot change when the search stops.
LEAST_NOISE = 0.01  # Keeps the matrix invertible when pairs repeat.


def fit_weights(kernels: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Raise the marginal likelihood. Returns a weight for each kernel, then the noise variance.

    With C the covariance and a = C⁻¹y, the slope along a kernel K's weight is half of
    aᵀKa - trace(C⁻¹K). Multiplying the weight by their ratio follows it, and stays positive.
    """
    weights = np.append(np.full(len(kernels), 0.5 / len(kernels)), 0.2)
    for _ in range(STEPS):
        inverse = _inverse(kernels, weights)
        a = inverse @ targets
        fit = np.append(kernels @ a.astype(kernels.dtype) @ a, a @ a)
        rows = np.einsum("kij,ij->ki", kernels, inverse.astype(kernels.dtype))
        complexity = np.append(rows.sum(axis=1, dtype=float), inverse.trace())
        weights = (weights * (fit / complexity.clip(min=1e-9)).clip(0.1, 10)).clip(1e-5, 30)
        weights[-1] = max(weights[-1], LEAST_NOISE)
    return weights


def leave_one_out(kernels: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each target as predicted from all the others, without refitting. Only the weights see it."""
    inverse = _inverse(kernels, fit_weights(kernels, targets))
    return targets - inverse @ targets / inverse.diagonal()


def weighted_sum(kernels: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    terms = (np.float32(weight) * kernel for weight, kernel in zip(weights, kernels, strict=False))
    return sum(terms, np.zeros((), np.float32))


class Posterior:
    """Only the lower triangle of `covariance` is read, and it is overwritten."""

    def __init__(self, covariance: np.ndarray, noise: float, targets: np.ndarray) -> None:
        covariance[np.diag_indices(len(targets))] += noise
        self.root = cholesky(covariance.T, overwrite_a=True, check_finite=False)
        self.coefficients = cho_solve((self.root, False), targets, check_finite=False)
        self.noise = noise

    def predict(self, cross: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """New targets' mean and variance, given their covariance with the old, and their own."""
        explained = solve_triangular(self.root, cross.T, trans="T", check_finite=False)
        unexplained = (prior - np.square(explained).sum(axis=0)).clip(min=0)
        return np.stack([cross @ self.coefficients, unexplained + self.noise])


def _inverse(kernels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    covariance = np.tensordot(weights[:-1].astype(kernels.dtype), kernels, 1).astype(float)
    covariance[np.diag_indices(len(covariance))] += weights[-1]
    root = cholesky(covariance.T, overwrite_a=True, check_finite=False)
    upper = lapack.dpotri(root, overwrite_c=True)[0]  # Zero below the diagonal.
    inverse = np.add(upper, upper.T, order="C")
    inverse[np.diag_indices(len(inverse))] /= 2
    return inverse
