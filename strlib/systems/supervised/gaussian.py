"""Gaussian process regression on a weighted sum of kernels. Targets have mean 0 and variance 1."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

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


def weighted_sum(kernels: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    terms = (np.float32(weight) * kernel for weight, kernel in zip(weights, kernels, strict=False))
    return sum(terms, np.zeros((), np.float32))


def condition(covariance: np.ndarray, noise: float, targets: np.ndarray) -> dict[str, np.ndarray]:
    """A new target's mean is its covariance with the old ones, times the `coefficients`.

    Only the lower triangle of `covariance` is read, and it is overwritten. Its Cholesky `root` is
    kept packed and in float32, at a quarter of the size.
    """
    covariance[np.diag_indices(len(targets))] += noise
    root = cholesky(covariance.T, overwrite_a=True, check_finite=False)
    coefficients = cho_solve((root, False), targets, check_finite=False)
    return {"coefficients": coefficients, "root": lapack.strttf(root)[0]}


def variance(process: dict[str, np.ndarray], cross: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """What the old targets leave of new ones' `prior` variance, not counting the noise."""
    explained = lapack.stfsm(1, process["root"], cross.T, trans="T")
    return (prior - np.square(explained, dtype=float).sum(axis=0)).clip(min=0)


def leave_one_out_errors(process: dict[str, np.ndarray]) -> np.ndarray:
    """Each target, less its prediction from all the others. Nothing is fitted again."""
    root = lapack.stfttr(len(process["coefficients"]), process["root"])[0]
    inverse = lapack.strtri(root, overwrite_c=True)[0]
    return process["coefficients"] / np.einsum("ij,ij->i", inverse, inverse, dtype=float)


def _inverse(kernels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    covariance = np.tensordot(weights[:-1].astype(kernels.dtype), kernels, 1).astype(float)
    covariance[np.diag_indices(len(covariance))] += weights[-1]
    root = cholesky(covariance.T, overwrite_a=True, check_finite=False)
    upper = lapack.dpotri(root, overwrite_c=True)[0]  # Zero below the diagonal.
    inverse = np.add(upper, upper.T, order="C")
    inverse[np.diag_indices(len(inverse))] /= 2
    return inverse
