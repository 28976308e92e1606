"""What the default learner must reach in whole games, with one set of defaults."""

import numpy as np
import pandas as pd
import pytest
from games import RECORDING, compute_mean_scores, compute_scores, load_shared_table

from mhng_ros import Agent, describe, load_settings, play, read_table, synthesize

MODALITIES = ("action", "position", "object", "color")


def test_the_recording():
    mean = compute_mean_scores(read_table(RECORDING))
    assert min(mean[f"ari_{modality}"] for modality in MODALITIES) >= 0.9
    assert min(mean["agreement"], mean["ear"]) >= 0.98
    assert min(mean["word_ari"], mean["kappa"]) >= 0.95
    assert mean["word_orders"] == mean["settled"] == 1
    for modality in MODALITIES:
        assert mean[f"mse_{modality}"] <= 1.25 * mean[f"oracle_mse_{modality}"]


def test_agents_start_with_different_word_orders_and_the_shared_one_varies():
    table, differing_count, shared_orders = read_table(RECORDING), 0, set()
    for seed in range(6):
        settings = load_settings(seed=seed)
        first, second = (Agent(n, v.observations, settings) for n, v in table.views.items())
        differing_count += (first.learner.order != second.learner.order).any()
        shared_orders.add(tuple(play(table, settings).agents["robot_b"].learner.order))
    assert differing_count >= 4
    assert len(shared_orders) >= 3


def test_agreement_comes_from_talking():
    assert (
        compute_mean_scores(read_table(RECORDING), 3, acceptance="never", rounds=20)["agreement"]
        < 0.05
    )


