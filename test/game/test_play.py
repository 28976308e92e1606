from dataclasses import replace

import numpy as np
import pytest
from games import RECORDING, compute_mean_scores, compute_scores, get_sentences, make_utterance

from mhng_ros import Agent, InputError, load_settings, play, read_table, synthesize
from mhng_ros.game.play import make_agent

HISTOGRAMS = {"design": "histograms", "kinds": 5, "examples": 6, "test_examples": 1}
FOR_EACH_GAME = pytest.mark.parametrize(
    ("preset", "model"),
    [(p, m) for p in ("default", "paper") for m in ("inter-csl", "h2h", "inter-mdm")],
)


def synthesize_for_model(model):
    return synthesize(**HISTOGRAMS) if model == "inter-mdm" else synthesize(objects=2)


def have_same_state(first, second):
    first, second = first.to_state(), second.to_state()
    return first.keys() == second.keys() and all(
        first[name].tobytes() == second[name].tobytes() for name in first
    )


@FOR_EACH_GAME
def test_only_words_and_decisions_cross(preset, model, monkeypatch):
    """An agent with only its own rows, and the text that it received, ends in the same state."""
    frame = synthesize_for_model(model)
    settings = load_settings(preset=preset, model=model, rounds=8)
    transcript, decisions, listen = [], [], Agent.listen

    def record_turn(agent, utterance):
        accepted = listen(agent, utterance)
        if agent.name == "robot_b":
            transcript.append("\n".join(map(" ".join, utterance.sentences())))
        else:
            decisions.append(accepted.tolist())
        return accepted

    with monkeypatch.context() as patch:
        patch.setattr(Agent, "listen", record_turn)
        expected = play(frame, settings).agents["robot_b"]

    rows = frame[(frame["agent"] == "robot_b") & (frame["split"] == "train")]
    table = read_table(rows.drop(columns=rows.filter(like="label").columns))
    isolated = make_agent("robot_b", table.views["robot_b"], table, settings)
    assert not have_same_state(isolated, expected)
    for text, accepted in zip(transcript, decisions, strict=True):
        isolated.listen(make_utterance([line.split() for line in text.splitlines()]))
        isolated.learn()
        isolated.speak()
        isolated.receive_decision(np.array(accepted))
    assert have_same_state(isolated, expected)


@FOR_EACH_GAME
def test_one_seed_gives_one_game(preset, model):
    first, repeated, other = (
        get_sentences(
            play(
                synthesize_for_model(model),
                load_settings(preset=preset, model=model, rounds=5, seed=s),
            )
        )
        for s in (1, 1, 2)
    )
    assert first == repeated != other


def test_the_published_learner_agrees_by_talking():
    table = read_table(RECORDING)
    assert compute_mean_scores(table, preset="paper")["agreement"] >= 0.6
    assert compute_mean_scores(table, preset="paper", acceptance="never")["agreement"] <= 0.3


def test_rounds_are_exact_and_an_unsettled_game_says_so():
    fixed = play(synthesize(), load_settings(rounds=25))
    assert ([record.round for record in fixed.history], fixed.settled) == ([*range(1, 26)], None)
    mute = play(synthesize(), load_settings(acceptance="never", max_rounds=15))
    assert (len(mute.history), mute.settled) == (15, False)


@pytest.mark.parametrize("topology", ["complete", "ring", "star"])
def test_a_population_shares_one_language(topology):
    scores = compute_scores(synthesize(agents=8), topology=topology)
    assert min(scores["agreement"], scores["word_ari"]) >= 0.95
    assert (len(scores["by_agent"]), scores["word_orders"]) == (8, 1)


def test_agents_with_conflicting_word_orders_have_not_settled():
    run = play(synthesize())
    assert run.settled
    learner = run.agents["robot_b"].learner
    learner.order = learner.order[::-1]
    assert replace(run).settled is False


def test_words_do_not_reach_agents_with_no_path_between_them():
    components = [("robot_a", "robot_b"), ("robot_c", "robot_d")]
    sentences = get_sentences(play(synthesize(agents=4), load_settings(topology=components)))
    assert (
        sentences["robot_a"] == sentences["robot_b"] != sentences["robot_c"] == sentences["robot_d"]
    )


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        ({"size": [1.0]}, {}, "needs at least two"),
        ({"size": [1, 2]}, {"model": "csl"}, "`sentence` column"),
        ({"size": [1, 2]}, {"agents": 1}, "needs two agents"),
        ({"size": [1, 2]}, {"modalities": "colour"}, "no modality `colour`. Choose from size"),
        ({"size": [1, -2]}, {"model": "inter-mdm"}, "negative values"),
        ({"size": np.eye(2, 1025)}, {"preset": "paper"}, "at most 1024"),
        ({"size": [1, 2]}, {"topology": [("robot_a", "bob")]}, "The edges name `bob`"),
        ({"size": [1, 2]}, {"agents": 3, "topology": [("robot_a", "robot_b")]}, "joins robot_c"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused(table, settings, message):
    with pytest.raises(InputError, match=message):
        play(table, load_settings(**settings))
