"""The interface of the distribution that emits one modality."""

from typing import Protocol

from numpy.random import Generator

from mhng_ros.model.arrays import Floats, Ints


class Family(Protocol):
    """Stores one modality's observed rows, and infers each category's parameters (phi) from them.

    categories: (row_count,), the category of each stored row.
    """

    def sample_log_likelihood(self, categories: Ints, rng: Generator) -> Floats:
        """Sample phi from its posterior, and score the stored rows: (row_count, category_count)."""

    def compute_log_likelihood(self, categories: Ints, values: Floats) -> Floats:
        """Score new rows under the posterior mean of phi: (len(values), category_count)."""
