"""An agent's words as strings: those that it may choose names from, and then any that it hears."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, islice, product

from mhng_ros import limits
from mhng_ros.errors import InputError
from mhng_ros.model.learner import NO_WORD

VOWELS = "aiueo"
CONSONANTS = "kstmrbdhwz"
PUNCTUATION = ".,;:!?\u00a1\u00bf\u060c\u061f\u0964\u3001\u3002\uff01\uff0c\uff1f"


@cache
def generate_words(count: int) -> tuple[str, ...]:
    """Return `count` pronounceable non-words. The first 13 are the paper's: aa, ai, au, ..., uu."""
    syllable = (CONSONANTS, VOWELS)
    spellings = chain(
        product(VOWELS, VOWELS), product(VOWELS, *syllable), product(VOWELS, *syllable, *syllable)
    )
    return tuple(map("".join, islice(spellings, count)))


class Vocabulary:
    """Words and their indices. An index is valid only within one agent."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self.index = {word: index for index, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def get_indices(self, words: Iterable[str]) -> list[int]:
        """Return the index of each word, or NO_WORD."""
        return [self.index.get(word, NO_WORD) for word in words]

    def add(self, words: Iterable[str]) -> bool:
        """Append the new `words` in sorted order, and return whether there were any."""
        new = sorted(set(words).difference(self.index))
        if len(self.words) + len(new) > 2 * limits.MAX_WORDS:
            raise InputError(f"A vocabulary is limited to {2 * limits.MAX_WORDS:,} words.")
        self.index.update((word, index) for index, word in enumerate(new, len(self.words)))
        self.words += new
        return bool(new)

    def normalize_spelling(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return `sentences` with "Red," and "red" as one word, in its first spelling."""
        spellings = {word.casefold(): word for word in reversed(self.words)}

        @cache
        def normalize_word(text: str) -> str:
            word = unicodedata.normalize("NFC", text).strip(PUNCTUATION)
            return word if word in self.index else spellings.setdefault(word.casefold(), word)

        return [list(filter(None, map(normalize_word, sentence))) for sentence in sentences]
