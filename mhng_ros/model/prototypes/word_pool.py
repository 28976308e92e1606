"""The choice of new words, and the convention by which a word shows its role."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Bools, Ints


class WordPool(NamedTuple):
    """The first `size` words of the vocabulary, which every agent has. Later ones are a person's.

    Its first half names categories that an agent found alone, and its second half fragments.
    """

    size: int

    def is_invented(self, words: Ints) -> Bools:
        return words < self.size

    def is_fragment(self, words: Ints) -> Bools:
        return (2 * words >= self.size) & self.is_invented(words)

    def sample_free_words(self, used: Iterable[Ints], rng: Generator) -> Ints:
        """Return the words that are not `used` in random order, with the fragments' last."""
        words = rng.permutation(np.setdiff1d(np.arange(self.size), np.concatenate(list(used))))
        return words[np.argsort(self.is_fragment(words), kind="stable")]
