import json

import numpy as np
from games import make_utterance

from mhng_ros import load_settings
from mhng_ros.game.schedule import (
    CONVERGENCE_WINDOW,
    SAMPLING_CONVERGENCE_WINDOW,
    TOLERANCE_DELAY_ROUNDS,
    Schedule,
    Turn,
    get_next_batch_size,
)

NAMES = ["ann", "ben"]


def record_round(schedule, opening, reply):
    for turn, words in zip(schedule.get_turns(), (opening, reply), strict=True):
        utterance = make_utterance([[word] for word in words])
        schedule.record_turn(turn, utterance, utterance.indices == 0)
    return schedule.end_round()


def test_one_opens_the_other_replies_and_the_round_is_recorded():
    schedule = Schedule(NAMES, load_settings())
    assert schedule.get_turns() == [Turn("ann", "ben"), Turn("ben", "ann")]
    assert record_round(schedule, "aabb", "abbc") == (1, 0.375, 0.5, 3)


def test_a_new_word_delays_convergence():
    schedule = Schedule(NAMES, load_settings())
    while not schedule.finished:
        words = "ab" if schedule.round < 6 else "ac"
        record_round(schedule, words, words)
    assert (schedule.settled, len(schedule.history)) == (True, 6 + CONVERGENCE_WINDOW)


def count_rounds(get_words):
    schedule = Schedule(NAMES, load_settings())
    while not schedule.finished:
        record_round(schedule, *get_words(schedule.round))
    assert schedule.settled
    return len(schedule.history)


def test_sampled_words_need_a_longer_window_that_a_merge_restarts():
    assert count_rounds(lambda _: ("abc", "bac")) == 1 + SAMPLING_CONVERGENCE_WINDOW
    merged = count_rounds(lambda number: ("abc", "bac") if number < 25 else ("abb", "bab"))
    assert merged == 25 + SAMPLING_CONVERGENCE_WINDOW


def test_a_small_lasting_difference_is_tolerated_after_a_delay():
    assert count_rounds(lambda _: ("a" * 20, "a" * 19 + "b")) == 2 + TOLERANCE_DELAY_ROUNDS


def test_constant_but_different_words_never_settle():
    schedule = Schedule(NAMES, load_settings(max_rounds=150))
    while not schedule.finished:
        record_round(schedule, "ab", "ac")
    assert (schedule.settled, len(schedule.history)) == (False, 150)


def test_a_schedule_restored_after_every_round_ends_as_an_uninterrupted_one():
    settings = load_settings()
    uninterrupted, restored = Schedule(NAMES, settings), Schedule(NAMES, settings)
    while not uninterrupted.finished:
        assert not restored.finished
        reply = "ab" if uninterrupted.round > 4 else "cb"
        assert record_round(uninterrupted, "ab", reply) == record_round(restored, "ab", reply)
        restored = Schedule.from_state(NAMES, settings, json.loads(json.dumps(restored.to_state())))
    assert restored.settled


def test_relearning_in_batches_costs_a_bounded_amount_a_scene():
    sizes = [get_next_batch_size(0)]
    while sizes[-1] < 10**6:
        sizes.append(get_next_batch_size(sizes[-1]))
    assert (np.cumsum(sizes) / sizes).max() < 40
