import numpy as np

from mhng_ros import limits
from mhng_ros.game.utterance import Utterance
from mhng_ros.game.vocabulary import Vocabulary, generate_words


def test_an_utterance_says_nothing_of_how_its_speaker_numbers_words():
    first = Utterance.from_indices(["ka", "unused", "mi"], np.array([[0, 2], [2, 2]]))
    second = Utterance.from_indices(["mi", "ka"], np.array([[1, 0], [0, 0]]))
    assert (first.words, first.indices.tolist()) == (second.words, second.indices.tolist())
    assert first.sentences() == [["ka", "mi"], ["mi", "mi"]]


def test_there_are_enough_different_words_for_the_largest_vocabulary():
    assert len(set(generate_words(limits.MAX_WORDS))) == limits.MAX_WORDS


def test_case_punctuation_and_accents_as_typed_do_not_make_new_words():
    typed = [["Red,", "cafe\u0301"], ["RED", "?", "caf\u00e9!"], ["\u8d64\u3002"]]
    expected = [["red", "caf\u00e9"], ["red", "caf\u00e9"], ["\u8d64"]]
    assert Vocabulary(["red"]).normalize_spelling(typed) == expected