@pytest.mark.parametrize(
    "options",
    [
        {"categories": [2, 2]},
        {"categories": [3] * 8},
        {"categories": [30, 2, 9], "scenes": 400, "imbalance": 8},
        {"scales": [1000, 0.001], "constant_columns": 3, "duplicate_columns": 3},
        {"posture_columns": 20, "scenes": 60, "objects": 3},
        {"scenes": 5000, "imbalance": 20},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(2))
def test_synthetic_worlds(options, seed):
    scores = compute_scores(synthesize(seed=seed, **options), seed=seed)
    assert min(scores["word_ari"], scores["agreement"]) >= 0.95
    assert scores["settled"]


@pytest.mark.parametrize("vocabulary", [13, 14, 65])
def test_the_vocabulary_may_be_small_or_large(vocabulary):
    mean = compute_mean_scores(read_table(synthesize()), 3, vocabulary=vocabulary)
    assert min(mean["word_ari"], mean["agreement"]) >= 0.95


@pytest.mark.parametrize("agent_name", ["robot_a", "robot_b"])
@pytest.mark.parametrize(
    ("model", "world", "modality"),
    [
        ("inter-csl", {}, "color"),
        ("inter-mdm", {"design": "histograms", "overlap": 1}, "sound"),
    ],
)
def test_words_teach_an_agent_what_it_cannot_sense(model, world, modality, agent_name):
    table = read_table(synthesize(lacks={agent_name: [modality]}, **world))
    talking, mute = (
        compute_scores(table, model=model, acceptance=rule)["by_agent"][agent_name]["word_ari"]
        for rule in ("mh", "never")
    )
    assert talking >= 0.9 > mute


def test_a_tutor_may_shuffle_words_leave_some_out_and_add_others():
    rng, frame = np.random.default_rng(0), synthesize(agents=1, scenes=60, tutor=60)
    frame["sentence"] = [
        " ".join(rng.permutation([*rng.permutation(sentence.split())[:3], "the"]))
        if sentence
        else ""
        for sentence in frame["sentence"]
    ]
    tests = frame[frame["split"] == "test"]
    descriptions = describe(play(frame, load_settings(model="csl")), tests)
    for modality in MODALITIES:
        assert descriptions[f"word_{modality}"].tolist() == tests[f"label_{modality}"].tolist()


@pytest.mark.parametrize("modalities", [["action", "color", "object"], ["color"]], ids=" ".join)
def test_a_few_sentences_give_no_word_to_a_modality_that_they_leave_out(modalities):
    frame = read_table(RECORDING).frame.query("agent == 'robot_a' and split == 'train'")
    sentence = frame[[f"label_{modality}" for modality in modalities]].agg(" ".join, axis=1)
    for seed in range(20):
        scenes = np.random.default_rng(seed).permutation(frame["scene"].unique())[:15]
        taught = frame["scene"].isin(scenes) & (frame["attended"] == 1)
        run = play(frame.assign(sentence=sentence.where(taught, "")), load_settings(model="csl"))
        lexicon = run.agents["robot_a"].lexicon()
        for modality in modalities:
            assert set(frame.loc[taught, f"label_{modality}"]) <= set(lexicon[modality])


def test_random_sentences_still_give_a_lexicon():
    frame = synthesize(categories=[5] * 4, scenes=300, agents=1, objects=1, seed=1)
    random_words = np.random.default_rng(0).zipf(1.3, (len(frame), 8)) % 200
    frame["sentence"] = [" ".join(f"w{word}" for word in words) for words in random_words]
    agent = play(frame, load_settings(model="csl")).agents["robot_a"]
    slot_words = [set(words) for words in agent.lexicon().values()]
    assert all(slot_words)
    assert sum(map(len, slot_words)) == len(set().union(*slot_words))


@pytest.mark.parametrize("repeat_count", [2, 10])
def test_duplicate_scenes_are_not_new_categories(repeat_count):
    frame = read_table(RECORDING).frame
    copies = [frame.assign(scene=frame["scene"].astype(str) + f"-{i}") for i in range(repeat_count)]
    assert compute_scores(pd.concat(copies))["word_ari"] == 1


def test_static_unattended_objects_are_not_new_categories():
    frame = read_table(RECORDING).frame.query("agent == 'robot_a'").drop(columns="agent")
    attended, others = frame.query("attended == 1"), frame.query("attended == 0")
    static = pd.concat(
        others.iloc[np.arange(len(attended)) // 10 + first].assign(
            scene=attended["scene"].to_numpy(), split=attended["split"].to_numpy()
        )
        for first in (0, 10)
    )
    features = frame.filter(regex=r"_\d+$")
    noise = np.random.default_rng(0).normal(0, 0.01, (len(static), features.shape[1]))
    static[features.columns] += noise * features.std().to_numpy()
    assert compute_scores(pd.concat([attended, static]))["word_ari"] == 1


@pytest.mark.parametrize("sizes", [[3], [20], [20, 2]], ids=str)
def test_features_with_no_noise_have_a_category_for_each_value(sizes):
    rng, columns = np.random.default_rng(0), {}
    for name, size in zip(("shape", "color"), sizes, strict=False):
        columns[f"label_{name}"] = labels = rng.permutation(8 * sizes[0]) % size
        columns[name] = rng.normal(size=(size, 6))[labels]
    assert compute_scores(columns)["word_ari"] == 1


def test_a_real_tutor():
    assert (
        compute_mean_scores(read_table(load_shared_table("icub-tutor")), model="csl")["ari"] >= 0.98
    )


def test_real_histograms():
    table = read_table(load_shared_table("household-histograms"))
    assert compute_mean_scores(table, model="inter-mdm")["word_ari"] >= 0.79


def test_two_scenes_and_identical_rows_still_give_a_lexicon():
    scores = compute_scores(pd.DataFrame({"scene": [1, 2], "size_0": [4.0, 4.0]}))
    assert (scores["words"], scores["agreement"], scores["settled"]) == (1, 1, True)


def test_repeated_frames_with_sensor_noise_have_one_word_for_each_concept():
    rng = np.random.default_rng(0)
    colors, sizes = np.arange(30) % 3, np.arange(30) // 3 % 2
    stills = {"color": rng.normal(np.eye(3)[colors], 0.03), "size": rng.normal(2 + 6 * sizes, 0.2)}
    table = {name: rng.normal(values.repeat(15, axis=0), 0.003) for name, values in stills.items()}
    scores = compute_scores(
        table | {"label_color": colors.repeat(15), "label_size": sizes.repeat(15)}
    )
    assert (scores["words"], scores["word_ari"]) == (5, 1)


@pytest.mark.parametrize("seed", range(10))
def test_confounded_modalities_get_one_word_order(seed):
    rng, labels = np.random.default_rng(0), np.arange(30) % 3
    table = {"size": rng.normal(5 * labels, 0.2), "color": rng.normal(np.eye(3)[labels], 0.02)}
    scores = compute_scores(table, seed=seed)
    assert (scores["word_orders"], scores["agreement"], scores["settled"]) == (1, 1, True)
