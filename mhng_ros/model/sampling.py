"""Batched sampling and normalization, in log space."""

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Floats, Ints


def log_normalize(log_weights: Floats, axis: int = -1) -> Floats:
    """Normalize along `axis`. SciPy's log_softmax is ten times slower on small arrays."""
    shifted = log_weights - log_weights.max(axis=axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=axis, keepdims=True))


def draw_index(weights: Floats, rng: Generator) -> Ints:
    """Draw one index along the last axis, in proportion to `weights`."""
    cumulative = weights.cumsum(axis=-1)
    threshold = rng.random((*weights.shape[:-1], 1)) * cumulative[..., -1:]
    return (cumulative[..., :-1] <= threshold).sum(axis=-1)


def draw_log_index(log_weights: Floats, rng: Generator) -> Ints:
    """Apply `draw_index` to weights in log space."""
    return draw_index(np.exp(log_weights - log_weights.max(axis=-1, keepdims=True)), rng)


def draw_log_dirichlet(concentration: Floats, rng: Generator, axis: int = -1) -> Floats:
    """Return the log of a Dirichlet draw along `axis`.

    Gamma(a) is Gamma(a + 1) U^(1/a), whose log stays finite where Gamma(0.001) underflows.
    """
    boosted = np.log(rng.standard_gamma(concentration + 1))
    return log_normalize(boosted - rng.standard_exponential(boosted.shape) / concentration, axis)
